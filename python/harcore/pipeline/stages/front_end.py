"""The stages that take samples to features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from harcore._core import FEATURES_FLAT_FLOOR, FEATURES_OFFSET, FEATURES_SCALE, Section
from harcore.pipeline.stages.spec import REST, Array, Field, OpaqueState, Spec, TypedSpec, rescales

#: What one count of each channel is worth.
Units = tuple[float, ...]


@dataclass(frozen=True, eq=False)
class WindowSpec(TypedSpec):
    section = Section.WINDOW

    size: int
    step: int
    channels: int
    sensor_arrays: int = 0
    counts_per_unit: Array | None = None
    unit_per_count: Array | None = None
    sensor_rescales: Array | None = None

    def layout(self) -> Iterator[Field]:
        if self.in_integers:
            yield Field("counts_per_unit", "<f4", (self.channels,))
        if self.sensor_arrays > 0:
            yield Field("unit_per_count", "<f4", (self.channels,))
        if self.sensor_arrays > 1:
            yield Field("sensor_rescales", "<i4", (self.channels, 3))

    def taking_counts(self, sensor: Units) -> "WindowSpec":
        """The same window, for a sensor whose counts are worth these."""
        given = replace(self, sensor_arrays=1, unit_per_count=np.array(sensor))
        if self.counts_per_unit is None:
            return given
        gains = np.multiply(sensor, self.counts_per_unit, dtype=np.float64)
        if np.allclose(gains, 1, rtol=1e-6, atol=0):
            return given
        return replace(given, sensor_arrays=2, sensor_rescales=rescales(0, gains))


class WindowState(OpaqueState):
    """The part-filled window, which only the engine reads."""

    section = Section.WINDOW_STATE


@dataclass(frozen=True, eq=False)
class FilterSpec(Spec):
    section = Section.FILTER

    coefficients: Array

    def layout(self) -> Iterator[Field]:
        yield Field("coefficients", "<f8", REST)


@dataclass(frozen=True, eq=False)
class FeaturesSpec(Spec):
    section = Section.FEATURES
    SCALE, OFFSET, FLAT_FLOOR = FEATURES_SCALE, FEATURES_OFFSET, FEATURES_FLAT_FLOOR

    features: int
    registers: int
    slots: int
    step_count: int
    fft_bits: int
    flags: int
    twiddles: Array
    steps: Array
    scale: Array | None = None
    offset: Array | None = None
    flat_floor: Array | None = None

    def layout(self) -> Iterator[Field]:
        yield Field("twiddles", "<c16", (2 ** min(self.fft_bits, 32) // 2,))
        yield Field("steps", "<u2", (self.step_count, 5))
        if self.flags & self.SCALE:
            yield Field("scale", "<f4", (self.features,))
        if self.flags & self.OFFSET:
            yield Field("offset", "<f4", (self.features,))
        if self.flags & self.FLAT_FLOOR:
            yield Field("flat_floor", "<u4", ())
