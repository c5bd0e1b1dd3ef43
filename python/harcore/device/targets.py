"""The processors that a model can be exported for, and the chips that have them."""

from dataclasses import dataclass, replace
from typing import Any

from harcore._base.arguments import one_of


@dataclass(frozen=True)
class Chip:
    """A microcontroller's target, and its memory in units of 1,024 bytes.

    A model's memory is one block, so the RAM is the largest stretch that holds data.
    """

    name: str
    target: str
    flash_kb: int
    ram_kb: int


@dataclass(frozen=True)
class Target:
    """A processor, as each tool names it.

    Attributes:
        gcc, zig: The target triple, for GCC and for the Clang in the arm extra. That one lacks
            the "hf" of the hard float ABI.
        cpu_flags, zig_cpu: The processor without its FPU, for the same two.
        unicorn: The emulator's name for the processor.
        fpu, zig_fpu: Its FPU, if a flag chooses one.
        float_abi: How code uses that FPU: "hard", "softfp", or "soft" for not at all.
        machine: QEMU's board for a microcontroller, whose memory the example is linked for.
        flash, ram: Where that machine's memories begin.
        external_ram: Where its larger memory begins. 0 if it needs none, or QEMU can enlarge the
            others instead.
        chip: The chip that it was named by, whose memory is the budget.
    """

    name: str
    gcc: str
    cpu_flags: str
    zig: str
    zig_cpu: str
    unicorn: str
    fpu: str | None = None
    zig_fpu: str = ""
    float_abi: str = "hard"
    machine: str | None = None
    flash: int = 0
    ram: int = 0x20000000
    flash_kb: int = 4096
    ram_kb: int = 2048
    external_ram: int = 0
    chip: Chip | None = None

    @property
    def bare(self) -> bool:
        """Whether it runs with no operating system."""
        return self.machine is not None

    @property
    def wide(self) -> bool:
        """Whether its pointers have 64 bits."""
        return self.gcc.startswith("aarch64")

    @property
    def is_riscv(self) -> bool:
        return self.gcc.startswith("riscv")

    @property
    def gcc_flags(self) -> str:
        uses_fpu = self.fpu and self.float_abi != "soft"
        return self.cpu_flags + (f" -mfloat-abi={self.float_abi} -mfpu={self.fpu}" * bool(uses_fpu))

    @property
    def zig_flags(self) -> list[str]:
        if not self.fpu or self.float_abi == "soft":
            return ["-target", self.zig, f"-mcpu={self.zig_cpu}"]
        triple = self.zig + ("hf" if self.float_abi == "hard" else "")
        cpu = f"-mcpu={self.zig_cpu}{self.zig_fpu}"
        return ["-target", triple, cpu, f"-mfloat-abi={self.float_abi}"]

    def with_float_abi(self, float_abi: str) -> "Target":
        return replace(self, float_abi=float_abi)


def _cortex_m(core: str, machine: str, unicorn: str = "", zig_cpu: str = "", **rest: Any) -> Target:
    gcc = "arm-none-eabi", f"-mcpu=cortex-{core} -mthumb"
    zig = "thumb-freestanding-eabi", zig_cpu or f"cortex_{core}"
    unicorn = unicorn or f"ARM_CORTEX_{core.upper()}"
    return Target(f"cortex-{core}", *gcc, *zig, unicorn, machine=machine, **rest)


def _armv7(core: str) -> Target:
    gcc = "arm-linux-gnueabihf", f"-mcpu=cortex-{core} -mthumb"
    zig = "thumb-freestanding-eabi", f"cortex_{core}"
    return Target(f"cortex-{core}", *gcc, *zig, f"ARM_CORTEX_{core.upper()}", "neon-vfpv4")


def _aarch64(core: str, unicorn: str) -> Target:
    names = "aarch64-freestanding-none", f"cortex_{core}", unicorn
    return Target(f"cortex-{core}", "aarch64-linux-gnu", f"-mcpu=cortex-{core}", *names)


_MICROBIT: dict[str, Any] = {"machine": "microbit", "flash_kb": 256, "ram_kb": 16}

TARGETS = {
    target.name: target
    for target in (
        _cortex_m("m0", **_MICROBIT),
        # The emulators have no M0+, whose instructions are the M0's.
        _cortex_m("m0plus", unicorn="ARM_CORTEX_M0", **_MICROBIT),
        _cortex_m("m3", "mps2-an385", external_ram=0x21000000),
        _cortex_m(
            "m4", "mps2-an386", fpu="fpv4-sp-d16", zig_fpu="+vfp4d16sp", external_ram=0x21000000
        ),
        _cortex_m(
            "m7", "mps2-an500", fpu="fpv5-d16", zig_fpu="+fp_armv8d16", external_ram=0x60000000
        ),
        _cortex_m(
            "m33",
            "mps2-an505",
            zig_cpu="cortex_m33+dsp",
            fpu="fpv5-sp-d16",
            zig_fpu="+fp_armv8d16sp",
            flash=0x10000000,
            ram=0x38000000,
            external_ram=0x80000000,
        ),
        # RV32IMC, as in the ESP32-C3. Debian's GCC for RISC-V has no C library.
        Target(
            "riscv32",
            *("riscv64-unknown-elf", "-march=rv32imc -mabi=ilp32 -ffreestanding"),
            *("riscv32-freestanding-none", "generic_rv32+m+c", "RISCV32_SIFIVE_E31"),
            machine="virt",
            flash=0x80000000,
            ram=0x84000000,
            flash_kb=65536,
            ram_kb=32768,
        ),
        _armv7("a7"),
        _armv7("a15"),
        _aarch64("a53", "ARM64_A53"),
        _aarch64("a76", "ARM64_MAX"),
    )
}

#: Where a family has several sizes, or its flash is outside it, docs/arm.md says which is meant.
CHIPS = {
    chip.name.lower(): chip
    for chip in (
        Chip("nRF51822", "cortex-m0", 256, 16),
        Chip("RP2040", "cortex-m0plus", 2048, 264),
        Chip("SAMD21", "cortex-m0plus", 256, 32),
        Chip("STM32F103", "cortex-m3", 64, 20),
        Chip("nRF52832", "cortex-m4", 512, 64),
        Chip("nRF52833", "cortex-m4", 512, 128),
        Chip("nRF52840", "cortex-m4", 1024, 256),
        Chip("SAMD51", "cortex-m4", 512, 192),
        Chip("STM32F411", "cortex-m4", 512, 128),
        Chip("STM32L476", "cortex-m4", 1024, 96),
        Chip("STM32H743", "cortex-m7", 2048, 512),
        Chip("nRF5340", "cortex-m33", 1024, 512),
        Chip("RP2350", "cortex-m33", 4096, 520),
        Chip("STM32U575", "cortex-m33", 2048, 768),
        Chip("ESP32-C3", "riscv32", 4096, 384),
        Chip("ESP32-C6", "riscv32", 4096, 512),
    )
}

#: For the core, on every target and with either compiler, after the level of optimisation.
FLAGS = (
    *("-fno-fast-math", "-ffp-contract=off", "-fno-math-errno", "-fno-exceptions", "-fno-rtti"),
    *("-ffunction-sections", "-fdata-sections"),
)


def target_named(name: object) -> Target:
    """A processor's name, or a chip's in any case."""
    if isinstance(name, str) and (chip := CHIPS.get(name.lower())):
        return replace(TARGETS[chip.target], chip=chip)
    return TARGETS[one_of("target", name, [*TARGETS, *CHIPS])]
