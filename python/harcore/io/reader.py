"""From log files to recordings."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median_low, mode
from typing import Any, Literal

import numpy as np

from harcore.data.channels import Layout
from harcore.data.recording import CLOCK_STRIDE, Recording, Stretches
from harcore.data.recordings import Recordings
from harcore.data.scales import unit_of_gravity
from harcore.data.sensors import meaning_of, sensors_among
from harcore.io.options import ColumnName, ReadOptions
from harcore.io.read_report import ReadReport
from harcore.io.sessions import find_sessions
from harcore.io.stream.session import Run, Session
from harcore.io.stream.state import ReadState
from harcore.io.vocabulary import NO_CODE


def read(
    source: Any,
    rate: float | None = None,
    channels: Sequence[ColumnName] | Mapping[str, ColumnName] | None = None,
    time: ColumnName | Literal[False] | None = None,
    label: ColumnName | None = None,
    subject: ColumnName | None = None,
    *,
    units: str | Sequence[str | None] | Mapping[str, str] | None = None,
    time_unit: str | None = None,
    date_order: str | None = None,
    max_gap: float = ReadOptions.max_gap,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
    take: int | None = None,
    annotations: Any = None,
    annotation_offset: float = 0.0,
    annotation_tier: str | None = None,
    schema: str | os.PathLike[str] | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Recordings:
    """Reads sensor logs: delimited text, JSON, Parquet, Excel, wearables' files or DataFrames.

    A column is given by its name, or by its number counting from 1. The result's `notes` say what
    was repaired or left out.

    Args:
        source: A file, folder, zip or tar archive, DataFrame or pattern, or a list of them. A
            pattern may hold `*`, `**`, `{label}`, `{subject}` and `{sensor}`.
        rate: Samples per second. A log with a time column is resampled to it, and a log with none
            is taken to have it. By default it is the logs' own.
        channels: The columns or whole sensors to read, in order; a mapping from new names to
            columns; or names for the channels of a log with no header.
        time: The time column, or False to ignore time.
        label: The column that says what the wearer was doing.
        subject: The column that says who the wearer was.
        units: Units for the sensors that they suit, such as ["g", "deg/s"]; one for each channel;
            or a mapping from sensors or channels to units.
        time_unit: "s", "ms", "us" or "ns".
        date_order: "dmy" or "mdy", for dates such as 03/04/2024.
        max_gap: The longest drop-out to interpolate, in seconds. A longer one ends a recording.
        encoding: The text's encoding, if it is not Unicode or Windows-1252.
        skip_bad_rows: Treats what cannot be read as missing, and counts it, rather than stopping.
        take: The samples in each of a log's back-to-back takes. Each becomes a recording.
        annotations: Labelled ranges of time, in place of a column of labels: tables with a start,
            an end and a label, or ELAN files. Give them as for `source`; `{subject}`, or else
            their names and folders, pair them with the logs.
        annotation_offset: The seconds to add to the annotations' times.
        annotation_tier: The one tier of an ELAN file to read.
        schema: A TOML file, or its text, that says how the logs are laid out: an edited copy of
            what `harcore inspect --schema` prints. Nothing is then guessed.
        progress: Called with the sessions read and their total.

    Returns:
        A recording for each run of samples with no gap, all with the same channels, units and rate.

    Raises:
        ValueError: If a log is missing, damaged or ambiguous. The message names the cause, and any
            argument that settles it.
        RuntimeError: In a process that was forked from one that had read logs or used polars.

    Examples:
        >>> import polars as pl
        >>> log = pl.DataFrame({"millis": range(0, 4000, 20), "ax": 0.0, "ay": 0.0, "az": 1.0})
        >>> recordings = read(log)
        >>> recordings.channels, recordings.rate, len(recordings[0])
        (('ax', 'ay', 'az'), 50.0, 200)
    """
    options = ReadOptions(
        rate, channels, time, label, subject, units, time_unit, date_order, max_gap, encoding,
        skip_bad_rows, take, annotations, annotation_offset, annotation_tier, schema,
    )  # fmt: skip
    return read_logs(source, options, progress)


def read_logs(
    source: Any, options: ReadOptions, progress: Callable[[int, int], object] | None = None
) -> Recordings:
    state = ReadState(options, ReadReport())
    sessions = find_sessions(source, state)
    units = _usual_units(sessions, state.report)
    rate = options.rate or median_low(session.rate for session in sessions)
    layout = Layout.checked(len(units), sessions[0].selection.channels, units, rate)

    found = []
    for session in sessions:
        found.append([_as_recording(run, session) for run in session.runs(layout)])
        if progress is not None:
            progress(len(found), len(sessions))
    state.finish()
    _require_one_scale(layout.channels, [max(own, key=len) for own in found])
    recordings = list(_decoded([recording for own in found for recording in own], state))
    return Recordings(recordings, layout, state.report.notes, state.report.counts)


def _usual_units(sessions: list[Session], report: ReadReport) -> list[str | None]:
    """For each channel, the unit that most of the logs state."""
    stated = zip(*(session.units for session in sessions), strict=True)
    units = [mode(list(filter(None, own)) or own) for own in stated]
    for session in sessions:
        for own, unit in dict.fromkeys(zip(session.units, units, strict=True)):
            how = f"Converted from {own} to" if own else "With no unit stated, taken to be in"
            report.mention(f"{how} the other logs' {unit}", [session.name] * (own != unit))
    return units


def _as_recording(run: Run, session: Session) -> Recording:
    """The run's chunks as one recording, whose labels and subject are still codes."""
    # It grows in place, where joining the chunks at the end would need twice the memory.
    samples = bytearray()
    knots, times, begins, codes = [], [], [], []
    count, last_time, last_code = 0, 0.0, NO_CODE
    for chunk in run.chunks:
        samples += np.ascontiguousarray(chunk.samples).data
        own = np.arange(-count % CLOCK_STRIDE, len(chunk), CLOCK_STRIDE)
        knots.append(count + own)
        times.append(chunk.time[own])
        if chunk.labels is not None:
            changes = np.flatnonzero(np.diff(chunk.labels, prepend=np.int32(last_code)))
            begins.append(count + changes)
            codes.append(chunk.labels[changes])
            last_code = chunk.labels[-1]
        count, last_time = count + len(chunk), chunk.time[-1]
    edges = np.concatenate([*begins, [count]])
    stretches = Stretches(edges[:-1], edges[1:], np.concatenate([*codes, np.empty(0, np.int32)]))
    whole = np.frombuffer(samples, dtype=np.float32).reshape(count, -1)
    whole.flags.writeable = False
    clock = np.concatenate([*knots, [count - 1]]), np.concatenate([*times, [last_time]])
    labelled = stretches.only(stretches.labels != NO_CODE)
    start, signs = float(clock[1][0]), session.selection.signs
    return Recording(whole, labelled, run.subject, session.name, start, clock, signs)


