"""Works out from a log's first times what unit they are in, and how its samples arrive."""

import math
from dataclasses import dataclass

import numpy as np

from harcore.data.resampling import SampleRate, Times
from harcore.io.headings import Heading

#: A range of a thousandfold, so that exactly one of s, ms, us and ns puts a step in it.
_SLOWEST, _FASTEST = 2.0, 2000.0
_TICKS = (1.0, 1e-3, 1e-6, 1e-9)
#: Epoch seconds from 2001 to 2049.
CALENDAR = (1e9, 2.5e9)
#: Spreadsheets count days from 1899, and Windows tenths of a microsecond from 1601 or the year 1.
_OTHER_CALENDARS = ((86400.0, -2209161600.0), (1e-7, -11644473600.0), (1e-7, -62135596800.0))
_LEAST_JITTER = 0.06
_FEW_GAPS = 8


@dataclass(frozen=True)
class Timing:
    """How one sensor's rows follow each other.

    Attributes:
        longest_step: A longer step between samples is a gap, and a longer step back is a reset.
        together: Where samples come in packets that share a time, the longest step within one.
        packet: The usual seconds from one such packet to the next.
    """

    sample_rate: SampleRate
    longest_step: float
    together: float | None = None
    packet: float = 0.0

    @classmethod
    def steady(cls, rate: float, max_gap: float, jitter: float | None = _LEAST_JITTER) -> "Timing":
        # However slow the sensor, one lost sample is bridged, unless max_gap is 0.
        return cls(SampleRate(rate, jitter), max(max_gap, 1 / rate if max_gap else 0) + 1.49 / rate)

    @classmethod
    def in_packets(cls, rate: float, max_gap: float, together: float, packet: float) -> "Timing":
        return cls(SampleRate(rate, 0.75), cls.steady(rate, max_gap).longest_step, together, packet)

    @classmethod
    def of(cls, time: Times, max_gap: float) -> "Timing | None":
        """From times in seconds. None if they do not advance."""
        signed = np.diff(time)
        steps = signed[signed >= 0]
        if not steps.any():
            return None
        # A few steps of over a second are gaps or stray rows, and not the ends of packets.
        gaps = int(np.count_nonzero(steps > 1))
        together = _together(steps, gaps if gaps <= min(_FEW_GAPS, len(steps) // 4) else 0)
        if together is not None:
            if np.count_nonzero(steps > together) < 2:
                return None
            # A reset ends a packet, as a gap does.
            edges = np.flatnonzero(np.abs(signed) > together)
            spans, sizes = np.diff(np.cumsum(np.abs(signed))[edges]), np.diff(edges)
            packet = float(np.median(spans))
            # Slower packets are takes with gaps, unless their rows come too fast for a wearable.
            if together == 0 or packet <= 1 or _middle(steps) < 1 / _FASTEST:
                usual = spans <= 1.5 * packet + max_gap
                rate = _tidy(sizes[usual].sum() / spans[usual].sum(), 1 / sizes[usual].sum() + 5e-4)
                return cls.in_packets(rate, max_gap, together, packet)

        steps = steps[steps > 0]
        period = steps[steps < 1.5 * _middle(steps)].mean()
        coarseness = _resolution(steps, time) / period
        jitter = max(_LEAST_JITTER, 1.01 * coarseness if coarseness < 0.45 else 0)
        bridged = steps[steps <= cls.steady(1 / period, max_gap).longest_step] / period
        whole = np.maximum(np.rint(bridged), 1)
        regular = np.abs(bridged - whole) <= jitter
        if regular.mean() >= 0.98 and (coarseness < 0.45 or (whole == 1).mean() >= 0.95):
            rate = whole[regular].sum() / bridged[regular].sum() / period
            return cls.steady(_tidy(rate, 5e-4 + jitter / len(bridged) / 2), max_gap, jitter)
        usual = steps <= 2.5 * np.quantile(steps, 0.9)
        return cls.steady(_tidy(1 / steps[usual].mean(), 0.01), max_gap, None)


def typical_step(raw: Times) -> float | None:
    """The time per row in the column's own unit, or None if it does not advance."""
    steps = np.diff(raw)
    steps = steps[steps >= 0]
    if not steps.any():
        return None
    together = _together(steps)
    if together == 0:
        edges = np.flatnonzero(steps)
        rows = np.diff(edges).mean() if len(edges) > 1 else len(steps)
        return _middle(steps[edges]) / float(rows)
    step = _middle(steps[steps > 0])
    if together is None:
        return step
    # Rows between gaps look like packets too, but their own step makes sense in some unit.
    tick = _tick_for(step)
    if tick and (is_dated(raw[0] * tick) or _has_gaps(steps, together)):
        return step
    return 4 * together


def tick_and_origin(
    first: float,
    step: float,
    stated: float | None,
    likely: float | None,
    heading: Heading,
    where: str,
) -> tuple[float, float]:
    """The seconds in one unit of a time column, and the epoch second at which it reads 0.

    `stated` is the log's rate if its preamble gives one, and `likely` a rate that it is near.
    """
    for tick, origin in (*((tick, 0.0) for tick in _TICKS), *_OTHER_CALENDARS):
        if is_dated(first * tick + origin) and 0.5 < 1 / (step * tick) < 25_000:
            return tick, origin
    for rate, ticks in ((stated, (*_TICKS, 1e-4, 1e-2, 2.0**-15)), (likely, _TICKS)):
        for tick in ticks:
            if rate and abs(math.log(step * tick * rate)) < 0.1:
                return tick, 0.0
    # A watch crystal. The match must be close, as microseconds at 1,600 Hz are within 5% of it.
    if likely and heading.says("ticks") and abs(step * likely / 2**15 - 1) < 0.02:
        return 2.0**-15, 0.0
    if heading.has_odd_unit:
        advice = "Give the log's own rate=, or the time's unit and scale in a schema."
        raise ValueError(f"{where} is in a unit that is not known. {advice}")
    if guessed := _tick_for(step):
        return guessed, 0.0
    raise ValueError(
        f"{where} goes up in steps of {step:g}, which do not show its unit. Give "
        f"time_unit= or, if it is only a count, rate=."
    )


def _tick_for(step: float) -> float | None:
    """The unit in which this step gives a usual rate. A step of 1 may be only a count."""
    usual = (tick for tick in _TICKS if _SLOWEST <= 1 / (step * tick) < _FASTEST)
    return None if step == 1 else next(usual, None)


def _has_gaps(steps: Times, together: float) -> bool:
    """Whether steady rows have a few long steps, not evenly spaced as the ends of packets are."""
    edges = np.flatnonzero(steps > together)
    low, high = np.quantile(steps[steps <= together], [0.1, 0.9])
    are_even = len(edges) > 2 and np.ptp(np.diff(edges)) <= 1
    return bool(len(edges) <= _FEW_GAPS and high < 2 * low and not are_even)


def _together(steps: Times, gaps: int = 0) -> float | None:
    """The longest step within a packet, if the rows seem to come in packets."""
    # Even if none is known, the longest hundredth may be gaps.
    mean = float(np.sort(steps)[: len(steps) - max(gaps, len(steps) // 100)].mean())
    if ((steps > 0) & (steps < mean / 4)).mean() > 0.45 and (steps > mean).mean() > 0.02:
        return mean / 4
    return 0.0 if (steps == 0).sum() > max(0.05 * len(steps), 2) else None


def _middle(values: Times) -> float:
    return float(np.partition(values, (len(values) - 1) // 2)[(len(values) - 1) // 2])


def _resolution(steps: Times, time: Times) -> float:
    """The last digit that the clock writes, if that is 0.1 ms or more."""
    blur = 2 * float(np.spacing(np.abs(time).max())) + 1e-9
    errors = {digit: np.abs(steps - np.rint(steps / digit) * digit) for digit in (1e-2, 1e-3, 1e-4)}
    return next((digit for digit, own in errors.items() if own.max() <= blur), 0.0)


def _tidy(rate: float, tolerance: float) -> float:
    """The shortest number that is within the measurement's tolerance."""
    roundings = (float(f"{rate:.{digits}g}") for digits in range(1, 17))
    return next(short for short in roundings if abs(short - rate) <= min(tolerance, 0.01) * rate)


def is_dated(seconds: float) -> bool:
    return bool(CALENDAR[0] < seconds < CALENDAR[1])
