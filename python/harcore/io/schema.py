"""How to read one log, worked out from its first rows."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

import numpy as np
import polars as pl

from harcore.data.resampling import Times
from harcore.data.sensors import meaning_of, tidy
from harcore.io import names
from harcore.io.cells import as_numbers, as_words
from harcore.io.channel_groups import ChannelGroup, Mask, find_source_column, is_sparse, present_in
from harcore.io.clock import Clock, find_clock
from harcore.io.columns import (
    Column,
    changes_in,
    column_named,
    default_channels,
    describe,
    no_such_column,
    time_columns,
    usual_column,
)
from harcore.io.options import ReadOptions
from harcore.io.raw_log import RawLog
from harcore.io.text import NotALogError
from harcore.io.timing import Timing

_ROLES = names.LABELS + names.SUBJECTS + names.TRIALS + names.SOURCES


@dataclass(frozen=True)
class Channel:
    """A column that could be read as a channel. Its name is "" if nothing gives it one."""

    name: str
    unit: str | None
    column: Column
    group: ChannelGroup
    is_default: bool


class LogSchema:
    """A log's columns and clock. Errors wait for `require_timing`: the log may go unused.

    Attributes:
        fields: What its path says.
        blank: Which of its first lines are blank.
        trial, source: The columns that number the trials, and that name each row's sensor.
        rate: What stands in for the clock, if there is none.
        is_recognised: Whether the names show that it holds a sensor's signal.
    """

    def __init__(
        self, log: RawLog, fields: dict[str, str], options: ReadOptions, likely_rate: float | None
    ) -> None:
        self.log, self.fields, self.options = log, fields, options
        self.rate = options.rate or log.header.rate or likely_rate
        self._comma = log.header.decimal_comma
        self._fault: ValueError | None = None
        prefix = log.prefix()
        self.blank = prefix.blank
        cells = prefix.cells if prefix.blank is None else prefix.cells.filter(~prefix.blank)
        if cells.is_empty():
            raise NotALogError(f"{log.name} has no rows of numbers.")

        self.columns = describe(log, cells)
        self.label = self._column_for("label", names.LABELS)
        self.subject = self._column_for("subject", names.SUBJECTS)
        if self.subject and changes_in(cells, self.subject) > 0.2 * len(cells) + 2:
            self._fault = ValueError(
                f"{log.name}: the subjects in column {self.subject.title} take turns. Sort the "
                "rows by subject, and then by time."
            )
        free = [column for column in self.columns if column not in (self.label, self.subject)]
        trial = usual_column(free, names.TRIALS)
        self.trial = trial if trial and changes_in(cells, trial) <= 0.1 * len(cells) + 1 else None
        self._clocks = self._clock_candidates(free, cells)
        self.source = find_source_column(free, self._clocks, cells)
        found, rows = self._find_channels(free, cells)

        # The clock is judged on the sensor with the most rows. With no clock, its rows count time.
        busiest = max(rows, key=lambda group: rows[group].sum(), default=ChannelGroup(None, None))
        self._busiest = None if busiest == ChannelGroup(None, None) else busiest
        self.clock: Clock | None = None
        try:
            own = cells if self._busiest is None else cells.filter(rows[busiest])
            self.clock = find_clock(log, self.columns, self._clocks, own, options, likely_rate)
        except ValueError as error:
            self._fault = self._fault or error
        time = None if self.clock is None else self.clock.seconds(cells, self._comma)[0]
        timed = {t: replace(t, timing=self._timing(t, time, cells, rows[t])) for t in rows}
        self.channels = [replace(channel, group=timed[channel.group]) for channel in found]

        signals = sum(names.Heading(c.name).is_signal for c in self.channels if c.is_default)
        self.is_recognised = signals + (self.clock is not None) > 1

    def require_timing(self, group: ChannelGroup) -> Timing:
        if self._fault is not None:
            raise self._fault
        if group.timing is not None:
            return group.timing
        if self.clock is not None:
            fault = "has too few samples of a sensor in its first rows to show their rate"
        elif self._clocks:
            fault = f"has a time that does not advance, in column {self._clocks[0].title}"
        else:
            fault = "has no time column"
        raise ValueError(f"{self.log.name} {fault}. Give the samples a second with rate=.")

    def sources_in(self, cells: pl.DataFrame) -> pl.Series | None:
        if self.source is None:
            return None
        return as_words(cells.to_series(self.source.index)).fill_null("")

    def ticks_in(self, cells: pl.DataFrame) -> Times:
        """With no clock: how many samples' time has passed by the end of each row."""
        if self._busiest is None:
            return np.arange(1.0, len(cells) + 1)
        own = self._busiest.rows_in(cells, self.sources_in(cells), self._comma)
        return np.cumsum(own, dtype=np.float64)

    def _column_for(self, role: str, usual: list[str]) -> Column | None:
        wanted = getattr(self.options, role)
        if wanted is not None and role in self.fields:
            raise ValueError(f"Give either {{{role}}} in the path or {role}=, but not both.")
        if role == "label" and self.options.annotations is not None:
            if role in self.fields:
                raise ValueError("Give either {label} in the path or annotations=, but not both.")
            return None
        if wanted is None:
            return None if role in self.fields else usual_column(self.columns, usual)
        # Of several files that are joined, only one need have it.
        return column_named(self.columns, wanted)

    def _clock_candidates(self, free: list[Column], cells: pl.DataFrame) -> list[Column]:
        wanted = self.options.time
        if wanted is False or wanted == "none":
            return []
        if wanted is not None:
            if (column := column_named(self.columns, wanted)) is None:
                self._fault = no_such_column(self.log.name, self.columns, wanted, "time")
            return [column] if column else []
        found = time_columns(free, cells)
        if found or not (self.options.rate or self.log.header.rate):
            return found
        # With no clock, a packet counter still shows what was lost.
        return [c for c in free if c.heading.is_packet_counter and _counts_packets(cells, c)]

    def _find_channels(
        self, free: list[Column], cells: pl.DataFrame
    ) -> tuple[list[Channel], dict[ChannelGroup, Mask]]:
        """The channels, whose channel groups have no timing yet, and each channel group's rows."""
        measured = [c for c in free if c not in self._clocks and c is not self.source]
        defaults = default_channels(
            measured
            if self.log.header.names is None
            else [
                c for c in measured if not (c.heading.is_bookkeeping or c.heading.is_among(_ROLES))
            ]
        )
        others = set(measured) - set(defaults)
        measured = defaults + [
            column for column in measured if column.is_numeric and column in others
        ]
        sources = self.sources_in(cells)
        listed = [None] if sources is None else sorted(set(sources) - {""})
        known = [source for source in listed if source and meaning_of(source).kind] or listed
        channels, rows = [], {}
        for source in listed:
            own = ChannelGroup(source, None).rows_in(cells, sources, self._comma)
            present = {column: present_in(cells, column, self._comma) & own for column in measured}
            filled = [column for column in measured if source is None or present[column].any()]
            usual = [column for column in filled if column not in others]
            axes = dict(zip(usual, "xyz", strict=True)) if len(usual) == 3 else {}
            groups: dict[bytes, ChannelGroup] = {}
            for column in filled:
                sparse = is_sparse(present[column][own])
                key = present[column].tobytes() if sparse else b""
                group = groups.setdefault(key, ChannelGroup(source, column if sparse else None))
                rows[group] = present[column] if sparse else own
                is_plain = len(listed) == 1 and len(usual) > 3
                name = self._name_of(column, None if is_plain else source, axes.get(column))
                is_default = source in known and column not in others
                channels.append(
                    Channel(name, names.unit_for(name, column.unit), column, group, is_default)
                )
        return channels, rows

    def _name_of(self, column: Column, source: str | None, place: str | None) -> str:
        """Its heading, after the sensor that its rows or its path name.

        `place` is the axis that it would be, if it is one of just three.
        """
        device = self.fields.get("sensor", "")
        sensor = source or ""
        if not sensor and not meaning_of(device).kind:
            path = PurePosixPath(self.log.name)
            sensor = names.sensor_in(path.name) or names.sensor_in(path.parent.name)
        name = column.name
        if re.fullmatch(r"(axis_?)?[xyzw](_?axis)?", name):
            name = f"{sensor}_{meaning_of(name).axis}" if sensor else name
        elif (sensor or device) and place and re.fullmatch(r"|(v|val|values?|data|axis)_?\d", name):
            name = f"{sensor}_{place}"
        elif source and meaning_of(name).kind != (meaning_of(source).kind or ""):
            name = f"{source}_{name or column.title}"
        return tidy(f"{device}_{name or column.title}" if device else name)

    def _timing(
        self, group: ChannelGroup, time: Times | None, cells: pl.DataFrame, rows: Mask
    ) -> Timing | None:
        gap = self.options.max_gap
        if time is None:
            if self.rate is None or group in (self._busiest, ChannelGroup(None, None)):
                return None if self.rate is None else Timing.steady(self.rate, gap)
            time = self.ticks_in(cells) / self.rate
        timing = Timing.of(time[rows & np.isfinite(time)], gap)
        if timing is None and self.rate is not None:
            return replace(Timing.steady(self.rate, gap, 0.75), together=0.0, packet=1.0)
        return timing


def _counts_packets(cells: pl.DataFrame, column: Column) -> bool:
    steps = np.diff(as_numbers(cells.to_series(column.index), False)[0].to_numpy())
    wraps = np.isin(steps[steps < 0], (-255, -65535)).all()
    return bool(len(steps) and (steps == 1).mean() > 0.5 and wraps)
