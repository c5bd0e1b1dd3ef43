"""How large a sensor's values usually are. A model stores this, for `unit_check`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harcore.data.sensors import meaning_of, sensors_among
from harcore.data.units import size_of

#: The samples over which a size is measured.
BLOCK = 32
_MOST_BLOCKS = 1024


@dataclass(frozen=True)
class Scale:
    """The root-mean-square length of one sensor's vector, over blocks of samples.

    Attributes:
        columns: The sensor's channels.
        low: With gravity, the lowest. Without, a low one among blocks with movement, or else 0.
        swing: With gravity, the typical spread about the mean; without, None.
    """

    columns: Sequence[int]
    low: float
    typical: float
    high: float
    swing: float | None

    @property
    def gravity_unit(self) -> str | None:
        """The unit in which this is 1 g, if it feels gravity."""
        return None if self.swing is None else unit_of_gravity(self.typical)


def unit_of_gravity(level: float) -> str | None:
    """The unit in which an accelerometer's usual level is about 1 g."""
    units = ("g", "m/s^2", "mg")
    return next((unit for unit in units if 0.7 < level * size_of(unit) / size_of("g") < 1.7), None)


def measure_scales(
    signals: Sequence[NDArray[np.float32]], channels: Sequence[str], groups: list[list[int]] | None
) -> tuple[Scale, ...]:
    """`groups` are the sensors' columns, if their names do not say."""
    blocks = _blocks(signals)
    if blocks is None:
        return ()
    scales: list[Scale] = []
    moving = np.zeros(len(blocks), dtype=bool)
    for columns in sensors_among(channels) if groups is None else groups:
        level, swing = _level_and_swing(blocks, columns)
        low, typical, high = map(_rounded, (level.min(), np.median(level), level.max()))
        is_accelerometer = groups is not None or meaning_of(channels[columns[0]]).kind == "acc"
        if len(columns) == 3 and is_accelerometer and np.median(swing / (level + 1e-30)) < 0.7:
            usual = _rounded(np.median(swing))
            if all(scale.swing is None for scale in scales):
                moving = swing >= usual
            scales.append(Scale(columns, low, typical, high, usual))
        elif len(columns) > 1 and high > 0:
            low = float(np.quantile(level[moving], 0.05)) if moving.any() else 0.0
            scales.append(Scale(columns, _rounded(low), typical, high, None))
    return tuple(scales)


def _blocks(signals: Sequence[NDArray[np.float32]]) -> NDArray[np.float64] | None:
    """Blocks from all over the signals, so that the cost does not grow with their length."""
    counts = np.array([len(signal) // BLOCK for signal in signals], dtype=np.int64)
    total = int(counts.sum())
    if total == 0:
        return None
    chosen = np.linspace(0, total - 1, min(total, _MOST_BLOCKS)).astype(np.int64)
    ends = np.cumsum(counts)
    owners = ends.searchsorted(chosen, side="right")
    rows = (chosen - (ends - counts)[owners])[:, None] * BLOCK + np.arange(BLOCK)
    parts = [signals[owner][rows[owners == owner]] for owner in np.unique(owners)]
    return np.concatenate(parts, dtype=np.float64)


def _level_and_swing(
    blocks: NDArray[np.float64], columns: Sequence[int]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    own = blocks[:, :, list(columns)]
    return np.sqrt(np.square(own).mean(axis=1).sum(axis=1)), np.sqrt(own.var(axis=1).sum(axis=1))


def _rounded(value: float | np.floating) -> float:
    """Few digits keep a model file the same on every machine."""
    return float(f"{value:.3g}")
