"""What a column's heading says about its role and its unit."""

import re
import unicodedata
from dataclasses import dataclass
from functools import lru_cache

from harcore.data.sensors import SENSOR_WORDS, meaning_of, tidy
from harcore.data.units import quantity_of, unit_named


def _words(anywhere: str, whole: str) -> re.Pattern[str]:
    return re.compile(rf"{anywhere}|(?:^|_)(?:{whole})\d*(?:_|$)")


_TIME = _words(
    "time|stamp|epoch|elapsed|millis|micros|nanos|seconds|zeit|tiempo|时间|時間|время",
    "^t$|^hours?$|^minutes?$|ts|^ms$|^us$|^ns$|^secs?$|date|datum|clock|ticks?|utc|unix|temps|^tempo$",
)
_NOT_A_CLOCK = _words("zone|offset|delta|diff|interval|duration|since_?last", "dt|tz")
_COUNTER = _words(
    "count|index|packet|sequence|unnamed", "idx|seq|id|^[in]$|no|nr|num|number|row|frame|^samples?$"
)
_STATUS = _words(
    "status|accuracy|batt|rssi|flag|error|quality|valid|checksum|covariance|button|marker|trigger|calib_?stat",
    "state|mode|crc|event|sync|version|vbat|scale|gain|odr",
)
#: These tell where and when a recording was made, which a model would learn in place of the motion.
_SURROUNDINGS = _words(
    "temperature|latitude|longitude|altitude|location|humidity|baro|bearing",
    "temp|tmp|lat|lon|lng|gps|lux|light",
)
_MAGNITUDE = _words(
    r"absolut|magnitude|resultant|(?:acc|accel|gyro?)_?mag",
    "abs|norm|total|vm|svm|enmo|tgf|^[abgw]t$",
)
_BODY_SIGNAL = _words(
    "heart_?rate|emg|ecg|ekg|eeg|ppg|flex|force|fsr|strain", "hr|bpm|eda|gsr|bvp|^q(?=[0-4]$)"
)

#: The usual headings, best first.
LABELS = [
    *("label", "labels", "activity", "activity_label", "activity_name", "class", "class_label"),
    *("gesture", "exercise", "action", "annotation", "activity_type", "movement", "posture"),
    *("target", "activity_id", "label_id", "class_id", "act", "gt"),
]
SUBJECTS = [
    f"{who}{ending}"
    for who in (
        "subject",
        "participant",
        "user",
        "wearer",
        "person",
        "patient",
        "volunteer",
        "subj",
    )
    for ending in ("", "_id", "_name")
]
SOURCES = [
    *("sensor", "sensor_type", "sensor_name", "sensor_id", "type", "device", "device_id"),
    *("device_name", "node", "node_id", "imu", "imu_id", "source", "tag", "address", "mac"),
]
TRIALS = [
    f"{what}{ending}"
    for what in ("recording", "trial", "take", "session", "segment", "series")
    for ending in ("", "_id")
]


@dataclass(frozen=True)
class Heading:
    """What is written above a column.

    Attributes:
        name: In lower case, without the unit.
        remark: What was in brackets and is not a unit.
    """

    name: str
    unit: str | None = None
    remark: str = ""

    def rank_among(self, usual: list[str]) -> int | None:
        squeezed = [name.replace("_", "") for name in usual]
        own = self.name.replace("_", "")
        return squeezed.index(own) if own in squeezed else None

    def is_among(self, usual: list[str]) -> bool:
        return self.rank_among(usual) is not None

    @property
    def is_time(self) -> bool:
        says_so = _TIME.search(self.name) or quantity_of(self.unit) == "time"
        return bool(says_so) and not _NOT_A_CLOCK.search(self.name)

    @property
    def is_packet_counter(self) -> bool:
        return bool(re.search(r"packet|sequence|(^|_)seq(_|$)", self.name))

    @property
    def is_bookkeeping(self) -> bool:
        """Time, an index, a counter or a status."""
        meaning = meaning_of(self.name)
        if _STATUS.search(self.name):
            return True
        if meaning.kind and meaning.axis and not self.is_time:
            return False
        patterns = (_TIME, _NOT_A_CLOCK, _COUNTER)
        return self.is_time or not self.name or any(p.search(self.name) for p in patterns)

    @property
    def is_extra(self) -> bool:
        """A measurement that says nothing more about the wearer's movement."""
        is_axis = meaning_of(self.name).axis is not None
        return bool(
            _SURROUNDINGS.search(self.name) or (not is_axis and _MAGNITUDE.search(self.name))
        )

    @property
    def is_signal(self) -> bool:
        """Whether the name alone shows it to be a sensor on the body."""
        return bool(meaning_of(self.name).kind or _BODY_SIGNAL.search(self.name))


@lru_cache(maxsize=4096)
def heading_of(text: str) -> Heading:
    text = unicodedata.normalize("NFKC", text).strip()
    unit, remark = None, ""
    bracketed = re.fullmatch(r"(.+?)\s*[(\[](.*)[)\]]", text)
    if bracketed and not re.fullmatch(r"(?i)[xyzw]|\d+", bracketed[2]):
        # A units row is added after any brackets of the heading's own.
        last = re.fullmatch(r"(.+[)\]])\s*\((.*)\)", text)
        if last and unit_named(last[2]):
            inner = heading_of(last[1])
            return Heading(inner.name, unit_named(last[2]), inner.remark)
        text, unit = bracketed[1], unit_named(bracketed[2])
        remark = "" if unit else tidy(bracketed[2])
    if unit is None:
        for cut in re.finditer(r"(?i)\s+in\s+|[_ /]+", text):
            stem, found = text[: cut.start()], unit_named(text[cut.end() :])
            is_time = quantity_of(found) == "time"
            if found and stem and (Heading(tidy(stem)).is_time if is_time else _is_axis(stem)):
                text, unit = stem, found
                break
    name = tidy(text)
    if unit is None and (word := re.search("millis|micros|nanos|seconds|^[mun]s$", name)):
        unit = unit_named(word[0])
    if unit is None and re.fullmatch("gf[xyz]", name):
        unit = "g"
    return Heading(name, unit, remark)


def _is_axis(text: str) -> bool:
    """In "x_g" and "acc_x_g" alike, g is the unit."""
    return meaning_of(text).axis is not None


def unit_for(channel: str, unit: str | None) -> str | None:
    """A magnetometer's G is the gauss."""
    is_magnetic = meaning_of(channel).kind == "mag"
    return {"g": "gauss", "mg": "mgauss"}.get(unit or "", unit) if is_magnetic else unit


def is_familiar(text: str) -> bool:
    """Whether this is a heading that logs often have."""
    heading = heading_of(text)
    has_role = heading.is_among(LABELS + SUBJECTS)
    return len(text) < 60 and (has_role or heading.is_time or heading.is_signal)


_SENSOR_PHRASE = re.compile(
    rf"(?<![a-z])(?:(?:linear|total|user|body|wrist|watch)_?)?(?:{SENSOR_WORDS})"
    r"(?:_?uncalibrated)?(?![a-z])"
)


def sensor_in(file_name: str) -> str:
    """The sensor that a file or folder is named after, or ""."""
    found = _SENSOR_PHRASE.search(_spaced(file_name))
    return found[0] if found else ""


def without_sensor(file_name: str) -> str:
    return tidy(_SENSOR_PHRASE.sub("", _spaced(file_name)))


def _spaced(name: str) -> str:
    return tidy(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
