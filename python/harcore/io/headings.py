"""What a column's heading, or a file's name, says. The words themselves are in headings.toml."""

import re
import tomllib
import unicodedata
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

from harcore.data.sensors import SENSOR_WORDS, meaning_of, tidy
from harcore.data.units import quantity_of, unit_named

KNOWN = tomllib.loads(files("harcore.io").joinpath("headings.toml").read_text("utf-8"))
_WORDS = {
    kind: re.compile(rf"{words['anywhere']}|(?:^|_)(?:{words['whole']})\d*(?:_|$)")
    for kind, words in KNOWN["words"].items()
}
_SENSOR_PHRASE = re.compile(
    rf"(?<![a-z])(?:(?:linear|total|user|body|wrist|watch)_?)?(?:{SENSOR_WORDS})"
    r"(?:_?uncalibrated)?(?![a-z])"
)


@dataclass(frozen=True)
class Heading:
    """Its `name` is in lower case, without the unit. A `remark` was in brackets."""

    name: str
    unit: str | None = None
    remark: str = ""

    def says(self, *kinds: str) -> bool:
        return any(_WORDS[kind].search(self.name) for kind in kinds)

    def rank_as(self, role: str) -> int | None:
        """Its place among the usual names for a role."""
        usual = [name.replace("_", "") for name in KNOWN["roles"][role]]
        own = self.name.replace("_", "")
        return usual.index(own) if own in usual else None

    def is_usual_for(self, *roles: str) -> bool:
        return any(self.rank_as(role) is not None for role in roles)

    @property
    def is_time(self) -> bool:
        says_so = self.says("time") or quantity_of(self.unit) == "time"
        return says_so and not self.says("not_a_clock")

    @property
    def has_odd_unit(self) -> bool:
        return bool(_WORDS["odd_time_unit"].search(self.remark))

    @property
    def is_bookkeeping(self) -> bool:
        """Time, an index, a counter or a status."""
        if self.is_time or not self.name or self.says("status"):
            return True
        is_axis = meaning_of(self.name).kind and meaning_of(self.name).axis
        return not is_axis and self.says("time", "not_a_clock", "counter")

    @property
    def is_extra(self) -> bool:
        """A measurement that says nothing more about the wearer's movement."""
        if self.says("surroundings"):
            return True
        by_unit = _WORDS["surroundings_unit"].search(self.remark) and not self.says("body_signal")
        return meaning_of(self.name).axis is None and bool(by_unit or self.says("magnitude"))

    @property
    def is_signal(self) -> bool:
        """Whether the name alone shows it to be a sensor on the body."""
        return bool(meaning_of(self.name).kind or self.says("body_signal"))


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
    for cut in [] if unit else re.finditer(r"(?i)\s+in\s+|[_ /]+", text):
        stem, found = tidy(text[: cut.start()]), unit_named(text[cut.end() :])
        # In "x_g" and "acc_x_g" alike, g is the unit.
        if found and (
            Heading(stem).is_time if quantity_of(found) == "time" else meaning_of(stem).axis
        ):
            text, unit = stem, found
            break
    name = tidy(text)
    implied = (own for pattern, own in KNOWN["units"].items() if re.search(pattern, name))
    return Heading(name, unit or meaning_of(name).unit or next(implied, None), remark)


def is_familiar(text: str) -> bool:
    """Whether this is a heading that logs often have."""
    own = heading_of(text)
    return len(text) < 60 and (own.is_time or own.is_signal or own.is_usual_for("label", "subject"))


def sensor_in(file_name: str) -> str:
    """The sensor that a file or folder is named after, or ""."""
    found = _SENSOR_PHRASE.search(words_of(file_name))
    return found[0] if found else ""


def without_sensor(file_name: str) -> str:
    return _SENSOR_PHRASE.sub("", words_of(file_name)).replace("__", "_").strip("_")


@lru_cache(maxsize=64)
def words_of(name: str) -> str:
    return tidy(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
