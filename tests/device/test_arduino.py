"""A sketch, built as each of Arduino's cores would build it, and run under QEMU."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import harcore
from harcore.device import export
from tests.device import machines
from tests.programs import run, tool

BOARD = Path(__file__).with_name("arduino")
M4 = "-mfpu=fpv4-sp-d16 -mfloat-abi="


class Core(NamedTuple):
    """From its platform.txt and boards.txt. `links` is whether it takes prebuilt libraries."""

    mcu: str
    flags: str
    standard: str
    links: bool = True


CORES = {
    "Nano 33 BLE": Core("cortex-m4", f"{M4}softfp -Os", "gnu++14"),
    "Nano RP2040": Core("cortex-m0plus", "-Os", "gnu++14"),
    "Nicla Vision": Core("cortex-m7", "-mfpu=fpv5-d16 -mfloat-abi=softfp -Os", "gnu++14"),
    "Adafruit nRF52": Core("cortex-m4", f"{M4}hard -Ofast", "gnu++11"),
    "SAMD": Core("cortex-m0plus", "-Os", "gnu++11"),
    "STM32duino, debugging": Core("cortex-m4", f"{M4}hard -O0", "gnu++17"),
    "Teensy": Core("cortex-m7", "-mfpu=fpv5-d16 -mfloat-abi=hard -O2", "gnu++17", links=False),
}


@pytest.fixture(scope="module")
def library(small, watch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    harcore.export(small, folder, name="wrist", format="arduino", samples=watch[0].samples)
    return folder


def prebuilt_folder(library, core):
    """By the rule of Arduino's library specification."""
    properties = (library / "library.properties").read_text().splitlines()
    if not core.links or "precompiled=full" not in properties:
        return None
    fpu = "-".join(re.findall(r"-m(?:fpu|float-abi)=(\S+)", core.flags))
    folders = [library / "src" / core.mcu / fpu, library / "src" / core.mcu]
    return next((folder for folder in folders if list(folder.glob("*.a"))), None)


def build(library, example, core, model, folder):
    """Only the start-up code and the memory map are not the core's."""
    harcore.export(model, folder / "bare", core.mcu, prebuilt=False)
    bare, sketch = folder / "bare" / "example", library / "examples" / example
    machines.enlarge_memory(folder / "bare")
    gcc = [tool("arm-none-eabi-gcc"), f"-mcpu={core.mcu}", "-mthumb", *core.flags.split()]
    gcc += ["-ffunction-sections", "-fdata-sections", "-Wall", "-Wextra", "-Werror"]
    cpp = [*gcc, f"-std={core.standard}", "-fno-exceptions", "-fno-rtti", "-c"]
    includes = [f"-I{path}" for path in (BOARD, library / "src", sketch)]

    ino = ["-include", "Arduino.h", "-x", "c++", sketch / f"{example}.ino"]
    run(*cpp, *includes, BOARD / "core.cpp", *ino, cwd=folder)
    run(*gcc, "-std=gnu11", "-c", *includes, *sketch.glob("*.c"), cwd=folder)
    startup = ["-std=gnu++17", "-Dself_test=run_sketch", "-ffreestanding", "-fno-builtin"]
    run(*cpp, *startup, *bare.glob("*.cpp"), cwd=folder)
    linked = []
    if prebuilt := prebuilt_folder(library, core):
        linked = [f"-L{prebuilt}", *(f"-l{path.stem[3:]}" for path in prebuilt.glob("*.a"))]
    else:
        run(*cpp, *includes, *(library / "src").rglob("*.cpp"), cwd=folder)
    linking = ["-nostdlib", "-Wl,--gc-sections,--warn-common", f"-T{bare / 'board.ld'}"]
    said = machines.messages(*gcc, *linking, *folder.glob("*.o"), *linked, "-lgcc", cwd=folder)
    assert said == ""
    for name in ("readings", "flash"):
        (folder / name).touch()
    return folder / "a.out"


