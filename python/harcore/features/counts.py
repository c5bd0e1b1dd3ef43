"""Samples as 16-bit counts: the sensor's, and those that an integer model works in."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.sensors import applies_to
from harcore.data.units import conversion_factor, unit_named
from harcore.features.grouping import Group
from harcore.pipeline.stages.front_end import Units

_FULL_SCALE = 32768
#: A sensor's counts are split if the data reaches fewer than the first, to reach up to the second.
_COARSE_PEAK, _REFINED_PEAK = 1024, 4096


def checked_units(
    unit_per_count: Any, channels: Sequence[str], units: Sequence[str | None] | None = None
) -> Units | None:
    """From one value, one for each channel, or a mapping from sensors or channels. A value is what
    a count is worth in the channel's unit, or a sensor's range such as "8g"."""
    if unit_per_count is None:
        return None
    given = _for_each_channel(unit_per_count, channels)
    try:
        found = np.array(list(map(_worth, given, channels, units or [None] * len(channels))), "f4")
    except TypeError:
        found = np.zeros(0)
    if len(given) != len(channels) or not len(found) or not all((found >= 1e-20) & (found <= 1e10)):
        raise ValueError(
            f"unit_per_count must be a positive number or a range such as 8g, or one for each of "
            f"the {len(channels)} channels or for each sensor, not {unit_per_count!r}."
        )
    return tuple(found.tolist())


def _for_each_channel(given: Any, channels: Sequence[str]) -> list[Any]:
    if isinstance(given, Mapping):
        rules = [(str(key), value) for key, value in given.items()]
    else:
        values = list(np.atleast_1d(np.asarray(given, object)))
        if len(values) in (1, len(channels)) or not all(map(_range_in, values)):
            return values * len(channels) if len(values) == 1 else values
        # Ranges alone go to the sensors that their units suit.
        rules = [("", value) for value in values]
    found: dict[str, Any] = {}
    for key, value in rules:
        _, unit = _range_in(value) or (None, None)
        named = [channel for channel in channels if applies_to(key, unit, channel)]
        if not named:
            raise ValueError(
                f"unit_per_count has {key or value}, which suits none of the channels "
                f"{', '.join(channels)}. Name one of those, or its sensor."
            )
        found |= dict.fromkeys(named, value)
    if missing := [channel for channel in channels if channel not in found]:
        raise ValueError(f"unit_per_count has nothing for {', '.join(missing)}. Add a value.")
    return [found[channel] for channel in channels]


def _range_in(value: Any) -> tuple[float, str] | None:
    """The size and unit in text such as "2000dps"."""
    parts = re.fullmatch(r"±?(\d+(?:\.\d*)?) *(\D.*)", value) if isinstance(value, str) else None
    unit = parts and unit_named(parts[2])
    return (float(parts[1]), unit) if parts and unit else None


def _worth(value: Any, channel: str, unit: str | None) -> float:
    """NaN for text that is neither a number nor a range."""
    if (full_scale := _range_in(value)) is None:
        try:
            return float(value)
        except ValueError:
            return np.nan
    if unit is None:
        raise ValueError(
            f"The unit of {channel} is not known, so a range of {value} cannot be put in it. Give "
            "unit_per_count as a number: the range in the data's unit, over 32,768."
        )
    return full_scale[0] * conversion_factor(channel, full_scale[1], unit) / _FULL_SCALE


def require_in_range(
    highest: NDArray[Any], sensor: Units, channels: Sequence[str], units: Sequence[str | None] = ()
) -> None:
    """`highest` is each channel's largest magnitude, in its unit if that is known."""
    channel = int(np.argmax(highest / np.array(sensor)))
    if highest[channel] > 1.001 * _FULL_SCALE * sensor[channel]:
        unit = units[channel] if units else None
        reach = f"{highest[channel]:g} {unit or ''}".strip()
        raise ValueError(
            f"Channel {channels[channel]} reaches {reach}, which is more than 16 bits of counts "
            f"at a unit_per_count of {sensor[channel]:g}. Give what one count is worth in "
            + (f"{unit}." if unit else "the data's unit.")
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
