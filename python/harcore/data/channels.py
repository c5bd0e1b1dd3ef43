"""What a signal's columns are, and how to bring another signal into line with them."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.arrays import as_names
from harcore.data.scales import Scale, measure_scales
from harcore.data.sensors import spellings_of, units_by_sensor
from harcore.data.units import conversion_factor, quantity_of

_RADIANS: dict[str | None, str] = {"angle": "rad", "angular velocity": "rad/s"}


def numbered_channels(count: int) -> tuple[str, ...]:
    return tuple(f"ch{index}" for index in range(count))


def are_numbered(channels: Sequence[str]) -> bool:
    return tuple(channels) == numbered_channels(len(channels))


def sensor_channels(*sensors: str) -> tuple[str, ...]:
    return tuple(f"{sensor}_{axis}" for sensor in sensors for axis in "xyz")


def positive_number(name: str, value: Any, of: str) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive number of {of}, not {value!r}.")
    return float(value)


def match_channels(wanted: Sequence[str], names: Sequence[str], *, exactly: bool) -> list[int]:
    """Where the wanted channels are among `names`: by name, or by position if either has none.

    Unless `exactly`, another spelling of a name will do, such as AccelX for acc_x.
    """
    found = [
        [names.index(channel)]
        if channel in names
        else []
        if exactly
        else spellings_of(channel, names)
        for channel in wanted
    ]
    missing = [channel for channel, places in zip(wanted, found, strict=True) if not places]
    if missing and len(names) == len(wanted) and (are_numbered(wanted) or are_numbered(names)):
        return list(range(len(names)))
    if missing or (are_numbered(names) and are_numbered(wanted) and len(names) != len(wanted)):
        lack = f"lacks the channels {', '.join(missing)}"
        fault = lack if missing else f"has {len(names)} unnamed channels, not {len(wanted)}"
        raise ValueError(f"The data {fault}. It has: {', '.join(names)}.")
    for channel, places in zip(wanted, found, strict=True):
        if len(places) > 1 or found.count(places) > 1:
            rivals = [names[p] for p in places]
            if len(places) == 1:
                rivals = [name for name, own in zip(wanted, found, strict=True) if own == places]
            raise ValueError(
                f"The channel {channel} is ambiguous: {', '.join(rivals)} all mean the same. "
                "Pick the data's with channels=."
            )
    return [places[0] for places in found]


@lru_cache(maxsize=64)
def columns_by_name(channels: tuple[str, ...], names: tuple[str, ...]) -> tuple[int, ...]:
    """Where the channels are among `names`: by exact name, or by position if either has none."""
    return tuple(match_channels(channels, names, exactly=True))


@dataclass(frozen=True)
class Layout:
    """Each channel's name and unit (None if unknown), and the samples per second.

    Attributes:
        scales: How large each sensor's values were, where that has been measured.
        as_logged: Whether it is a model's from before logs were read with Android's signs, with
            radians as an angle, and at the rate of each sensor's own events.
    """

    channels: tuple[str, ...]
    units: tuple[str | None, ...]
    rate: float
    scales: tuple[Scale, ...] = field(default=(), compare=False, repr=False)
    as_logged: bool = field(default=False, repr=False)

    @classmethod
    def checked(
        cls, count: int, channels: Any, units: Any, rate: Any, scales: Any = ()
    ) -> "Layout":
        """`scales` are as `dataclasses.asdict` leaves them."""
        rate = positive_number("rate", rate, "samples a second")
        names = numbered_channels(count) if channels is None else channels
        listed = (units,) * count if units is None or isinstance(units, str) else tuple(units)
        if len(listed) != count or not all(isinstance(unit, str | None) for unit in listed):
            raise ValueError(f"units must be text or None for each of the {count} channels.")
        restored = tuple(Scale(**scale) for scale in scales)
        for scale in restored:
            levels = (scale.low, scale.typical, scale.high, scale.swing or 0.0)
            if not all(type(c) is int and 0 <= c < count for c in scale.columns) or not all(
                isinstance(level, Real) for level in levels
            ):
                raise ValueError("its sensors' scales do not match its channels")
        return cls(as_names("channels", names, count), listed, rate, restored)

    def to_json(self) -> dict[str, Any]:
        saved = asdict(self)
        return saved if saved.pop("as_logged") else saved | {"signs": "android"}

    @classmethod
    def from_json(cls, count: int, saved: dict[str, Any]) -> "Layout":
        """The first release did not record its signs, which were whatever each logger wrote."""
        own = {name: value for name, value in saved.items() if name != "signs"}
        layout = cls.checked(count, **own | {"rate": own["rate"] or 1})
        return replace(layout, rate=own["rate"] and layout.rate, as_logged="signs" not in saved)

    def measured_on(self, signals: Sequence[NDArray[np.float32]]) -> "Layout":
        """The same, with the scales of these signals. Unnamed channels are taken in threes."""
        threes = [[c, c + 1, c + 2] for c in range(0, len(self.channels) - 2, 3)]
        groups = threes if are_numbered(self.channels) else None
        return replace(self, scales=measure_scales(signals, self.channels, groups))

    def usual_sizes(self) -> NDArray[np.float64]:
        """Each channel's share of its sensor's typical size, or 0 if that is not known."""
        sizes = np.zeros(len(self.channels))
        for scale in self.scales:
            sizes[list(scale.columns)] = scale.typical / np.sqrt(len(scale.columns))
        return sizes

    def conversion_from(self, other: "Layout") -> tuple[list[int], NDArray[np.float32]]:
        """The columns to take from a signal laid out as `other`, and the factor for each."""
        columns = match_channels(self.channels, other.channels, exactly=False)
        return columns, self.factors_from([other.units[column] for column in columns])

    def factors_from(self, units: Sequence[str | None]) -> NDArray[np.float32]:
        """What brings each channel from these units to its own, which gravity may reveal."""
        own, units = (units_by_sensor(self.channels, each) for each in (self.units, units))
        for column, unit in enumerate(units if self.as_logged else ()):
            # "(radians)" was taken for rad/s, and a gyroscope's "(rad)" for an angle.
            if own[column] in _RADIANS.values():
                own[column] = _RADIANS.get(quantity_of(unit), own[column])
        for scale in self.scales:
            for column in scale.columns:
                if own[column] is None and quantity_of(units[column]) == "acceleration":
                    own[column] = scale.gravity_unit
        triples = zip(self.channels, units, own, strict=True)
        return np.array([conversion_factor(*triple) for triple in triples], dtype=np.float32)
