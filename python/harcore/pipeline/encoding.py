"""Numbers as the bytes of a model image."""

import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harcore._core import Section

Sections = dict[Section, bytes]


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}I", *values)


def array(values: Any, dtype: str = "<f4") -> bytes:
    """In C order, padded to a whole number of words."""
    with np.errstate(over="ignore"):
        converted = np.asarray(values).astype(dtype)
    if not np.isfinite(converted).all():
        raise ValueError("The model has parameters that float32 cannot hold. Scale the features.")
    return converted.tobytes() + bytes(-converted.nbytes % 4)


def padded_rows(matrix: NDArray[Any], dtype: str) -> bytes:
    """Each row is padded to a whole number of words."""
    spare = -matrix.shape[1] % (4 // np.dtype(dtype).itemsize)
    return array(np.pad(matrix, ((0, 0), (0, spare))), dtype)


def rescales(centre: ArrayLike, gain: NDArray[np.float64]) -> bytes:
    """The core's `Rescale` for each (value - centre) * gain."""
    shift = np.clip(30 - np.frexp(gain)[1], 0, 62)
    multiplier = np.clip(np.rint(np.ldexp(gain, shift)), -(2**30), 2**30)
    whole = np.clip(np.rint(centre), -(2**31), 2**31 - 1)
    return array(np.column_stack(np.broadcast_arrays(whole, multiplier, shift)), "<i4")


class Cursor:
    """Reads back a section that the engine has accepted."""

    def __init__(self, section: bytes) -> None:
        self._section = section
        self._at = 0

    def array(self, count: int, dtype: str = "<f4") -> NDArray[Any]:
        values = np.frombuffer(self._section, dtype, count, self._at)
        self._at += values.nbytes + -values.nbytes % 4
        return values

    def words(self, count: int) -> list[int]:
        return [int(word) for word in self.array(count, "<u4")]
