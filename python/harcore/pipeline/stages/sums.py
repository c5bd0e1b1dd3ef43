"""The stage that takes a window's sums to the `standard` and `basic` features."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from harcore._core import OCTAVES, SUMS_BITS, SUMS_FLAGS, SUMS_MAX_SHIFT, Section
from harcore.pipeline.stages.spec import REST, Array, Field, Spec

_OCTAVE_NAMES = tuple(f"octave{level}" for level in range(OCTAVES))
#: In the order of the core's features/sums/plan.hpp, which describes each record.
SIGNAL_MEASURES = ("mean", "std", "root_std", "min", "max", "skew", "slope_skew", *_OCTAVE_NAMES)
PAIR_MEASURES = ("corr", "slope_corr", "lead")

#: How many octaves each measure needs. The first brings the skews and the slope with it.
_OCTAVES_NEEDED = dict.fromkeys(("skew", "slope_skew", "slope_corr", "lead"), 1)
_OCTAVES_NEEDED |= {name: level + 1 for level, name in enumerate(_OCTAVE_NAMES)}


class Signal(NamedTuple):
    """A channel, or the magnitude of three, whose counts `shifts` bring to one unit."""

    channels: tuple[int, ...]
    shifts: tuple[int, ...] = (0,)


class Measure(NamedTuple):
    """A measure of one signal or of a pair; or "total", the sum of its channels' means."""

    name: str
    signals: tuple[Signal, ...]

    def integer_unit(self, counts: Sequence[float]) -> float:
        """What one step of it is worth, given that of each channel's counts."""
        channels, shifts = self.signals[0]
        # A magnitude counts in twos, so that it fits 16 bits.
        halved = len(channels) == 3 and self.name != "total"
        unit = counts[channels[0]] * 2.0 ** (shifts[0] + halved)
        if self.name in ("mean", "std", "min", "max", "total"):
            return float(unit / 2 ** SUMS_BITS["level"])
        if self.name == "root_std":
            return float(unit**0.5 / 2 ** SUMS_BITS["root"])
        return float(2 ** -SUMS_BITS["octave" if self.name in _OCTAVE_NAMES else "moment"])


@dataclass(frozen=True, eq=False)
class SumsSpec(Spec):
    """`units` is empty unless the features are integers."""

    section = Section.SUMS

    features: int
    registers: int
    slots: int
    signal_count: int
    pair_count: int
    total_count: int
    flat_floor: int
    signals: Array
    pairs: Array
    totals: Array
    units: Array

    def layout(self) -> Iterator[Field]:
        yield Field("signals", "<u2", (self.signal_count, 9 + len(SIGNAL_MEASURES)))
        yield Field("pairs", "<u2", (self.pair_count, 3 + len(PAIR_MEASURES)))
        yield Field("totals", "<u2", (self.total_count, 7))
        yield Field("units", "<f4", REST)

    @classmethod
    def of(
        cls, wanted: Mapping[int, Measure], features: int, flat_floor: int, units: Any
    ) -> "SumsSpec":
        """Computes each wanted measure into the column of that number, and leaves the rest zero."""
        unwanted, zero, spare = features, features + 1, count(features + 2)
        homes: dict[tuple[Signal, ...], dict[str, int]] = defaultdict(dict)
        octaves: dict[Signal, int] = {}
        for column, (name, own) in wanted.items():
            if name != "total":
                homes[own][name] = column
            for signal in own if name != "total" else _channels_of(own[0]):
                octaves[signal] = max(octaves.get(signal, 0), _OCTAVES_NEEDED.get(name, 0))

        totals = []
        for column, (name, own) in wanted.items():
            if name == "total":
                means = [homes[c,].setdefault("mean", next(spare)) for c in _channels_of(own[0])]
                totals.append([*_in_three(means, zero), *_stored_shifts(own[0]), column])

        number = {signal: index for index, signal in enumerate(octaves)}
        pairs = [
            [number[own[0]], number[own[1]], set(home) != {"corr"}]
            + [home.get(name, unwanted) for name in PAIR_MEASURES]
            for own, home in homes.items()
            if len(own) == 2
        ]
        pairs.sort(key=lambda pair: max(pair[:2]))

        is_magnitude = np.array([len(signal.channels) == 3 for signal in octaves])
        if units is None:
            slots = _shared_slots(len(octaves), pairs)
            slot_count = max(slots) + 1
        else:
            slots = (is_magnitude * (np.cumsum(is_magnitude) - 1)).tolist()
            slot_count = int(is_magnitude.sum())
        signals = []
        for (signal, levels), slot in zip(octaves.items(), slots, strict=True):
            home = homes[signal,]
            has = {
                "magnitude": len(signal.channels) == 3,
                "extremes": "min" in home or "max" in home,
                "shape": levels > 0,
            }
            flags = sum(SUMS_FLAGS[flag] for flag, is_set in has.items() if is_set)
            outs = [home.get(name, unwanted) for name in SIGNAL_MEASURES]
            sources = [*_in_three(signal.channels, 0), *_stored_shifts(signal)]
            signals.append([flags, levels, slot, *sources, *outs])
        counts = next(spare), slot_count, len(signals), len(pairs), len(totals)
        arrays = map(np.array, (signals, pairs, totals, () if units is None else units))
        return cls(features, *counts, flat_floor, *arrays)


def _channels_of(signal: Signal) -> list[Signal]:
    return [Signal((channel,)) for channel in signal.channels]


def _in_three(values: Sequence[int], filler: int) -> list[int]:
    return [*values, filler, filler][:3]


def _stored_shifts(signal: Signal) -> list[int]:
    return _in_three([min(shift, SUMS_MAX_SHIFT) for shift in signal.shifts], 0)


def _shared_slots(signals: int, pairs: list[list[int]]) -> list[int]:
    """A slot for each signal, which it gives up once the last signal that it pairs with is done."""
    last_use = list(range(signals))
    for a, b, *_ in pairs:
        last_use[a], last_use[b] = max(last_use[a], b), max(last_use[b], a)
    held_until: list[int] = []
    slots = []
    for signal, until in enumerate(last_use):
        free = (slot for slot, held in enumerate(held_until) if held < signal)
        slots.append(next(free, len(held_until)))
        held_until[slots[-1] : slots[-1] + 1] = [until]
    return slots
