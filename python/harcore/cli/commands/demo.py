"""harcore demo"""

import time
from typing import Annotated

import numpy as np
from typer import Option

from harcore import _core
from harcore.cli import options as o
from harcore.cli.output import print_facts, print_json
from harcore.data.recordings import Recordings
from harcore.datasets import load_watch
from harcore.pipeline.model import Model
from harcore.training.train import train

_TIMING_SECONDS = 0.25


def demo(
    subject: Annotated[int, Option(help="The wearer to hold out, from 1 to 10.")] = 1,
    capacity: o.Capacity = 100,
    as_json: o.Json = False,
) -> None:
    """Train on smartwatch recordings, meet an unseen wearer and learn from them."""
    recordings = load_watch()
    wearer = recordings.select(subjects=[subject])
    others = recordings[np.asarray(recordings.subjects) != subject]
    model = train(others, capacity=capacity)

    bytes_before = model.nbytes
    before, scored = _accuracy_on_second_halves(model, wearer)
    learned = _learn_first_halves(model, wearer)
    after, _ = _accuracy_on_second_halves(model, wearer)
    result = {
        "subject": subject,
        "learned": learned,
        "scored": scored,
        "before": before,
        "after": after,
        "bytes_before": bytes_before,
        "bytes_after": model.nbytes,
        "windows_per_second": round(_windows_per_second(model, wearer)),
        "isa": _core.chosen_isa(),
    }
    if as_json:
        print_json(result)
        return
    print(
        f"Trained on {len(others)} smartwatch recordings of {len(model.classes_)} shoulder "
        f"exercises (Burns et al., 2018),\nkeeping {model.n_stored:,} windows. Wearer {subject} is "
        f"new: the model learns from the first half of\neach of their recordings ({learned} "
        f"windows) and is scored on the second ({scored}).\n"
    )
    speed = f"{result['windows_per_second']:,} windows per second"
    print_facts(
        {
            "Accuracy before": f"{before:.1%}",
            "Accuracy after": f"{after:.1%}",
            "Memory": f"{bytes_before:,} bytes before, {model.nbytes:,} after",
            "Speed": f"{speed}, samples to label and learning ({result['isa']})",
        }
    )
    print("\nFor all ten wearers: harcore evaluate --dataset watch --capacity", capacity)


def _learn_first_halves(model: Model, wearer: Recordings) -> int:
    windows = 0
    for recording, label in zip(wearer, wearer.stretches.labels, strict=True):
        model.reset()
        windows += len(model.push(recording.samples[: len(recording) // 2], label=label))
    return windows


def _accuracy_on_second_halves(model: Model, wearer: Recordings) -> tuple[float, int]:
    assert model.step is not None
    correct = []
    for recording, label in zip(wearer, wearer.stretches.labels, strict=True):
        # The first window of the recording's grid that lies wholly after the middle.
        first = -(-(len(recording) // 2) // model.step) * model.step
        model.reset()
        correct.append(model.push(recording.samples[first:]) == label)
    hits = np.concatenate(correct)
    return float(hits.mean()), len(hits)


def _windows_per_second(model: Model, wearer: Recordings) -> float:
    """Streams the wearer's samples into a copy of the model, again and again."""
    copy = Model.from_bytes(model.to_bytes())
    windows, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _TIMING_SECONDS:
        windows += _learn_first_halves(copy, wearer)
    return windows / elapsed
