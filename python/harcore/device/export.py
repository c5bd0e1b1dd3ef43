"""`harcore.export`: the files of a firmware folder, with its example and self-test."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np

from harcore._base.arguments import one_of
from harcore._base.files import PathLike
from harcore._core import NO_LABEL
from harcore.device.energy import BOARDS, excess
from harcore.device.firmware import SOURCES, Firmware, render
from harcore.device.folder import write_export
from harcore.device.inputs import DeviceInput
from harcore.device.names import check_name
from harcore.device.targets import FLAGS, Target, target_named
from harcore.pipeline.model import Model

FORMATS = ("cmake", "arduino")

#: The self-test has this many windows, or fewer if they would be more than _TEST_VALUES numbers.
TEST_WINDOWS = 8
_TEST_VALUES = 20_000

# `export` runs no compiler, so it goes by what typical builds take, in bytes.
_STACK = 1200
_CODE, _ANY_MODEL_CODE, _CODE_PER_SPLIT = 20 * 1024, 120 * 1024, 21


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
        target: The processor, for the toolchain file and the example. The source suits them all.
        name: Begins every name in the C API, so that two models can live in one program.
        format: "cmake", or "arduino" for a library.
        optimize: "speed" emits trees as code, which takes more flash than "size".
        unit_per_count: What one of the sensor's counts is worth, if the model was not told.
        max_classes: The classes that a kNN has room for: by default its own and 8 more.
        any_model: Compiles in all of the core, so that the firmware can load any image.
        samples: A recording, whose start becomes the self-test. By default that is made up.
        rows: Rows of features for the self-test, in place of `samples`.
        overwrite: Whether to replace a file that you added or edited, where it is in the way.

    Returns:
        The paths of the export's files.

    Raises:
        ValueError: An argument is not valid, the name is taken by C, Arduino or CMake, or a file
            that you edited would have to change and `overwrite` is not set.
        OSError: The folder cannot be written.

    Warns:
        ExceedsBoardWarning: The model needs more flash or RAM than the target's usual board has.
            It is exported all the same, for a larger one.

    Examples:
        >>> import harcore
        >>> model = harcore.train(harcore.datasets.load_watch(), capacity=100)
        >>> paths = harcore.export(model, "firmware", name="wrist")
        >>> [path.name for path in paths if path.name.startswith("wrist")]
        ['wrist.h', 'wrist.cpp', 'wrist_data.cpp']
    """
    check_name(name)
    chosen = target_named(target)
    one_of("format", format, FORMATS)
    firmware = Firmware.of(
        model, unit_per_count=unit_per_count, max_classes=max_classes, optimize=optimize
    )
    sources = firmware.sources(name, any_model=any_model)
    test = _self_test(firmware.host_reference, rows, samples)
    self_test = render("self_test.c", name=name, test=test)
    saving = {
        path: render(path, name=name, NAME=name.upper())
        for path in (("two_slots.h", "two_slots.c") if firmware.needs.state_bytes else ())
    }
    splits = sources[f"{name}.cpp"].count(" goto ")
    code = (_ANY_MODEL_CODE if any_model else _CODE) + _CODE_PER_SPLIT * splits
    flash, ram = len(firmware.image) + code, firmware.memory_bytes + _STACK
    headers = {
        path.relative_to(SOURCES / "include").as_posix(): path.read_text()
        for path in sorted((SOURCES / "include").rglob("*.h*"))
    }
    if format == "arduino":
        files = {f"src/{path}": text for path, text in (headers | sources).items()}
        files["library.properties"] = render("library.properties", name=name)
        files["examples/SelfTest/SelfTest.ino"] = render("sketch.ino", name=name)
        files["examples/SelfTest/self_test.c"] = self_test
    else:
        files = {f"include/{path}": text for path, text in headers.items()} | sources
        # The example also holds the names and its input, and its code may be more than typical.
        names = (
            *firmware.host_reference._labels.items,
            *(firmware.host_reference.channels or ()),
        )
        most = flash + code // 2 + 2**15 + test["input"].nbytes + 2 * len(ascii(names))
        files |= {f"example/{path}": text for path, text in saving.items()}
        files |= {"example/self_test.c": self_test, **_project(name, chosen, most, ram)}
    write_export(Path(folder), {path: text.encode() for path, text in files.items()}, overwrite)
    if sentence := excess(BOARDS.get(chosen.name), flash, ram):
        warnings.warn(sentence, ExceedsBoardWarning, stacklevel=2)
    return [Path(folder) / path for path in files]


def _project(name: str, target: Target, flash: int, ram: int) -> dict[str, str]:
    """The files that build the example, with at least these bytes of memory."""
    files = {
        "CMakeLists.txt": render("CMakeLists.txt", name=name, flags=FLAGS),
        "toolchain.cmake": render("toolchain.cmake", target=target),
        "example/main.c": render("main.c"),
    }
    if target.bare:
        files["example/board.ld"] = render("board.ld", target=target, **_memory(target, flash, ram))
        files |= {
            f"example/{path.name}": path.read_text() for path in (SOURCES / "device").iterdir()
        }
    return files


def _memory(target: Target, flash: int, ram: int) -> dict[str, int]:
    """Sizes for the linker script: those of QEMU's machine, unless they are too small."""
    # In steps of 64 KB, so that a slightly different model leaves the script as it is.
    flash_kb, ram_kb = (
        own if size <= own * 1024 else (size // 2**16 + 1) * 64
        for own, size in ((target.flash_kb, flash), (target.ram_kb, ram))
    )
    spare = ram_kb * 1024 - ram
    return {"flash_kb": flash_kb, "ram_kb": ram_kb, "stack": min(2048, _STACK + spare - 8)}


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
