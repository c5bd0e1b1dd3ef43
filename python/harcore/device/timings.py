"""Estimates cycles from instructions, for memory with no wait states.

They are from the instruction summaries in Arm's Technical Reference Manuals, and for the Cortex-M3
and M4 the sections on load and store timings, with the middle of any range. Stalls for an unaligned
word or a late address are left out. Other cores issue instructions together or have caches, and
get no estimate.
"""

import re
from dataclasses import dataclass

from harcore.device.targets import Target


@dataclass(frozen=True)
class Timings:
    """How many cycles a processor's instructions take.

    Attributes:
        slower: The start of each mnemonic that takes more than one cycle, with its cycles.
        refill: What a taken branch adds, to refill the pipeline.
        return_by_pop: What popping the program counter adds besides.
        pipelined: Whether a store at a fixed offset takes one cycle, as does a load or store
            straight after a load that does not give its address.
    """

    slower: tuple[tuple[str, int], ...]
    refill: int
    return_by_pop: int = 0
    pipelined: bool = False

    def cycles(self, instructions: list[tuple[str, str]]) -> int:
        """For mnemonics and operands in a row, without the refill."""
        total, loaded = 0, None
        for mnemonic, operands in instructions:
            own = next((n for start, n in self.slower if f"{mnemonic} ".startswith(start)), 1)
            registers, _, address = operands.partition("[")
            is_single = own == 2 and mnemonic.startswith(("ldr", "str"))
            if "{" in operands:
                # A list takes a cycle for each word, and a d register is two.
                listed = re.findall(r"\w+", operands.split("{")[1])
                own = 1 + sum(2 if name.startswith("d") else 1 for name in listed)
                own += self.return_by_pop * ("pc" in listed)
            elif mnemonic.startswith(("vldr", "vstr")) and registers.startswith("d"):
                own = 3
            elif self.pipelined and is_single:
                used = re.findall(r"\b[a-z]\w+", address)
                is_fixed_store = mnemonic.startswith("str") and len(used) == 1
                own = 1 if is_fixed_store or (loaded and loaded not in used) else 2
            loaded = registers.strip(", ") if is_single and mnemonic.startswith("ldr") else None
            total += own
        return total


_ARMV6 = (("ldr", 2), ("str", 2), ("bl ", 2))
_ARMV7 = (("ldrd", 3), ("strd", 3), ("ldr", 2), ("str", 2), ("tb", 2), ("sdiv", 7), ("udiv", 7))
_M3_MULTIPLIES = (("mla", 2), ("mls", 2), ("smull", 4), ("umull", 4), ("smlal", 5), ("umlal", 5))
_FPU = (("vldr", 2), ("vstr", 2), ("vdiv", 14), ("vsqrt", 14))
_FPU_CHAINED = tuple((start, 3) for start in ("vml", "vnml", "vfm", "vfnm"))

TIMINGS = {
    "cortex-m0": Timings(_ARMV6, refill=2, return_by_pop=1),
    "cortex-m0plus": Timings(_ARMV6, refill=1, return_by_pop=1),
    "cortex-m3": Timings(_ARMV7 + _M3_MULTIPLIES, refill=2, pipelined=True),
    "cortex-m4": Timings(_ARMV7 + _FPU + _FPU_CHAINED, refill=2, pipelined=True),
}


def timings_of(target: Target) -> Timings | None:
    return TIMINGS.get(target.name)
