"""What every spec shares: one description of a section, from which it is written and read."""

import math
import struct
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from harcore._core import LARGEST_RESCALE_MULTIPLIER, LARGEST_RESCALE_SHIFT, NumberType, Section
from harcore.pipeline.precision import Precision, precision_of

Array = NDArray[Any]

#: As a shape: all that is left of the section.
REST = (-1,)


class Field(NamedTuple):
    """An array in a section. It is padded to whole words, and with `padded_rows` so is each row."""

    name: str
    dtype: str
    shape: tuple[int, ...]
    padded_rows: bool = False

    @property
    def stored_shape(self) -> tuple[int, ...]:
        if not self.padded_rows:
            return self.shape
        rows, width = self.shape
        return rows, width + -width % (4 // np.dtype(self.dtype).itemsize)


@dataclass(frozen=True, eq=False)
class Spec:
    """A section: a word for each integer field, in order, and then the arrays that `layout` lists.

    Arrays are converted to their stored types on creation, so a spec holds just what the engine
    will. A field that is itself a spec is not stored: it is the section that this one belongs to.
    """

    section: ClassVar[Section]
    #: Whether it changes as the model runs.
    is_state: ClassVar[bool] = False

    def layout(self) -> Iterator[Field]:
        """The arrays that are present. It may look only at the fields that come before them."""
        return iter(())

    def __post_init__(self) -> None:
        for name, dtype, shape, _ in self.layout():
            self.__dict__[name] = stored_as(getattr(self, name), dtype).reshape(shape)

    @cached_property
    def content(self) -> bytes:
        """The section's bytes."""
        header = [getattr(self, name) for name in self._fields_of(int)]
        parts = [struct.pack(f"<{len(header)}I", *header)]
        for field in self.layout():
            values = getattr(self, field.name)
            if field.padded_rows:
                values = np.pad(values, ((0, 0), (0, field.stored_shape[1] - field.shape[1])))
            parts += [values.tobytes(), bytes(-values.nbytes % 4)]
        return b"".join(parts)

    @classmethod
    def read(cls, content: bytes, earlier: Mapping[type, "Spec"]) -> Self:
        """The arrays are views of `content`. Their values are the engine's to check."""
        spec, header = object.__new__(cls), cls._fields_of(int)
        found = vars(spec)
        found["content"], at = content, 4 * len(header)
        words = struct.unpack_from(f"<{len(header)}I", content)
        found |= {name: kind(w) for (name, kind), w in zip(header.items(), words, strict=True)}
        found |= {name: earlier[kind] for name, kind in cls._fields_of(Spec).items()}
        for field in spec.layout():
            shape = field.stored_shape
            values = np.frombuffer(content, field.dtype, math.prod(shape), at).reshape(shape)
            at += values.nbytes + -values.nbytes % 4
            found[field.name] = values[:, : field.shape[1]] if field.padded_rows else values
        return spec

    @classmethod
    def _fields_of(cls, base: type) -> dict[str, type]:
        kinds = {field.name: field.type for field in fields(cls)}
        return {n: k for n, k in kinds.items() if isinstance(k, type) and issubclass(k, base)}


@dataclass(frozen=True, eq=False)
class TypedSpec(Spec):
    """A section that begins with the number type that it gives, or for a classifier takes."""

    number_type: NumberType

    @property
    def precision(self) -> Precision:
        return precision_of(self.number_type)

    @property
    def in_integers(self) -> bool:
        return self.number_type != NumberType.FLOAT32


def stored_as(values: Any, dtype: str) -> Array:
    with np.errstate(over="ignore"):
        stored = np.asarray(values).astype(dtype, copy=False)
    if not np.isfinite(stored).all():
        raise ValueError("The model has parameters that float32 cannot hold. Scale the features.")
    return stored


def rescales(centre: Any, gain: NDArray[np.float64]) -> Array:
    """A row of the core's `Rescale` for each (value - centre) * gain."""
    most = LARGEST_RESCALE_MULTIPLIER
    shift = np.clip(most.bit_length() - 1 - np.frexp(gain)[1], 0, LARGEST_RESCALE_SHIFT)
    multiplier = np.clip(np.rint(np.ldexp(gain, shift)), -most, most)
    whole = np.clip(np.rint(centre), -(2**31), 2**31 - 1)
    return np.column_stack(np.broadcast_arrays(whole, multiplier, shift))


@dataclass(frozen=True, eq=False)
class OpaqueState(Spec):
    """A state that Python carries as bytes."""

    is_state = True

    data: Array

    def layout(self) -> Iterator[Field]:
        yield Field("data", "u1", REST)
