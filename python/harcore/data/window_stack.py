"""Windows from many signals, as one array-like object that copies nothing."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.lib.stride_tricks import as_strided
from numpy.typing import DTypeLike, NDArray

Signal = NDArray[np.float32]


def every_window(signal: Signal, size: int) -> Signal:
    """A read-only view with the window that starts at each sample."""
    shape = len(signal) - size + 1, size, signal.shape[1]
    return as_strided(signal, shape, (signal.strides[0], *signal.strides), writeable=False)


class WindowStack(NDArrayOperatorsMixin):
    """Stands for an array of shape (windows, size, channels) that no single view could express.

    One window is a view of its recording, and a selection of windows is another stack.
    `harcore.Features` reads them where they are. Any other use copies them into a real array.
    """

    ndim = 3
    dtype = np.dtype(np.float32)

    def __init__(
        self,
        signals: tuple[Signal, ...],
        sources: NDArray[np.int64],
        starts: NDArray[np.int64],
        size: int,
    ) -> None:
        self.signals = signals
        self.sources = sources
        self.starts = starts
        self.shape = (len(starts), size, signals[0].shape[1])

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator[Signal]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if first is None or first is Ellipsis or np.ndim(first) > 1:
            return np.asarray(self)[key]
        sources, starts = self.sources[first], self.starts[first]
        if np.ndim(starts) == 0:
            return self.signals[sources][starts : starts + self.shape[1]][tuple(rest)]
        chosen = WindowStack(self.signals, sources, starts, self.shape[1])
        if all(part is Ellipsis for part in rest):
            return chosen
        everything = slice(None) if isinstance(first, slice) else np.arange(len(chosen))
        return np.asarray(chosen)[(everything, *rest)]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("These windows cannot become one array without being copied.")
        array = np.empty(self.shape, dtype=dtype or self.dtype)
        order = np.argsort(self.sources, kind="stable")
        for rows in np.split(order, np.flatnonzero(np.diff(self.sources[order])) + 1):
            if len(rows):
                signal = self.signals[self.sources[rows[0]]]
                array[rows] = every_window(signal, self.shape[1])[self.starts[rows]]
        return array

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
        if any(isinstance(out, WindowStack) for out in kwargs.get("out", ())):
            raise ValueError("Windows are read-only views. Copy them first with .copy().")
        arrays = (np.asarray(v) if isinstance(v, WindowStack) else v for v in inputs)
        return getattr(ufunc, method)(*arrays, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if name not in _ARRAY_METHODS:
            raise AttributeError(f"WindowStack has no {name!r}. Use np.asarray() for a real array.")
        return lambda *args, **kwargs: getattr(np.asarray(self), name)(*args, **kwargs)

    def __repr__(self) -> str:
        return f"WindowStack(shape={self.shape})"


#: Methods of an array that leave it unchanged, and so may run on a copy.
_ARRAY_METHODS = frozenset(
    "all any argmax argmin astype clip copy flatten max mean min ravel reshape round squeeze std "  # noqa: SIM905
    "sum swapaxes tobytes tolist transpose var".split()
)
