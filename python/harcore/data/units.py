"""Units of measurement: how loggers spell them, and how they convert."""

import math
import re
import unicodedata

STANDARD_GRAVITY = 9.80665

#: Each unit's quantity, its size in that quantity's first unit, and a pattern of its spellings.
_UNITS = {
    "m/s^2": ("acceleration", 1.0, r"m/?s(ec)?-?2|m/s/s|mps2|mss"),
    "g": ("acceleration", STANDARD_GRAVITY, r"g'?s?|g-?force"),
    "mg": ("acceleration", STANDARD_GRAVITY / 1000, r"mg|milli-?g"),
    "ft/s^2": ("acceleration", 0.3048, r"ft/s(ec)?2"),
    "rad/s": ("angular velocity", 1.0, r"rad(ians?)?(/s(ec)?|sec|s-1)|radp?s"),
    "deg/s": (
        "angular velocity",
        math.pi / 180,
        r"(deg(rees?)?|°|o|d)(/s(ec)?|s-1)|degp?s(ec)?|dps",
    ),
    "mdeg/s": ("angular velocity", math.pi / 180_000, r"mdeg/s|mdps"),
    "uT": ("magnetic field", 1.0, r"[uμ]t|microtesla"),
    "nT": ("magnetic field", 0.001, r"nt"),
    "mT": ("magnetic field", 1000.0, r"mt"),
    "T": ("magnetic field", 1e6, r"t|tesla"),
    "gauss": ("magnetic field", 100.0, r"gauss|ga"),
    "mgauss": ("magnetic field", 0.1, r"m(illi)?gauss|mga"),
    "rad": ("angle", 1.0, r"rad(ians?)?"),
    "deg": ("angle", math.pi / 180, r"deg(rees?)?|°"),
    "V": ("voltage", 1.0, r"v|volts?"),
    "mV": ("voltage", 0.001, r"mv|mvolts"),
    "uV": ("voltage", 1e-6, r"[uμ]v"),
    "s": ("time", 1.0, r"s|secs?|seconds?"),
    "ms": ("time", 0.001, r"ms|msecs?|millis|milliseconds?"),
    "us": ("time", 1e-6, r"[uμ]s|usecs?|micros|microseconds?"),
    "ns": ("time", 1e-9, r"ns|nsecs?|nanos|nanoseconds?"),
    "min": ("time", 60.0, r"minutes?"),
    "counts": ("counts", 1.0, r"counts|lsb"),
}
_SPELLINGS = re.compile("|".join(f"(?P<u{n}>{u[2]})" for n, u in enumerate(_UNITS.values())))


def unit_named(text: str) -> str | None:
    """The unit that `text` spells, in any letter case, or None if it is not a known one."""
    if text in _UNITS:
        return text
    folded = unicodedata.normalize("NFKC", text).casefold().replace("\N{MINUS SIGN}", "-")
    match = _SPELLINGS.fullmatch(re.sub(r"[\s^*·.()\[\]_]", "", folded))
    return None if match is None else list(_UNITS)[int(str(match.lastgroup)[1:])]


def quantity_of(unit: str | None) -> str | None:
    return _UNITS[unit][0] if unit in _UNITS else None


def size_of(unit: str) -> float:
    return _UNITS[unit][1]


def conversion_factor(channel: str, given: str | None, wanted: str | None) -> float:
    """1 if either unit is unknown."""
    if given is None or wanted is None or given == wanted:
        return 1.0
    source, target = unit_named(given), unit_named(wanted)
    if source and target and quantity_of(source) == quantity_of(target):
        return size_of(source) / size_of(target)
    others = [unit for unit in _UNITS if target and quantity_of(unit) == quantity_of(target)]
    advice = f" The units that convert to it are: {', '.join(others)}." if len(others) > 1 else ""
    raise ValueError(
        f"Channel {channel} is in {given}, which cannot be converted to the model's {wanted}."
        + advice
    )