def _decoded(recordings: list[Recording], state: ReadState) -> Iterator[Recording]:
    labels, subjects = state.labels.values(), state.subjects.values().tolist()
    nameless = [recording.name for recording in recordings if recording.subject == NO_CODE]
    if subjects and nameless:
        raise ValueError(
            f"{nameless[0]} has rows with no subject, but others have one. Name every row's in "
            f"the column given by subject=, or put {{subject}} in the path."
        )
    for r in recordings:
        stretches = replace(r.stretches, labels=labels[r.stretches.labels])
        yield replace(r, stretches=stretches, subject=subjects[r.subject] if subjects else None)


def _require_one_scale(channels: Sequence[str], recordings: list[Recording]) -> None:
    """Gravity shows when one file is in g and another in m/s^2."""
    for columns in sensors_among(channels):
        first = channels[columns[0]]
        seen: dict[str, str] = {}
        for recording in recordings if meaning_of(first).kind == "acc" else []:
            own = recording.samples[:256, columns]
            level = float(np.sqrt(np.vdot(own, own) / len(own)))
            # Without gravity, the mean is near 0 and the level is only the wearer's vigour.
            if np.linalg.norm(own.mean(axis=0)) > level / 2 and (unit := unit_of_gravity(level)):
                seen.setdefault(unit, recording.name)
        if len(set(seen.values())) > 1:
            units = ", but ".join(f"in {unit} in {name}" for unit, name in seen.items())
            raise ValueError(
                f"{first} seems to be {units}. Write each file's unit in its header, as in "
                "acc_x (g), and they will be converted."
            )
