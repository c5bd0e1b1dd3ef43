"""Chooses the window, and cuts the labelled windows that training uses."""

import warnings
from typing import Any

import numpy as np

from harcore import _core
from harcore._base.arguments import window_shape
from harcore.data.labels import by_class, rank_in_class
from harcore.data.recordings import Recordings
from harcore.data.window_stack import WindowStack
from harcore.data.windows import Indices, Windows, grid_starts
from harcore.features.front_end import feature_set

#: A window covers this share of a short bout, within the two limits after it.
_SHARE_OF_BOUT, _LONGEST_SECONDS, _FEWEST_SAMPLES = 0.8, 3, 40
_STEPS_IN_A_WINDOW = 4
#: Windows share their integer sums best if the step divides them and is even.
_SHARES_WELL = 2 * _STEPS_IN_A_WINDOW


def choose_window(recordings: Recordings, features: Any, window: Any, step: Any) -> tuple[int, int]:
    """The window and the step in samples. What is None is chosen from these recordings."""
    chosen = feature_set(getattr(features, "name", features))
    if window is not None:
        return window_shape(window, step, recordings.rate)
    room = max(_shortest_recording(recordings) - 2 * chosen.filtered, 1)
    if chosen.rate is not None or not len(recordings.classes):
        return window_shape(min(chosen.window, room), step, recordings.rate)
    stretches, lengths = recordings.stretches, np.array([len(r) for r in recordings])
    bout = _short(recordings, stretches.end - stretches.begin)
    # A take of one gesture then gives five windows, and shows it at each place in the window.
    half = _short(recordings, lengths[recordings.stretch_recording]) / 2
    half -= half % _STEPS_IN_A_WINDOW
    wanted = min(_SHARE_OF_BOUT * bout, _LONGEST_SECONDS * recordings.rate)
    size = max(min(round(wanted / _SHARES_WELL) * _SHARES_WELL, int(half)), _FEWEST_SAMPLES)
    size = min(size, room, _core.MAX_INTEGER_WINDOW)
    usual_step = max(size // _STEPS_IN_A_WINDOW, 1)
    return window_shape(size, usual_step if step is None else step, recordings.rate)


def _short(recordings: Recordings, lengths: Indices) -> float:
    """The lower quartile of the classes' medians, of a length for each labelled stretch."""
    return float(np.percentile([np.median(own) for own in _by_class(recordings, lengths)], 25))


def _shortest_recording(recordings: Recordings) -> int:
    """The shortest that holds a label, leaving out stubs of under half their class's usual."""
    lengths = np.array([len(recording) for recording in recordings])
    usual = [
        own[own >= np.median(own) / 2].min()
        for own in _by_class(recordings, lengths[recordings.stretch_recording])
    ]
    return int(min(usual, default=lengths.max()))


def _by_class(recordings: Recordings, values: Indices) -> list[Indices]:
    """Splits a value for each labelled stretch."""
    codes = recordings.classes.searchsorted(recordings.stretches.labels)
    return by_class(values, codes, len(recordings.classes))


def labelled_windows(
    recordings: Recordings, size: int, step: int, reach: int = 0, *, covered: bool = False
) -> Windows:
    """The windows that `push` would end whose centre has a label, with that label.

    `reach` is the samples that a window needs, if it looks ahead. With `covered`, one label must
    cover the whole window.
    """
    spans, starts = grid_starts(*_room(recordings, size, reach, covered), size, step)
    sources = recordings.stretch_recording[spans]
    subjects = None if recordings.subjects is None else recordings.subjects[sources]
    X = WindowStack(tuple(recording.samples for recording in recordings), sources, starts, size)
    return Windows(X, recordings.stretches.labels[spans], subjects, sources, starts, size, step)


def bout_lengths(recordings: Recordings, windows: Windows) -> Indices:
    """The samples in the labelled stretch that each window's centre is in."""
    stretches, longest = recordings.stretches, max(map(len, recordings))
    begins = recordings.stretch_recording * longest + stretches.begin
    centres = windows.recording * longest + windows.starts + windows.size // 2
    return (stretches.end - stretches.begin)[begins.searchsorted(centres, side="right") - 1]


def _room(recordings: Recordings, size: int, reach: int, covered: bool) -> tuple[Indices, Indices]:
    """For each labelled stretch, the samples within which its windows lie."""
    stretches = recordings.stretches
    lengths = np.array([len(recording) for recording in recordings])[recordings.stretch_recording]
    before, after = (0, 0) if covered else (size // 2, size - size // 2 - 1)
    last = lengths - max(reach - size, 0)
    return np.maximum(stretches.begin - before, 0), np.minimum(stretches.end + after, last)


def warn_of_absent(recordings: Recordings, windows: Windows, reach: int, covered: bool) -> None:
    """Names the classes and the subjects that have no window."""
    assert windows.y is not None
    is_absent, size = ~np.isin(recordings.classes, windows.y), windows.size
    if is_absent.any():
        begin, end = _room(recordings, size, reach, covered)
        # A stretch has room for this many first samples, so any step up to that lands on one.
        starts = np.array([own.max() for own in _by_class(recordings, end - begin - size + 1)])
        step = starts[is_absent].min()
        remedy = f"With step={step} each has one." if step > 0 else "Give a shorter window=."
        warnings.warn(
            f"The labels {recordings.classes[is_absent].tolist()} "
            f"{'cover no' if covered else 'are at the centre of no'} window of {size:,} samples, "
            f"and are left out. {remedy}",
            stacklevel=4,
        )
    subjects = recordings.subjects
    if subjects is not None and (
        absent := np.setdiff1d(subjects, subjects[windows.recording]).tolist()
    ):
        message = f"The subjects {absent} have no labelled window of {size:,}, and are left out."
        warnings.warn(message, stacklevel=4)


def thinned(rows: Indices, classes: Indices, most: int) -> Indices:
    """About `most` of the rows, evenly spaced within each class. Rare classes keep all theirs."""
    if len(rows) <= most:
        return rows
    # The largest quota for which the classes below it, whole, and the rest, cut to it, still fit.
    sizes = np.sort(np.bincount(classes))
    quotas = (most - np.cumsum(sizes) + sizes) // np.arange(len(sizes), 0, -1)
    quota = max(int(quotas.max()), 1)
    rank, total = rank_in_class(classes)
    kept: Indices = rows[rank * quota % total < quota]
    return kept
