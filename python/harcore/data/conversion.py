"""Makes a model's channels from another signal's columns: in order, in its units, with gravity."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.channels import Layout, match_channels
from harcore.data.scales import BLOCK, unit_of_gravity
from harcore.data.sensors import meaning_of, sensors_among, spellings_of
from harcore.data.units import conversion_factor, quantity_of

#: Words that tell apart the readings of one accelerometer.
_READINGS = re.compile(r"(?<![a-z])(?:linear|total|uncalibrated|raw|body)(?![a-z])")


def find_terms(
    layout: Layout,
    names: Sequence[str],
    units: Sequence[str | None],
    values: Sequence[NDArray[Any]],
) -> list[list[int]]:
    """For each of the layout's channels, the column that is it, or the two that add up to it.

    Phones log acceleration with and without gravity under like names, so each column's first
    `values` show which is which.
    """
    terms: dict[int, list[int]] = {}
    for scale in layout.scales if has_rival_readings(tuple(names)) else ():
        if scale.gravity_unit is not None:
            own = [layout.channels[column] for column in scale.columns]
            terms.update(zip(scale.columns, _with_gravity(own, names, units, values), strict=False))
    others = [column for column in range(len(layout.channels)) if column not in terms]
    found = match_channels([layout.channels[column] for column in others], names, exactly=False)
    terms.update((column, [place]) for column, place in zip(others, found, strict=True))
    return [terms[column] for column in sorted(terms)]


@lru_cache(maxsize=64)
def has_rival_readings(names: tuple[str, ...]) -> bool:
    """Whether two accelerometers share a place, so that only their values can tell them apart."""
    firsts = [names[own[0]] for own in sensors_among(names)]
    places = [
        (_place(n), meaning_of(n).axis) for n in firsts if meaning_of(n).kind in ("acc", "gravity")
    ]
    return len(set(places)) < len(places)


def _place(name: str) -> str:
    return _READINGS.sub("", meaning_of(name).place).strip("_")


def _with_gravity(
    wanted: list[str],
    names: Sequence[str],
    units: Sequence[str | None],
    values: Sequence[NDArray[Any]],
) -> list[list[int]]:
    """Nothing, if the sensor of that name will do or there is no better."""

    def sizes(sensor: list[int]) -> tuple[float, float]:
        """The length of its vector's mean over a moment, and of the vector itself."""
        rows = min(len(values[column]) for column in sensor)
        vectors = np.array([values[column][:rows] for column in sensor], dtype=np.float64)
        blocks = np.array_split(vectors, max(rows // BLOCK, 1), axis=1)
        steady = np.median([np.linalg.norm(block.mean(axis=1)) for block in blocks])
        return float(steady), float(np.sqrt(np.square(vectors).sum() / rows))

    def lacks_gravity(sensor: list[int], other: list[int]) -> bool:
        (steady, level), own, others = sizes(sensor), units[sensor[0]], units[other[0]]
        if quantity_of(own) == quantity_of(others) == "acceleration":
            return steady * conversion_factor("", own, others) < sizes(other)[0] / 2
        return steady < sizes(other)[0] / 2 or (own != others and steady < level / 2)

    sensors = [
        own
        for own in sensors_among(names)
        if [meaning_of(names[c]).axis for c in own] == [meaning_of(name).axis for name in wanted]
        if _place(names[own[0]]) == _place(wanted[0]) and all(len(values[c]) for c in own)
    ]
    named = spellings_of(wanted[0], names)
    sensors.sort(key=lambda own: own[0] not in named)
    readings = [own for own in sensors if meaning_of(names[own[0]]).kind == "acc"]
    gravity = [own for own in sensors if meaning_of(names[own[0]]).kind == "gravity"]
    heavy = [own for own in readings + gravity if unit_of_gravity(sizes(own)[0])]
    light = [
        own for own in readings if any(lacks_gravity(own, other) for other in heavy if other != own)
    ]
    if not light or (len(named) == 1 and readings[0][0] in named and readings[0] not in light):
        return []
    if totals := [own for own in heavy if own in readings and own not in light]:
        return [[column] for column in totals[0]]
    return [list(pair) for pair in zip(light[0], gravity[0], strict=True)] if gravity else []


class Conversion:
    """Call it on samples. `terms` are as `find_terms` gives them, and `units` are each term's.

    `scales` multiply the samples' columns first.
    """

    def __init__(
        self,
        layout: Layout,
        terms: list[list[int]],
        units: list[list[str | None]],
        scales: Sequence[float],
    ) -> None:
        self._columns = [own[0] for own in terms]
        self._sums = [place for place, own in enumerate(terms) if len(own) > 1]
        self._addends = [terms[place][1] for place in self._sums]
        # Acceleration and gravity from one logger are in one unit, whichever of them states it.
        first = layout.factors_from([own[0] or own[-1] for own in units])
        second = layout.factors_from([own[-1] or own[0] for own in units])
        self._factors = first * np.take(scales, self._columns).astype(np.float32)
        self._addend_factors = (second[self._sums] * np.take(scales, self._addends)).astype("f4")
        is_whole = self._columns == list(range(len(scales)))
        self.changes_nothing = is_whole and not self._sums and (self._factors == 1).all()

    def __call__(self, samples: NDArray[np.float32]) -> NDArray[np.float32]:
        if self.changes_nothing:
            return samples
        converted: NDArray[np.float32] = samples.take(self._columns, axis=1) * self._factors
        if self._sums:
            converted[:, self._sums] += samples[:, self._addends] * self._addend_factors
        return converted
