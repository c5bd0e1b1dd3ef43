"""`harcore.export`: the files of a firmware folder, with its example and self-test."""

import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from harcore._base.arguments import one_of
from harcore._base.files import PathLike
from harcore._core import NO_LABEL
from harcore.device.energy import budget_of, excess
from harcore.device.firmware import SOURCES, Firmware, render
from harcore.device.folder import README, write_export
from harcore.device.inputs import DeviceInput
from harcore.device.names import check_name
from harcore.device.projects import OLDER_BOARDS, STACK, arduino_library, cmake_project
from harcore.device.targets import target_named
from harcore.device.toolchain import static_library
from harcore.pipeline.model import Model

FORMATS = ("cmake", "arduino")

#: The self-test has this many windows, or fewer if they would be more than _TEST_VALUES numbers.
TEST_WINDOWS = 8
_TEST_VALUES = 20_000

# `export` links no program, so it goes by what typical builds take, in bytes.
_CODE, _ANY_MODEL_CODE, _CODE_PER_SPLIT = 24 * 1024, 120 * 1024, 21

_LICENSE = "LICENSE-harcore"
_NOTICE = (
    "SPDX-License-Identifier: MIT",
    f"Copyright (c) 2027 The harcore authors. {_LICENSE} has the terms.",
)
_NEEDS_PREBUILT = (
    f"This export has only source, which the cores of these boards cannot compile: "
    f"{'; '.join(OLDER_BOARDS.values())}. For those, export again with a prebuilt library, which "
    f'needs harcore\'s arm extra: pip install ".[arm]"'
)


class ExceedsBoardWarning(UserWarning):
    """An exported model needs more flash or RAM than its target's usual board has."""


def export(
    model: Model,
    folder: PathLike,
    target: str = "cortex-m4",
    *,
    name: str = "model",
    format: str = "cmake",
    optimize: str = "size",
    unit_per_count: Any = None,
    max_classes: int | None = None,
    any_model: bool = False,
    prebuilt: bool | None = None,
    samples: Any = None,
    rows: Any = None,
    overwrite: bool = False,
) -> list[Path]:
    """Writes a folder of firmware that gives the model's labels.

    The folder gets the whole export or stays as it was. An earlier export in it is replaced, and
    files that you added or edited are kept.

    Args:
        model: From `train`, `compile` or `load`. It is not changed.
        folder: Where to write. It is made if need be.
        target: The processor, or a chip such as "nrf52840", for the prebuilt library, the example
            and the budget of memory. The source suits them all.
        name: Begins every name in the C API, so that two models can live in one program.
        format: "cmake", which also suits Zephyr, ESP-IDF and PlatformIO; or "arduino".
        optimize: "speed" emits trees as code, which takes more flash than "size".
        unit_per_count: What one of the sensor's counts is worth, if the model was not told.
        max_classes: The classes that a kNN has room for: by default its own and 8 more.
        any_model: Compiles in all of the core, so that the firmware can load any image.
        prebuilt: Whether to add static libraries that any compiler can link. They need the arm
            extra, and by default are added if it is installed.
        samples: A recording, whose start becomes the self-test. By default that is made up.
        rows: Rows of features for the self-test, in place of `samples`.
        overwrite: Whether to replace a file that you added or edited, where it is in the way.

    Returns:
        The paths of the export's files.

    Raises:
        ValueError: An argument is not valid, the name is taken by C, Arduino or CMake, or a file
            that you edited would have to change and `overwrite` is not set.
        OSError: The folder cannot be written.
        ModuleNotFoundError: `prebuilt` is set, and the arm extra is not installed.

    Warns:
        ExceedsBoardWarning: The model needs more flash or RAM than the target's usual board has.
            It is exported all the same, for a larger one.
        UserWarning: An Arduino library has no prebuilt code, for want of the arm extra.

    Examples:
        >>> import harcore
        >>> model = harcore.train(harcore.datasets.load_watch(), capacity=100)
        >>> paths = harcore.export(model, "firmware", name="wrist", prebuilt=False)
        >>> [path.name for path in paths if path.name.startswith("wrist")]
        ['wrist.h', 'wrist.cpp', 'wrist_data.cpp']
    """
    check_name(name)
    chosen = target_named(target)
    one_of("format", format, FORMATS)
    firmware = Firmware.of(
        model, unit_per_count=unit_per_count, max_classes=max_classes, optimize=optimize
    )
    sources, reference = firmware.sources(name, any_model=any_model), firmware.host_reference
    test = _self_test(reference, rows, samples)
    values = {
        "name": name,
        "NAME": name.upper(),
        "target": chosen,
        "format": format,
        "prebuilt": find_spec("ziglang") is not None if prebuilt is None else prebuilt,
        "needs_prebuilt": _NEEDS_PREBUILT,
        "model": reference,
        "labels": reference._labels.codes,
        "memory_bytes": firmware.memory_bytes,
        "has_state": firmware.needs.state_bytes > 0,
        "test": test,
    }
    splits = sources[f"{name}.cpp"].count(" goto ")
    code = (_ANY_MODEL_CODE if any_model else _CODE) + _CODE_PER_SPLIT * splits
    flash, ram = len(firmware.image) + code, firmware.memory_bytes + STACK
    if format == "arduino":
        project = arduino_library(name, chosen, values)
    else:
        # The example also holds its input, and its code may be more than typical.
        most = flash + code // 2 + 2**15 + test["input"].nbytes + len(reference._description())
        project = cmake_project(name, chosen, values, most, ram)

    texts = {
        project.headers + path.relative_to(SOURCES / "include").as_posix(): path.read_text()
        for path in sorted((SOURCES / "include").rglob("*.h*"))
    }
    texts |= {project.sources + path: text for path, text in sources.items()} | project.files
    texts |= {README: render("README.md", **values), _LICENSE: render("LICENSE")}
    files = {path: (_notice(path) + text).encode() for path, text in texts.items()}
    bare = firmware.sources(name, any_model=any_model, bare=True)
    data = {path: text for path, text in sources.items() if path not in bare}
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        built = pool.map(partial(static_library, bare, data), project.libraries.values())
        files |= zip(project.libraries, built, strict=True)
    write_export(Path(folder), files, overwrite)

    if format == "arduino" and prebuilt is None and not project.libraries:
        warnings.warn(_NEEDS_PREBUILT, stacklevel=2)
    if sentence := excess(budget_of(chosen), flash, ram):
        warnings.warn(sentence, ExceedsBoardWarning, stacklevel=2)
    return [Path(folder) / path for path in files]


