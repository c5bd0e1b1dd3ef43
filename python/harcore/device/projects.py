"""What each kind of project needs of an export's folder: its build files and its examples."""

from dataclasses import dataclass
from typing import Any

from harcore.data.sensors import meaning_of
from harcore.data.units import conversion_factor, quantity_of, unit_named
from harcore.device.firmware import SOURCES, render
from harcore.device.targets import FLAGS, TARGETS, Target
from harcore.pipeline.stages.decision import DecisionSpec

_M0PLUS, _M4, _M7 = (TARGETS[f"cortex-{core}"] for core in ("m0plus", "m4", "m7"))

#: The boards whose Arduino cores compile with too old a C++ for the source, by their processor.
OLDER_BOARDS = {
    _M0PLUS: "SAMD21 boards and the Nano RP2040",
    _M4.with_float_abi("softfp"): "the Nano 33 BLE and Nicla Sense",
    _M4: "Adafruit's nRF52 and SAMD51 boards",
    _M7.with_float_abi("softfp"): "the Nicla Vision, Portenta H7 and Giga",
}

#: As Arduino's libraries for motion sensors give them.
_SENSOR_UNITS = {"acc": "g", "gyro": "deg/s", "mag": "uT"}

#: What a typical build takes, in bytes.
STACK = 1200


@dataclass(frozen=True)
class Project:
    """Where an export's parts go, and the other files that its format has.

    Attributes:
        sources, headers: The folders of the model's source and of the core's, each with its "/".
        libraries: The path of each prebuilt library, with the processor that it is for.
    """

    sources: str
    headers: str
    libraries: dict[str, Target]
    files: dict[str, str]


def arduino_library(name: str, target: Target, values: dict[str, Any]) -> Project:
    """`values` are for the templates."""
    processors = [*OLDER_BOARDS, *([target] if target.name.startswith("cortex-m") else [])]
    libraries = {
        # A library in a processor's own folder would be linked whatever the float ABI.
        f"src/{each.name}/{f'{each.fpu}-{each.float_abi}/' if each.fpu else ''}{_file(name)}": each
        for each in processors
        if values["prebuilt"]
    }
    templates = {
        "library.properties": "library.properties",
        "examples/SelfTest/SelfTest.ino": "SelfTest.ino",
        "examples/SelfTest/self_test.c": "self_test.c",
    }
    model = values["model"]
    if model.rate and model.can_learn and DecisionSpec in model._constants:
        wearable = "Wearable.ino", "two_slots.h", "two_slots.c"
        templates |= {f"examples/Wearable/{path}": path for path in wearable}
        readings = list(map(_reading, model.channels, model.units))
        values = values | {
            "readings": readings,
            "sensors": {reading.split("[")[0] for reading in readings},
            "names_classes": model.settings.scheme == "guarded",
        }
    return Project("src/", "src/", libraries, _rendered(templates, values))


def _reading(channel: str, unit: str | None) -> str:
    """The example sketch's expression for a channel, or "" if its board does not measure it."""
    own = meaning_of(channel)
    measured = _SENSOR_UNITS.get(own.kind or "")
    is_measured = measured and quantity_of(unit_named(unit or "")) == quantity_of(measured)
    if not is_measured or own.axis not in ("x", "y", "z") or "linear" in own.place:
        return ""
    factor = conversion_factor(channel, measured, unit)
    return f"{own.kind}[{'xyz'.index(own.axis)}]" + (f" * {factor:#.9g}F" if factor != 1 else "")


def cmake_project(
    name: str, target: Target, values: dict[str, Any], flash: int, ram: int
) -> Project:
    """It is a Zephyr module, an ESP-IDF component and a PlatformIO library too. Its example is
    linked for at least these bytes of memory."""
    variants = {target.name: target}
    if target.bare and target.fpu:
        abis = ("hard", "softfp", "soft")
        variants = {f"{target.name}-{abi}": target.with_float_abi(abi) for abi in abis}
    libraries = {
        f"lib/{variant}/{_file(name)}": each
        for variant, each in variants.items()
        if values["prebuilt"]
    }
    own = ["CMakeLists.txt", "harcore.cmake", "toolchain.cmake", "library.json"]
    own += ["zephyr/module.yml", "zephyr/Kconfig", "zephyr/CMakeLists.txt"]
    examples = ["main.c", "self_test.c", *(["board.ld"] if target.bare else [])]
    examples += ["two_slots.h", "two_slots.c"] if values["has_state"] else []
    templates = {path: path for path in own} | {f"example/{path}": path for path in examples}
    more = {"flags": FLAGS, "variants": list(variants), **_memory(target, flash, ram)}
    files = _rendered(templates, values | more)
    if target.bare:
        files |= {f"example/{p.name}": p.read_text() for p in (SOURCES / "device").iterdir()}
    return Project("", "include/", libraries, files)


def _file(name: str) -> str:
    """Without the prefix, a model named m would hide the libm of a program that links by name."""
    return f"libharcore_{name}.a"


def _rendered(templates: dict[str, str], values: dict[str, Any]) -> dict[str, str]:
    return {path: render(template, **values) for path, template in templates.items()}


def _memory(target: Target, flash: int, ram: int) -> dict[str, int]:
    """Sizes for the linker script: those of QEMU's machine, unless they are too small."""
    # In steps of 64 KB, so that a slightly different model leaves the script as it is.
    flash_kb, ram_kb = (
        own if size <= own * 1024 else (size // 2**16 + 1) * 64
        for own, size in ((target.flash_kb, flash), (target.ram_kb, ram))
    )
    spare = ram_kb * 1024 - ram
    return {"flash_kb": flash_kb, "ram_kb": ram_kb, "stack": min(2048, STACK + spare - 8)}
