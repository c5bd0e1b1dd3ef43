"""What a user may state about their logs, where the files do not say."""

import codecs
import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Literal

from harcore._base.arguments import one_of
from harcore.data.channels import positive_number
from harcore.data.units import unit_named

#: A column's name, or its number counting from 1.
ColumnName = str | int

#: Beyond any wearable's. Such a rate or gap would fill the memory with interpolated samples.
_RATES = (0.001, 50_000)
_LONGEST_GAP = 600


def require_rate(rate: float) -> None:
    if not _RATES[0] <= positive_number("rate", rate, "samples a second") <= _RATES[1]:
        raise ValueError(f"rate= must be from {_RATES[0]} to {_RATES[1]:,} Hz, not {rate:g}.")


@dataclass(frozen=True)
class ReadOptions:
    """The arguments of `read`, known to be valid."""

    rate: float | None = None
    channels: Sequence[ColumnName] | Mapping[str, ColumnName] | None = None
    time: ColumnName | Literal[False] | None = None
    label: ColumnName | None = None
    subject: ColumnName | None = None
    units: str | Sequence[str | None] | Mapping[str, str] | None = None
    time_unit: str | None = None
    date_order: str | None = None
    max_gap: float = 0.25
    encoding: str | None = None
    skip_bad_rows: bool = False
    take: int | None = None
    annotations: Any = None
    annotation_offset: float = 0.0
    annotation_tier: str | None = None
    schema: str | os.PathLike[str] | None = None
    #: The command line's form of `Recordings.relabel`, which also serves a stream.
    relabel: Mapping[str, str | None] | None = None

    @property
    def other_inputs(self) -> list[str]:
        """The files and patterns that a command's options name."""
        return [*(self.annotations or ()), *([str(self.schema)] if self.schema else [])]

    def __post_init__(self) -> None:
        if self.rate is not None:
            require_rate(self.rate)
        if not isinstance(self.schema, str | os.PathLike | None):
            raise ValueError(f"schema= takes a TOML file or its text, not {self.schema!r}.")
        for name in ("time", "label", "subject", "time_unit", "date_order", "encoding"):
            if self.schema is not None and getattr(self, name) is not None:
                raise ValueError(f"Give either schema= or {name}=. The schema can say both.")
        if self.max_gap != 0 and positive_number("max_gap", self.max_gap, "seconds") > _LONGEST_GAP:
            raise ValueError(f"max_gap is at most {_LONGEST_GAP} seconds, not {self.max_gap:g}.")
        if self.take is not None and not (isinstance(self.take, Integral) and self.take > 1):
            raise ValueError(f"take= counts the samples in a take, so it cannot be {self.take!r}.")
        offset = self.annotation_offset
        if not (isinstance(offset, Real) and math.isfinite(offset)):
            raise ValueError(f"annotation_offset= must be a number of seconds, not {offset!r}.")
        if self.annotations is None and (offset or self.annotation_tier):
            raise ValueError("An offset or a tier needs annotations= too.")
        if self.annotations is not None and self.label is not None:
            raise ValueError("Give either annotations= or label=, but not both.")
        if self.time_unit is not None:
            one_of("time unit", self.time_unit, ("s", "ms", "us", "ns"))
        if self.date_order is not None:
            one_of("date order", self.date_order, ("dmy", "mdy"))
        if self.channels is not None and (isinstance(self.channels, str) or not len(self.channels)):
            raise ValueError(f"channels must be a list of columns, not {self.channels!r}.")
        for name in ("time", "label", "subject"):
            if not isinstance(getattr(self, name), str | int | None):
                raise ValueError(f"{name} must be a column's name or number.")
        try:
            codecs.lookup(self.encoding or "utf-8")
        except LookupError:
            raise ValueError(f"Unknown encoding {self.encoding!r}. Try cp1252 or utf-8.") from None
        units = [self.units] if isinstance(self.units, str) else self.units or ()
        for unit in units.values() if isinstance(units, Mapping) else units:
            if unit is not None and unit_named(str(unit)) is None:
                raise ValueError(f"Unknown unit {unit!r}. Try g, m/s^2, rad/s, deg/s or uT.")
