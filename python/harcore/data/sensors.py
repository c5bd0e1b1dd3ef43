"""What a channel's name says: which sensor it belongs to, and which axis it is."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from harcore.data.units import quantity_of, unit_named

#: Each kind of sensor, in the order that channels are given: its words, then its abbreviations.
_KINDS = {
    "acc": (
        r"acc(?!ura)(?:el(?:erometer|erations?)?|l)?|g_?force|beschleunigung",
        {"a", "ac", "gf"},
    ),
    "gyro": (
        r"gyr(?:o(?:s[ck]ope?|_?rotation)?)?|rotation_?rate|ang(?:ular)?_?(?:vel(?:ocity)?|rate|speed)",
        {"g", "gy", "w", "as"},
    ),
    "mag": (r"mag(?!nitude)(?:netometer|netic_?field|netic|net|n)?|compass", {"m", "b", "h", "mg"}),
    "gravity": (r"grav(?:ity)?", set()),
    "orientation": (r"quat(?:ernion)?|orientation|euler(?:_?angles?)?|attitude", {"q"}),
}
_QUANTITIES = {
    "acc": "acceleration",
    "gravity": "acceleration",
    "gyro": "angular velocity",
    "mag": "magnetic field",
    "orientation": "angle",
}
#: Matches any word for a kind of sensor, in lower case.
SENSOR_WORDS = "|".join(words for words, _ in _KINDS.values())

_AXES = ("x", "y", "z", "w", "roll", "pitch", "yaw")
_AXIS_PATTERNS = (
    r"(?P<before>.*_|)(?P<axis>[xyzw]|roll|pitch|yaw)(?P<after>_.*|)",
    rf"(?P<before>.*_|)(?P<axis>[xyz])(?P<after>(?:{SENSOR_WORDS}).*)",
    r"(?P<before>.*?)(?P<axis>roll|pitch|yaw|[xyzw])(?P<after>\d*)",
    r"(?P<before>.*?)(?P<axis>[xyzw])(?P<after>\d*_.*)",
)


def tidy(name: str) -> str:
    """Lower-case words joined by underscores."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))


@dataclass(frozen=True)
class Meaning:
    """Two names with the same meaning are spellings of one channel.

    Attributes:
        kind: A key of `_KINDS`, or None.
        place: The rest of the sensor's name, such as "left_wrist" or "linear".
        written: The sensor's name as it was spelled.
        unit: One that is written within the sensor's name, as in accel_ms2_x.
    """

    kind: str | None
    place: str
    axis: str | None
    written: str = field(default="", compare=False)
    unit: str | None = field(default=None, compare=False)

    @property
    def sensor(self) -> tuple[str | None, str]:
        return self.kind, self.place


@lru_cache(maxsize=4096)
def meaning_of(name: str) -> Meaning:
    words = tidy(re.sub(r"axis", "_", tidy(name)))
    # The y of "gravity" is no axis.
    for pattern in _AXIS_PATTERNS[: 2 if re.search(f"(?:{SENSOR_WORDS})$", words) else None]:
        if match := re.fullmatch(pattern, words):
            sensor = tidy(f"{match['before']}_{match['after']}")
            kind, place = _kind_and_place(sensor, has_axis=True)
            if not sensor:
                kind = "acc" if match["axis"] in "xyz" else "orientation"
            place, unit = _place_and_unit(place, kind)
            return Meaning(kind, place, match["axis"], sensor, unit)
    return Meaning(*_kind_and_place(words, has_axis=False), None)


def _kind_and_place(sensor: str, *, has_axis: bool) -> tuple[str | None, str]:
    """With no axis to vouch for it, a word must be whole: "accent" and "image" are no sensors."""
    end = "" if has_axis else "(?![a-z])"
    parts = sensor.split("_")
    found = [(k, re.sub(f"(?:{words}){end}", "_", sensor)) for k, (words, _) in _KINDS.items()]
    found += [
        (kind, "_".join(part for part in parts if part not in short))
        for kind, (_, short) in _KINDS.items()
        if has_axis
    ]
    for kind, rest in found:
        if rest != sensor:
            return kind, re.sub(r"\b(lin|free|user)\b", "linear", tidy(rest))
    return None, sensor


def _place_and_unit(place: str, kind: str | None) -> tuple[str, str | None]:
    """A unit takes up to three words. A lone T is more often the torso than the tesla."""
    words = place.split("_")
    for length in (3, 2, 1):
        for first in range(len(words) - length + 1):
            unit = unit_named("".join(words[first : first + length]))
            if unit not in (None, "T") and quantity_of(unit) == quantity_measured(kind):
                return "_".join(words[:first] + words[first + length :]), unit
    return place, None


def quantity_measured(kind: str | None) -> str:
    return _QUANTITIES.get(kind or "", "")


def units_by_sensor(names: Sequence[str], units: Sequence[str | None]) -> list[str | None]:
    """The units, where an axis with none has the one unit that its sensor's others have."""
    shared = list(units)
    for sensor in sensors_among(names):
        if len(known := {units[column] for column in sensor} - {None}) == 1:
            for column in sensor:
                (shared[column],) = known
    return shared


def sensors_among(names: Sequence[str]) -> list[list[int]]:
    """The places of each sensor's axes, x first. A channel that is no axis stands alone.

    The order depends on the names alone: sensors of three axes come first, by place and kind.
    """
    return list(map(list, _sensors_among(tuple(names))))


@lru_cache(maxsize=64)
def _sensors_among(names: tuple[str, ...]) -> list[list[int]]:
    meanings = [meaning_of(name) for name in names]
    axes: dict[object, list[int]] = {}
    for index, meaning in enumerate(meanings):
        angles = meaning.axis in _AXES[4:]
        axes.setdefault((meaning.written, angles) if meaning.axis else index, []).append(index)
    groups = []
    for group in axes.values():
        if len(group) > 1 and (meanings[group[0]].kind or len(group) > 2):
            groups.append(sorted(group, key=lambda i: (_AXES.index(meanings[i].axis), names[i])))
        else:
            groups += [[index] for index in group]

    def order(group: list[int]) -> tuple[object, ...]:
        first = meanings[group[0]]
        place = first.place.replace("linear", "").strip("_") if len(group) > 1 else ""
        kind = [*_KINDS, None].index(first.kind)
        rank = (len(group) != 3, -len(group), first.kind in (None, "orientation"))
        return *rank, natural(place), kind, natural(names[group[0]])

    return sorted(groups, key=order)


def natural(text: str) -> tuple[str | int, ...]:
    """A sort key that puts 2 before 10."""
    return tuple(int(p) if n % 2 else p for n, p in enumerate(re.split(r"([0-9]{1,30})", text)))


def spellings_of(wanted: str, names: Sequence[str]) -> list[int]:
    """The places of the names that are closest to `wanted`, if any means the same."""
    for key in (str, tidy, meaning_of):
        if found := [index for index, name in enumerate(names) if key(name) == key(wanted)]:
            return found
    return []


def applies_to(key: str, unit: str | None, channel: str) -> bool:
    """Whether `key` names this channel or its sensor. With no key, whether `unit` suits it."""
    own, sensor = meaning_of(channel), meaning_of(f"{key}_x")
    if not key:
        return quantity_measured(own.kind) == quantity_of(unit)
    is_its_sensor = own.axis and own.kind == sensor.kind and sensor.place in ("", own.place)
    is_a_sensor = meaning_of(key).axis is None and (own.kind or sensor.place)
    return tidy(key) == tidy(channel) or bool(is_a_sensor and is_its_sensor)
