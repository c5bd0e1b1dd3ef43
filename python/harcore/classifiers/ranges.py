"""Chooses the range of each feature that integers will cover."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from harcore.features.affine import Reals

#: How far a range may reach past the middle 90% of a feature, in widths of that middle. Rare
#: outliers must saturate and heavy tails must not, and only trying each tells them apart.
_REACHES = (np.inf, 24, 4, 1, 0.25)


@dataclass(frozen=True, eq=False)
class Ranges:
    low: Reals
    high: Reals

    @property
    def centre(self) -> Reals:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> Reals:
        """Never zero: a feature that was constant gets a sliver of room."""
        radius = (self.high - self.low) / 2
        return np.where(radius > 1e-30, radius, 1e-6 * np.maximum(np.abs(self.low), 1))

    @property
    def common_radius(self) -> float:
        """For distances, which weigh every feature alike."""
        return float((self.high - self.low).max() / 2) or 1.0

    def widened(self, factor: float) -> "Ranges":
        extra = (self.high - self.low) * (factor - 1) / 2
        return Ranges(self.low - extra, self.high + extra)


def candidate_ranges(values: Reals) -> Iterator[Ranges]:
    """From the whole range of each column to little more than its middle, without repeats."""
    lowest, rare_low, low, high, rare_high, highest = np.quantile(
        values, [0, 0.005, 0.05, 0.95, 0.995, 1], axis=0
    )
    # A feature that is nearly always the same has no middle to measure by.
    width = np.select(
        [high > low, rare_high > rare_low], [high - low, rare_high - rare_low], np.inf
    )
    previous = None
    for reach in _REACHES:
        ranges = Ranges(
            np.maximum(lowest, low - reach * width), np.minimum(highest, high + reach * width)
        )
        if previous is None or (ranges.radius < 0.7 * previous.radius).any():
            yield ranges
            previous = ranges
