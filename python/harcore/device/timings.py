"""Estimates cycles from instructions, for memory with no wait states.

The Cortex-M0's and M4's are from the instruction summaries of Arm's reference manuals for them,
with the middle of any range. Arm publishes none for the M7 and M33, which take the M4's. A
Cortex-A's depend on its caches and on what issues together, so it gets one cycle an instruction.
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
        pipelined_loads: Whether a load or store straight after a load takes only one.
    """

    slower: tuple[tuple[str, int], ...] = ()
    refill: int = 0
    pipelined_loads: bool = False

    def cycles(self, instructions: list[tuple[str, str]]) -> int:
        """For mnemonics and operands in a row, without the refill."""
        total, after_load = 0, False
        for mnemonic, operands in instructions if self.slower else ():
            own = next((n for start, n in self.slower if f"{mnemonic} ".startswith(start)), 1)
            # A list of registers takes a cycle for each word, and a d register is two.
            if "{" in operands:
                own = 1 + sum(
                    2 if r.startswith("d") else 1
                    for r in re.findall(r"\w+", operands.split("{")[1])
                )
            elif own == 2 and after_load and mnemonic.startswith(("ldr", "str")):
                own = 1
            after_load = self.pipelined_loads and mnemonic.startswith("ldr") and own <= 2
            total += own
        return total if self.slower else len(instructions)


_M0 = Timings((("ldr", 2), ("str", 2), ("bl ", 2)), refill=2)
_M4 = Timings(
    (
        *(("ldrd", 3), ("strd", 3), ("ldr", 2), ("str", 2), ("vldr", 2), ("vstr", 2), ("tb", 2)),
        *(("sdiv", 7), ("udiv", 7), ("vdiv", 14), ("vsqrt", 14), ("vml", 3), ("vnml", 3)),
    ),
    refill=2,
    pipelined_loads=True,
)


def timings_of(target: Target) -> Timings:
    if not target.bare or target.is_riscv:
        return Timings()
    return _M0 if target.name.startswith("cortex-m0") else _M4
