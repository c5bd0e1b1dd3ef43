"""The processors that a model can be exported for."""

from dataclasses import dataclass
from typing import Any

from harcore._base.arguments import one_of


@dataclass(frozen=True)
class Target:
    """A processor, as each tool names it.

    Attributes:
        gcc, zig: The target triple, for GCC and for the Clang in the arm extra.
        unicorn: The emulator's name for the processor.
        machine: QEMU's board for a Cortex-M, whose memory the example is linked for.
        flash, ram: Where that machine's memories begin.
        external_ram: Where its larger memory begins. 0 if QEMU can enlarge the others instead.
    """

    name: str
    gcc: str
    gcc_flags: str
    zig: str
    zig_cpu: str
    unicorn: str
    machine: str | None = None
    flash: int = 0
    ram: int = 0x20000000
    flash_kb: int = 4096
    ram_kb: int = 2048
    external_ram: int = 0

    @property
    def bare(self) -> bool:
        """Whether it runs with no operating system."""
        return self.machine is not None

    @property
    def wide(self) -> bool:
        """Whether its pointers have 64 bits."""
        return self.gcc.startswith("aarch64")


def _cortex_m(core: str, fpu: str | None, zig_fpu: str, machine: str, **memory: Any) -> Target:
    flags = f"-mcpu=cortex-{core} -mthumb" + (f" -mfloat-abi=hard -mfpu={fpu}" if fpu else "")
    zig = "thumb-freestanding-eabi" + ("hf" if fpu else "")
    names = zig, f"cortex_{core}{zig_fpu}", f"ARM_CORTEX_{core.upper()}", machine
    return Target(f"cortex-{core}", "arm-none-eabi", flags, *names, **memory)


def _armv7(core: str) -> Target:
    flags = f"-mcpu=cortex-{core} -mthumb -mfloat-abi=hard -mfpu=neon-vfpv4"
    names = "thumb-freestanding-eabihf", f"cortex_{core}", f"ARM_CORTEX_{core.upper()}"
    return Target(f"cortex-{core}", "arm-linux-gnueabihf", flags, *names)


def _aarch64(core: str, unicorn: str) -> Target:
    names = "aarch64-freestanding-none", f"cortex_{core}", unicorn
    return Target(f"cortex-{core}", "aarch64-linux-gnu", f"-mcpu=cortex-{core}", *names)


TARGETS = {
    target.name: target
    for target in (
        _cortex_m("m0", None, "", "microbit", flash_kb=256, ram_kb=16),
        _cortex_m("m4", "fpv4-sp-d16", "+vfp4d16sp", "mps2-an386", external_ram=0x21000000),
        _cortex_m("m7", "fpv5-d16", "+fp_armv8d16", "mps2-an500", external_ram=0x60000000),
        _cortex_m(
            "m33",
            "fpv5-sp-d16",
            "+dsp+fp_armv8d16sp",
            "mps2-an505",
            flash=0x10000000,
            ram=0x38000000,
            external_ram=0x80000000,
        ),
        _armv7("a7"),
        _armv7("a15"),
        _aarch64("a53", "ARM64_A53"),
        _aarch64("a76", "ARM64_MAX"),
    )
}

#: For the core, on every target and with either compiler.
FLAGS = (
    *("-O2", "-ffp-contract=off", "-fno-math-errno", "-fno-exceptions", "-fno-rtti"),
    *("-ffunction-sections", "-fdata-sections"),
)


def target_named(name: object) -> Target:
    return TARGETS[one_of("target", name, TARGETS)]
