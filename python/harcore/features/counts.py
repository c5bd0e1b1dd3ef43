"""Samples as 16-bit counts: the sensor's, and those that an integer model works in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.features.grouping import Group
from harcore.pipeline.stages.front_end import Units

_FULL_SCALE = 32768
#: A sensor's counts are split if the data reaches fewer than the first, to reach up to the second.
_COARSE_PEAK, _REFINED_PEAK = 1024, 4096


def checked_units(unit_per_count: Any, channels: int) -> Units | None:
    if unit_per_count is None:
        return None
    try:
        units = np.broadcast_to(np.asarray(unit_per_count, np.float32), channels)
    except (TypeError, ValueError):
        units = np.zeros(1, np.float32)
    if not ((units >= 1e-20) & (units <= 1e10)).all():
        raise ValueError(
            f"unit_per_count must be a positive number, or one for each of the {channels} "
            f"channels, not {unit_per_count!r}."
        )
    return tuple(units.tolist())


def require_in_range(highest: NDArray[Any], sensor: Units) -> None:
    """`highest` is each channel's largest magnitude."""
    channel = int(np.argmax(highest / np.array(sensor)))
    if highest[channel] > 1.001 * _FULL_SCALE * sensor[channel]:
        raise ValueError(
            f"Channel {channel} reaches {highest[channel]:g}, which is more than 16 bits of "
            f"counts at a unit_per_count of {sensor[channel]:g}. Give what one count is worth "
            "in the data's unit."
        )
    if 0 < highest[channel] < sensor[channel]:
        raise ValueError(
            f"At a unit_per_count of {sensor[channel]:g}, every sample is less than one count. "
            "Give what one count is worth: at 16,384 counts to a g, that is 1 / 16384."
        )


def choose_units(peaks: NDArray[Any], sensor: Units | None, groups: Sequence[Group]) -> Units:
    """From each window's largest magnitude in each channel. A sensor's axes get units that are
    equal or a power of two apart, so that they can be combined."""
    highest = peaks.max(axis=0).astype(np.float64)
    if sensor is None:
        # Room for a livelier wearer, but not for a rare glitch.
        usual = np.quantile(peaks, 0.99, axis=0)
        reach = np.minimum(2 * highest, np.where(usual > 0, 16 * usual, np.inf))
        units = 2 ** np.ceil(np.log2(np.maximum(reach, 1e-15) / _FULL_SCALE))
    else:
        units = np.array(sensor)
        require_in_range(highest, sensor)
        # One count of a coarse sensor is real motion, and must not look like our own rounding.
        peak = np.maximum(highest / units, 1)
        coarse = (highest > 0) & (peak < _COARSE_PEAK)
        units /= np.where(coarse, 2 ** np.floor(np.log2(_REFINED_PEAK / peak)), 1)
    coarsest = _coarsest_of_group(units, groups)
    apart = np.minimum(np.floor(np.log2(coarsest / units)), 60)
    return tuple((coarsest / 2 ** np.where(apart > 2, apart, 0)).astype(np.float32).tolist())


def shifts_to_common_unit(units: Units, groups: Sequence[Group]) -> list[int]:
    own = np.array(units)
    return [int(bits) for bits in np.rint(np.log2(_coarsest_of_group(own, groups) / own))]


def _coarsest_of_group(units: NDArray[Any], groups: Sequence[Group]) -> NDArray[Any]:
    coarsest = units.copy()
    for group in map(list, groups):
        coarsest[group] = units[group].max()
    return coarsest