def _notice(path: str) -> str:
    """The licence, as a comment at the top of this file, if it is of a kind that has comments."""
    if path.endswith((".md", ".json", _LICENSE)):
        return ""
    is_c = path.endswith((".h", ".hpp", ".c", ".cpp", ".ino", ".ld"))
    return "".join(f"/* {line} */\n" if is_c else f"# {line}\n" for line in _NOTICE) + "\n"


def _self_test(reference: Model, rows: Any, samples: Any) -> dict[str, Any]:
    """A few windows of input with the host's labels. A kNN learns the second half as class 0."""
    made_up = rows is None and samples is None
    given = (
        DeviceInput.made_up(reference, TEST_WINDOWS)
        if made_up
        else DeviceInput.of(reference, rows, samples)
    )
    first, step = (
        (1, 1) if given.call == "predict" else ((reference.window or 0) + 2, reference.step or 0)
    )
    most = max(_TEST_VALUES // given.values.shape[1], first)
    given = given.first(min(first + (TEST_WINDOWS - 1) * step, most))
    if len(given.values) < first or not np.isfinite(given.values).all():
        raise ValueError("The self-test needs a whole window or row, with no value missing.")
    codes = np.full(len(given.values), NO_LABEL, np.uint16)
    codes[len(codes) // 2 :] = 0 if reference.can_learn else NO_LABEL
    kind = "rows" if given.call == "predict" else "samples"
    return {
        "origin": f"{'made-up' if made_up else 'recorded'} {kind}",
        "call": given.call,
        "c_type": "int16_t" if given.call == "push_counts" else "float",
        "input": given.values,
        "width": given.values.shape[1],
        "learns": reference.can_learn,
        "expected": given.on_host(Model.from_bytes(reference.to_bytes()), codes),
    }
