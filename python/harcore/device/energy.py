"""Boards: whether a model fits one, and the energy that it is estimated to take there."""

import math
from dataclasses import astuple, dataclass
from numbers import Real

from harcore.device.targets import CHIPS, Chip, Target


@dataclass(frozen=True)
class Board:
    """A processor's clock, currents and memory, for `profile`. The sensor and radio are extra.

    Args:
        name: What reports call it.
        clock_mhz: Its clock while it runs.
        volts: Its supply.
        run_ma: What it draws while it computes, in milliamps.
        sleep_ma: What it draws between windows.
        battery_mah: The battery's capacity. The default is a CR2032's.
        flash_kb: Its flash, in units of 1,024 bytes. With None, any model fits.
        ram_kb: Its RAM, likewise.

    Raises:
        ValueError: A figure is not a positive number.

    Examples:
        >>> Board("mine", clock_mhz=80, volts=3.3, run_ma=8, sleep_ma=0.002, ram_kb=64).ram_kb
        64
    """

    name: str
    clock_mhz: float
    volts: float
    run_ma: float
    sleep_ma: float
    battery_mah: float = 225.0
    flash_kb: float | None = None
    ram_kb: float | None = None

    def __post_init__(self) -> None:
        sizes = [size for size in (self.flash_kb, self.ram_kb) if size is not None]
        numbers = [*astuple(self)[1:6], *sizes]
        if not all(isinstance(n, Real) and 0 < float(n) < math.inf for n in numbers):
            raise ValueError(f"A board's figures must be positive: {self}")


#: docs/arm.md gives the sources.
BOARDS = {
    "cortex-m0": Board("nRF51822", 16, 3.0, 4.4, 0.0026, flash_kb=256, ram_kb=16),
    "cortex-m4": Board("nRF52840", 64, 3.0, 3.3, 0.0032, flash_kb=1024, ram_kb=256),
}
#: For cores whose cycles are not known, so that only their memory matters.
_USUAL_CHIPS = {"cortex-m7": CHIPS["stm32h743"], "cortex-m33": CHIPS["stm32u575"]}


def board_of(target: Target) -> Board | None:
    """The target's usual board, unless it was named by another chip, whose currents differ."""
    board = BOARDS.get(target.name)
    return board if board and (target.chip is None or target.chip.name == board.name) else None


def budget_of(target: Target) -> Board | Chip | None:
    """Whose memory a model for this target must fit."""
    return target.chip or BOARDS.get(target.name) or _USUAL_CHIPS.get(target.name)


def excess(board: Board | Chip | None, flash_bytes: int, ram_bytes: int) -> str | None:
    """A sentence on what the board is short of, or None if firmware of this size fits."""
    if board is None:
        return None
    needs = (("RAM", ram_bytes, board.ram_kb), ("flash", flash_bytes, board.flash_kb))
    short = [
        f"about {math.ceil(size / 1024):,} KB of {kind}, where there is {limit:,g} KB"
        for kind, size, limit in needs
        if limit is not None and size > limit * 1024
    ]
    sentence = f"The model exceeds the board ({board.name}): it needs {', and '.join(short)}."
    return sentence if short else None


@dataclass(frozen=True)
class Energy:
    """The time and energy of a window on a board. Every figure is an estimate.

    Attributes:
        board: The board that they are for.
        cycles_per_window: From the emulated instructions, with no wait states.
        seconds_per_window: The latency, at the board's clock.
        joules_per_window: While it computes.
        duty_cycle: The share of the time that it computes; above 1 it cannot keep up. None unless
            the model has a rate.
        battery_days: With the sleep in between. None unless the model has a rate and fits the
            board.
        estimated: Always True, as a reminder wherever these figures are printed.
    """

    board: Board
    cycles_per_window: float
    seconds_per_window: float
    joules_per_window: float
    duty_cycle: float | None
    battery_days: float | None
    estimated: bool = True


def estimate_energy(board: Board, cycles: float, period: float | None, *, fits: bool) -> Energy:
    """`period` is the seconds from one window to the next."""
    seconds = cycles / (board.clock_mhz * 1e6)
    duty, days = None if period is None else seconds / period, None
    if duty is not None and fits:
        awake = min(duty, 1)
        days = board.battery_mah / (awake * board.run_ma + (1 - awake) * board.sleep_ma) / 24
    return Energy(board, cycles, seconds, seconds * board.run_ma / 1000 * board.volts, duty, days)
