"""emlearn and m2cgen, built with harcore's compiler and flags, and run in its emulator."""

from dataclasses import dataclass

import emlearn
import m2cgen
import numpy as np

from harcore.device.emulator import Emulator
from harcore.device.targets import TARGETS
from harcore.device.toolchain import build

# Importing emlearn makes every floating-point warning an error.
np.seterr(all="warn", under="ignore")

#: UCI HAR's features are in [-1, 1]. With more counts, emlearn's kNN overflows its sum of squares.
COUNTS = 2**11


@dataclass(frozen=True)
class Count:
    labels: np.ndarray
    instructions: float
    worst_instructions: int
    flash_bytes: int


def in_counts(X):
    return np.ascontiguousarray(np.rint(X * COUNTS), np.int16)


def with_emlearn(estimator, rows, target, **options):
    """For an estimator that was fitted to counts."""
    source, width = emlearn.convert(estimator, **options).save(name="peer"), rows.shape[1]
    body = f"return peer_predict(row, {width});"
    if hasattr(estimator, "n_neighbors"):
        stored = estimator.n_samples_fit_
        body = f"""static EmlNeighborsDistanceItem found[{stored}];
            int16_t label;
            eml_neighbors_predict(&peer, row, {width}, found, {stored}, &label);
            return label;"""
    source += f"\nint classify(int16_t* row) {{ {body} }}"
    return counted(source, rows, target, f"-I{emlearn.includedir}")


def with_m2cgen(estimator, rows, target):
    classes = len(estimator.classes_)
    source = f"""{m2cgen.export_to_c(estimator)}
        int classify(double* row) {{
          double votes[{classes}];
          score(row, votes);
          int best = 0;
          for (int i = 1; i < {classes}; ++i) best = votes[i] > votes[best] ? i : best;
          return best;
        }}"""
    return counted(source, rows.astype(np.float64), target)


def counted(source, rows, target, *options, headers=None):
    """The source is C, which the gcc driver tells by the file's name."""
    chosen = TARGETS[target]
    files = {"peer.c": source, **(headers or {})}
    elf = build(files, ["classify"], chosen, f"{chosen.gcc}-gcc", [*options, "-w"])
    device = Emulator(elf, chosen)
    device.start_counting()
    address, labels, counts = device.place(rows.tobytes()), [], []
    for index in range(len(rows)):
        labels.append(device.call("classify", address + index * rows.strides[0]))
        counts.append(device.instructions.total())
        device.instructions.clear()
    return Count(np.array(labels), float(np.mean(counts)), max(counts), device.code_bytes)