@pytest.mark.parametrize("board", CORES)
def test_the_self_test_gives_the_hosts_labels_with_each_core(library, small, board, tmp_path):
    core = CORES[board]
    assert (prebuilt_folder(library, core) is not None) == core.links
    program = build(library, "SelfTest", core, small, tmp_path)
    machines.start(program, core.mcu, tmp_path, enlarged=True)
    assert (tmp_path / "output").read_text() == "The self-test passed.\n"


def test_the_wearable_gives_the_hosts_events_and_keeps_what_it_was_taught(watch, tmp_path):
    labels = [recording.stretches.labels[0] for recording in watch]
    new = [recording for recording, label in zip(watch, labels, strict=True) if label == labels[0]]
    others = [number for number in range(30, 70) if labels[number] != labels[0]]
    model = harcore.train(watch[others], 128, 64, capacity=100, precision="int16")
    harcore.export(model, tmp_path / "wrist", name="wrist", format="arduino")
    program = build(tmp_path / "wrist", "Wearable", CORES["Nano 33 BLE"], model, tmp_path)
    to_radians = np.float32([1, 1, 1, *[np.pi / 180] * 3])

    def wear(samples, pressed):
        """What the board prints, and the samples that its model was given."""
        readings = samples / to_radians
        np.column_stack([readings, pressed]).astype("<f4").tofile(tmp_path / "readings")
        machines.start(program, "cortex-m4", tmp_path)
        return (tmp_path / "output").read_text(), readings * to_radians

    lesson = new[0].samples[:900]
    printed, given = wear(lesson, np.arange(900) < 899)
    assert "Saved." in printed
    model.push(given[:899], "new activity")
    model.reset()
    model.pop_events()

    later = np.concatenate([new[0].samples[:900], watch[others[0]].samples[:900], lesson])
    printed, given = wear(later, np.zeros(len(later)))
    model.push(given)
    events = model.pop_events()
    ends = np.rint(events.end * model.rate).astype(int)
    assert "new activity" in events.labels
    assert re.findall("(.*) ended at sample (.*)", printed) == list(
        zip(events.labels, map(str, ends), strict=True)
    )


def test_the_library_has_each_property_that_arduino_requires(library):
    lines = (library / "library.properties").read_text().splitlines()
    found = dict(line.split("=") for line in lines if line[:1] not in "#")
    required = ["name", "version", "author", "maintainer", "sentence", "paragraph", "url"]
    assert all(found[name] for name in required)
    assert found["includes"] == "wrist.h"


def test_without_the_extra_it_names_the_boards_that_need_it(small, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "find_spec", lambda _: None)
    with pytest.warns(UserWarning, match=r"SAMD21.*Nano 33 BLE.*nRF52.*pip install"):
        written = harcore.export(small, tmp_path / "wrist", format="arduino")
    assert [path for path in written if path.suffix == ".a"] == []
    assert "Nano 33 BLE" in (tmp_path / "wrist" / "README.md").read_text()
    with pytest.raises(AssertionError, match="link the prebuilt library"):
        build(tmp_path / "wrist", "SelfTest", CORES["SAMD"], small, tmp_path)


@pytest.mark.parametrize("standard", ["c99", "gnu11", "c++98", "gnu++11", "gnu++14"])
def test_gcc_7_takes_the_header(library, standard):
    is_cpp = "++" in standard
    macros = re.findall(r"#define .*\n", (BOARD / "Arduino.h").read_text())
    program = f"""{"".join(macros)}
        #include <wrist.h>
        static wrist_t recogniser;
        static const float units[] = WRIST_UNITS_PER_COUNT;
        int main(void) {{ return wrist_init(&recogniser) + (units[0] > 1); }}
    """
    command = [tool("g++-7"), "-x", "c++" if is_cpp else "c", f"-std={standard}", "-fsyntax-only"]
    assert run(command[0], "-dumpversion").startswith(b"7")
    run(*command, *machines.WARNINGS.split(), "-I", library / "src", "-", input=program.encode())
