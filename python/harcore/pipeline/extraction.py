"""Runs a front end on windows."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore.data.arrays import Floats, as_floats, narrowed
from harcore.data.window_stack import WindowStack
from harcore.data.windows import Windows, grid_starts
from harcore.pipeline.model_spec import ModelSpec

if TYPE_CHECKING:
    from harcore.data.recordings import Recordings

Stack = NDArray[Any] | WindowStack

_FLOAT32 = np.dtype(np.float32)

#: Windows in another type or order are converted this many values at a time, so that the copy
#: stays in the cache and never grows with their overlap.
_VALUES_PER_CONVERSION = 1 << 18


def extractor_for(spec: ModelSpec) -> _core.Extractor:
    return _core.Extractor(spec.stages("input", "features").constants().sections)


def as_windows(X: Any) -> Stack:
    """A checked (windows, samples, channels) stack. An array of numbers is not converted yet."""
    usable = isinstance(X, WindowStack) or (type(X) is np.ndarray and X.dtype.kind in "biuf")
    windows = X if usable else as_floats(X, "X")
    if windows.ndim != 3:
        raise ValueError(
            f"X must be 3-D (windows, samples, channels), not {windows.shape}. "
            "For one window use transform_one, and for a whole recording use sliding."
        )
    return windows


def streamed_windows(recordings: "Recordings", size: int, step: int, reach: int) -> Windows:
    """The windows that `push` would end, each placed in its recording, where a filter starts."""
    signals = tuple(recording.samples for recording in recordings)
    if len(signals) == 1:
        # A live source brings one short recording at a time, and then each numpy call counts.
        starts = np.arange(0, len(signals[0]) - reach + 1, step)
        sources = np.zeros(len(starts), np.int64)
    else:
        ends = np.array(list(map(len, signals))) - (reach - size)
        sources, starts = grid_starts(np.zeros_like(ends), ends, size, step)
    X = WindowStack(signals, sources, starts, size)
    return Windows(X, None, None, sources, starts, size, step)


def extract(extractor: _core.Extractor, windows: Stack, jobs: int) -> Floats:
    """The features of windows that passed `as_windows`: float32, or float64 from integers."""
    count, size, channels = windows.shape
    if isinstance(windows, WindowStack):
        return extractor.at(windows.signals, windows.sources, windows.starts, jobs)
    if count == 0:
        nowhere = np.empty(0, np.int64)
        return extractor.at((), nowhere, nowhere, jobs)
    in_place = windows.dtype == _FLOAT32 and windows.strides[1:] == (4 * channels, 4)
    if in_place and windows.flags.aligned:
        return extractor.of_stack(windows, jobs)
    stride = -(-_VALUES_PER_CONVERSION // (size * channels * 16)) * 16
    parts = []
    for first in range(0, count, stride):
        try:
            parts.append(extractor.of_stack(narrowed(windows[first : first + stride]), jobs))
        except ValueError as error:
            number, rest = str(error).removeprefix("Window ").split(":", 1)
            raise ValueError(f"Window {first + int(number)}:{rest}") from None
    return np.concatenate(parts)
