"""Calls the functions of an ELF file on an emulated processor, and counts what they execute."""

import bisect
import struct
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from harcore._base.extras import require
from harcore.device.targets import Target
from harcore.device.timings import timings_of
from harcore.device.toolchain import CODE_ADDRESS, DATA_ADDRESS

_PAGE = 0x10000
_RETURN = CODE_ADDRESS - 0x100
_STACK_TOP, _STACK_BYTES, _PAINT = 0x30000000, 0x10000, 0xA5
_FIRST_FREE = 0x30010000


class Emulator:
    """A function that holds a label which begins with a key of `stages` counts towards that stage,
    with all that it calls. The rest counts towards `outside`.

    Attributes:
        instructions, cycles: By stage, since they were last cleared. A core whose timings are not
            known has no cycles.
        code_bytes, data_bytes: What the file takes in flash and in RAM.
    """

    def __init__(
        self, elf: Path, target: Target, stages: Mapping[str, str] | None = None, outside: str = ""
    ) -> None:
        require("unicorn", "capstone", "elftools")
        self._wide, self._timings = target.wide, timings_of(target)
        #: An address's lowest bit says that it holds Thumb code.
        self._thumb = int(not target.wide and not target.is_riscv)
        self._start(target)
        self._load(elf)
        self.instructions: Counter[str] = Counter()
        self.cycles: Counter[str] = Counter()
        self._free = _FIRST_FREE
        self._outside = self._stage = outside
        self._entries = {
            self._function_at(address)[0]: stage
            for key, stage in (stages or {}).items()
            for name, address in self._labels
            if name.startswith(key)
        }
        self._stage_ends = self._fall_through = 0
        self._blocks: dict[int, tuple[int, int, str]] = {}

    def place(self, content: bytes | int) -> int:
        """The address of these bytes, or of that many zeros, in new memory."""
        size = content if isinstance(content, int) else len(content)
        address, pages = self._free, size // _PAGE + 1
        self._cpu.mem_map(address, pages * _PAGE)
        self._free += (pages + 1) * _PAGE
        if not isinstance(content, int):
            self.write(address, content)
        return address

    def write(self, address: int, content: bytes) -> None:
        self._cpu.mem_write(address, content)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self._cpu.mem_read(address, size))

    def call(self, function: str, *arguments: int) -> int:
        """For integer and pointer arguments. Returns the low word of the result."""
        spilled = arguments[len(self._arguments) :]
        stack = _STACK_TOP - 64
        self.write(stack, struct.pack(f"<{len(spilled)}I", *spilled))
        for register, value in zip(self._arguments, arguments, strict=False):
            self._cpu.reg_write(register, value)
        thumb = self._thumb
        self._cpu.reg_write(self._stack_pointer, stack)
        self._cpu.reg_write(self._link, _RETURN | thumb)
        self._stage, self._fall_through = self._outside, 0
        self._cpu.emu_start(self.functions[function][0] | thumb, _RETURN)
        return int(self._cpu.reg_read(self._arguments[0])) & 0xFFFFFFFF

    def stack_bytes(self) -> int:
        """The most that any call has used, since `forget_stack`."""
        stack = self.read(_STACK_TOP - _STACK_BYTES, _STACK_BYTES - 64)
        return len(stack.lstrip(bytes([_PAINT])))

    def code_bytes_by_stage(self) -> dict[str, int]:
        """Each function that ran while counting, under the first stage that ran it."""
        owners: dict[tuple[int, int], str] = {}
        for address, (_, _, stage) in self._blocks.items():
            owners.setdefault(self._function_at(address), stage)
        sizes: dict[str, int] = defaultdict(int)
        for (_, size), stage in owners.items():
            sizes[stage] += size
        return sizes

    def count_alone(self, run: Callable[[], object], most: int) -> int | None:
        """The instructions of `run`'s calls, which count towards no stage. None if over `most`,
        from where it runs on at full speed."""
        import unicorn

        total, lengths = 0, dict[int, int]()

        def on_block(cpu: Any, address: int, size: int, _: object) -> None:
            nonlocal total
            if total > most:  # Code that is already translated still calls a deleted hook.
                return
            if address not in lengths:
                code = self.read(address, size)
                lengths[address] = len(list(self._disassembler.disasm_lite(code, address)))
            total += lengths[address]
            if total > most:
                cpu.hook_del(hook)

        hook = self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, on_block)
        self._cpu.ctl_flush_tb()
        run()
        if total > most:
            return None
        self._cpu.hook_del(hook)
        return total

    def forget_stack(self) -> None:
        self.write(_STACK_TOP - _STACK_BYTES, bytes([_PAINT]) * _STACK_BYTES)

    def address_of(self, function: str) -> int:
        """As a pointer to it holds it."""
        return self.functions[function][0] | self._thumb

    def start_counting(self) -> None:
        import unicorn

        self._counter = self._cpu.hook_add(unicorn.UC_HOOK_BLOCK, self._on_block)
        # What has already been translated would not call the hook.
        self._cpu.ctl_flush_tb()

    def stop_counting(self) -> None:
        self._cpu.hook_del(self._counter)

    def _function_at(self, address: int) -> tuple[int, int]:
        """The start and size of the function that holds this address."""
        return self._spans[bisect.bisect(self._spans, (address, 2**32)) - 1]

    def _on_block(self, cpu: Any, address: int, size: int, _: object) -> None:
        if address == self._stage_ends:
            self._stage, self._stage_ends = self._outside, 0
        elif address in self._entries and not self._stage_ends:
            self._stage, self._stage_ends = self._entries[address], cpu.reg_read(self._link) & ~1
        block = self._blocks.get(address) or self._decode(address, size)
        refill = self._timings.refill if self._timings and address != self._fall_through else 0
        self._fall_through = address + size
        self.instructions[self._stage] += block[0]
        self.cycles[self._stage] += block[1] + refill

    def _decode(self, address: int, size: int) -> tuple[int, int, str]:
        found = [
            line[2:] for line in self._disassembler.disasm_lite(self.read(address, size), address)
        ]
        cycles = self._timings.cycles(found) if self._timings else 0
        self._blocks[address] = (len(found), cycles, self._stage)
        return self._blocks[address]

    def _start(self, target: Target) -> None:
        import capstone
        from unicorn import arm64_const, arm_const, riscv_const

        unicorn: Any = import_module("unicorn")
        if target.is_riscv:
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32)
            self._cpu.ctl_set_cpu_model(getattr(riscv_const, f"UC_CPU_{target.unicorn}"))
            mode = capstone.CS_MODE_RISCV32 | capstone.CS_MODE_RISCVC
            self._disassembler = capstone.Cs(capstone.CS_ARCH_RISCV, mode)
            self._arguments = [getattr(riscv_const, f"UC_RISCV_REG_A{i}") for i in range(8)]
            self._stack_pointer = riscv_const.UC_RISCV_REG_SP
            self._link = riscv_const.UC_RISCV_REG_RA
        elif self._wide:
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_ARM64, unicorn.UC_MODE_ARM)
            self._cpu.ctl_set_cpu_model(getattr(arm64_const, f"UC_CPU_{target.unicorn}"))
            self._cpu.reg_write(arm64_const.UC_ARM64_REG_CPACR_EL1, 3 << 20)
            self._disassembler = capstone.Cs(capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM)
            self._arguments = [getattr(arm64_const, f"UC_ARM64_REG_X{i}") for i in range(8)]
            self._stack_pointer, self._link = (
                arm64_const.UC_ARM64_REG_SP,
                arm64_const.UC_ARM64_REG_LR,
            )
        else:
            self._cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
            self._cpu.ctl_set_cpu_model(getattr(arm_const, f"UC_CPU_{target.unicorn}"))
            if not target.bare:
                # Turns NEON on, in CPACR and FPEXC.
                self._cpu.reg_write(arm_const.UC_ARM_REG_C1_C0_2, 0xF << 20)
                self._cpu.reg_write(arm_const.UC_ARM_REG_FPEXC, 1 << 30)
            mode = capstone.CS_MODE_THUMB | capstone.CS_MODE_V8
            self._disassembler = capstone.Cs(capstone.CS_ARCH_ARM, mode)
            self._arguments = [getattr(arm_const, f"UC_ARM_REG_R{i}") for i in range(4)]
            self._stack_pointer, self._link = arm_const.UC_ARM_REG_SP, arm_const.UC_ARM_REG_LR
        self._cpu.mem_map(0, CODE_ADDRESS)
        self._cpu.mem_map(_STACK_TOP - _STACK_BYTES, _STACK_BYTES)
        self.forget_stack()

    def _load(self, elf: Path) -> None:
        from elftools.elf.elffile import ELFFile

        with elf.open("rb") as file:
            reader: Any = ELFFile(file)
            loaded = [s for s in reader.iter_sections() if s["sh_flags"] & 2 and s["sh_size"]]
            ends = {CODE_ADDRESS: CODE_ADDRESS, DATA_ADDRESS: DATA_ADDRESS}
            for section in loaded:
                region = DATA_ADDRESS if section["sh_addr"] >= DATA_ADDRESS else CODE_ADDRESS
                ends[region] = max(ends[region], section["sh_addr"] + section["sh_size"])
            for begin, end in ends.items():
                self._cpu.mem_map(begin, ((end - begin) // _PAGE + 1) * _PAGE)
            stored = [section for section in loaded if section["sh_type"] != "SHT_NOBITS"]
            for section in stored:
                self.write(section["sh_addr"], section.data())
            self.code_bytes = sum(section["sh_size"] for section in stored)
            self.data_bytes = ends[DATA_ADDRESS] - DATA_ADDRESS
            symbols = list(reader.get_section_by_name(".symtab").iter_symbols())
            self._labels = [(symbol.name, symbol["st_value"]) for symbol in symbols]
            self.functions: dict[str, tuple[int, int]] = {
                symbol.name: (symbol["st_value"] & ~1, symbol["st_size"])
                for symbol in symbols
                if symbol["st_info"]["type"] == "STT_FUNC"
            }
            self._spans = sorted(set(self.functions.values()))
