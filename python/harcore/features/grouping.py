"""Which channels are the axes of one sensor, and which sensors are of one device."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harcore.data.channels import Layout
from harcore.data.sensors import Meaning, meaning_of
from harcore.data.units import quantity_of

#: The places of a sensor's axes among the channels.
Group = tuple[int, ...]

_KINDS_BY_QUANTITY = {"acceleration": "acc", "angular velocity": "gyro", "magnetic field": "mag"}
_VECTOR_KINDS = ("acc", "gravity", "gyro", "mag")


def sensor_groups(channels: Sequence[str]) -> tuple[Group, ...]:
    """Every channel once: first the sensors, in the order that they begin, then lone channels.

    Channels whose names show no sensor are taken three at a time.
    """
    meanings = [meaning_of(name) for name in channels]
    named: dict[object, list[int]] = {}
    for index, meaning in enumerate(meanings):
        named.setdefault(_sensor_key(meaning) if meaning.axis else index, []).append(index)
    groups, unnamed = [], []
    for group in named.values():
        # "flux" and "x1" only seem to name an axis, where "hip_x" does.
        is_axis = meanings[group[0]].axis and (
            len(group) > 1 or meanings[group[0]].kind or re.search(r"[\W_]", channels[group[0]])
        )
        if is_axis and len({meanings[index].axis for index in group}) == len(group):
            groups.append(tuple(group))
        else:
            unnamed += group
    unnamed.sort()
    whole = len(unnamed) // 3 * 3
    groups += [tuple(unnamed[at : at + 3]) for at in range(0, whole, 3)]
    groups += [(index,) for index in unnamed[whole:]]
    return tuple(sorted(groups, key=lambda group: (len(group) == 1, group[0])))


def _sensor_key(meaning: Meaning) -> tuple[str, bool]:
    return meaning.written, meaning.axis in ("roll", "pitch", "yaw")


@dataclass(frozen=True)
class VectorSensor:
    """Three channels that turn with the device that they are in.

    Attributes:
        kind: "acc", "gravity", "gyro" or "mag".
        axes: The places of its x, y and z.
    """

    kind: str
    axes: Group


def devices(layout: Layout) -> list[list[VectorSensor]]:
    """The sensors of each device that can be turned as a whole.

    Their names or units must show what they are. A device is left out if it has a sensor of two
    axes, an orientation, or raw counts with an offset, as none of those turns with the rest.
    """
    found: dict[str, list[VectorSensor | None]] = {}
    unplaced: list[str] = []
    for group in sensor_groups(layout.channels):
        meanings = [meaning_of(layout.channels[index]) for index in group]
        by_unit = {
            _KINDS_BY_QUANTITY.get(quantity_of(layout.units[index]) or "") for index in group
        }
        kind = meanings[0].kind if meanings[0].axis else None
        place = meanings[0].place.replace("linear", "").strip("_") if meanings[0].axis else ""
        if kind is None and len(by_unit) == 1 and len(group) == 3:
            kind = by_unit.pop()
            if kind and not meanings[0].axis:
                # With no names to go by, a second sensor of a kind is of the next device.
                place = f"#{unplaced.count(kind)}"
                unplaced.append(kind)
        if kind is None or len(group) == 1:
            continue
        axes = [meaning.axis or "" for meaning in meanings]
        turns = kind in _VECTOR_KINDS and sorted(axes) in (list("xyz"), [""] * 3)
        ordered = tuple(index for _, index in sorted(zip(axes, group, strict=True)))
        sensor = VectorSensor(kind, ordered)
        found.setdefault(place, []).append(sensor if turns else None)
    return [[s for s in sensors if s] for sensors in found.values() if all(sensors)]
