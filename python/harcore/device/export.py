"""`harcore.export`."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from harcore._base.arguments import one_of
from harcore._base.files import PathLike, write_atomically
from harcore._core import NO_LABEL
from harcore.device.feed import Feed
from harcore.device.firmware import SOURCES, Firmware, render
from harcore.device.targets import FLAGS, Target, target_named
from harcore.pipeline.model import Model

FORMATS = ("cmake", "arduino")

#: Lists what was written, so that the next export replaces only what has not been edited since.
_MANIFEST = ".harcore-export.json"
TEST_WINDOWS = 8
_TEST_VALUES = 20_000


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
) -> list[Path]:
    """Writes a folder of firmware that gives the model's labels, and returns the files' paths.

    Args:
        target: The processor, for the toolchain file and the example. The source suits them all.
        name: Begins every name in the C API, so that two models can live in one program.
        format: "cmake", or "arduino" for a library.
        optimize: "speed" emits a forest as code, which takes more flash.
        unit_per_count: What one of the sensor's counts is worth, if the model was not told.
        max_classes: The classes that a kNN has room for: by default its own and 8 more.
        any_model: Compiles in all of the core, so that the firmware can load any image.
        samples, rows: A recording, or rows of features, whose start becomes the self-test. By
            default it uses made-up input.
    """
    chosen = target_named(target)
    one_of("format", format, FORMATS)
    firmware = Firmware.of(
        model, unit_per_count=unit_per_count, max_classes=max_classes, optimize=optimize
    )
    sources = firmware.sources(name, any_model=any_model)
    self_test = render("self_test.c", name=name, test=_self_test(firmware.twin, rows, samples))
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
        files |= {"example/self_test.c": self_test, **_project(name, chosen)}
    return _write(Path(folder), {path: text.encode() for path, text in files.items()})


def _project(name: str, target: Target) -> dict[str, str]:
    files = {
        "CMakeLists.txt": render("CMakeLists.txt", name=name, flags=FLAGS),
        "toolchain.cmake": render("toolchain.cmake", target=target),
        "example/main.c": render("main.c"),
    }
    if target.bare:
        files["example/board.ld"] = render("board.ld", target=target)
        files |= {
            f"example/{path.name}": path.read_text() for path in (SOURCES / "device").iterdir()
        }
    return files


def _self_test(twin: Model, rows: Any, samples: Any) -> dict[str, Any]:
    made_up = rows is None and samples is None
    feed = Feed.made_up(twin, TEST_WINDOWS) if made_up else Feed.of(twin, rows, samples)
    first, step = (1, 1) if feed.call == "predict" else ((twin.window or 0) + 2, twin.step or 0)
    most = max(_TEST_VALUES // feed.values.shape[1], first)
    feed = feed.first(min(first + (TEST_WINDOWS - 1) * step, most))
    if len(feed.values) < first or not np.isfinite(feed.values).all():
        raise ValueError("The self-test needs a whole window or row, with no value missing.")
    codes = np.full(len(feed.values), NO_LABEL, np.uint16)
    codes[len(codes) // 2 :] = 0 if twin.can_learn else NO_LABEL
    kind = "rows" if feed.call == "predict" else "samples"
    return {
        "origin": f"{'made-up' if made_up else 'recorded'} {kind}",
        "call": feed.call,
        "c_type": "int16_t" if feed.call == "push_counts" else "float",
        "input": feed.values,
        "width": feed.values.shape[1],
        "learns": twin.can_learn,
        "expected": feed.on_host(Model.from_bytes(twin.to_bytes()), codes),
    }


def _write(folder: Path, files: dict[str, bytes]) -> list[Path]:
    """An edited file is kept. If the export needs to change it, nothing is written."""
    manifest = folder / _MANIFEST
    earlier = json.loads(manifest.read_text()) if manifest.is_file() else {}
    digests = {name: _digest(content) for name, content in files.items()}
    stale = []
    for name, digest in digests.items():
        path = folder / name
        present = _digest(path.read_bytes()) if path.exists() else None
        if present is None or present == earlier.get(name) != digest:
            stale.append(name)
        elif digest not in (present, earlier.get(name)):
            raise ValueError(
                f"{path} is not as an export left it, so nothing was written. Move it away, or "
                "export to another folder."
            )
    for name in stale:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_atomically(folder / name, files[name])
    write_atomically(manifest, json.dumps(earlier | digests, indent=0).encode())
    return [folder / name for name in files]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
