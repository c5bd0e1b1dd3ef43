"""The stage before the window, which undoes a device's being worn another way round."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from harcore._core import Section
from harcore.pipeline.stages.spec import Array, Field, Spec


@dataclass(frozen=True, eq=False)
class PlacementSpec(Spec):
    section = Section.PLACEMENT

    channels: int
    devices: int
    enough_windows: int
    #: For each channel: its device, and a bit for each axis whose sign it takes.
    rules: Array

    def layout(self) -> Iterator[Field]:
        yield Field("rules", "<u2", (self.channels, 2))

    def channel_signs(self, placement: Sequence[int]) -> Array:
        device, axes = self.rules.T
        takes = axes[:, None] >> np.arange(3) & 1
        signs = np.reshape(placement, (-1, 3))[device] ** takes
        return np.asarray(signs.prod(axis=1), np.float32)


@dataclass(frozen=True, eq=False)
class PlacementState(Spec):
    section, is_state = Section.PLACEMENT_STATE, True

    placement: PlacementSpec
    #: For each device, a bit for each axis that is reversed.
    reversed: Array

    def layout(self) -> Iterator[Field]:
        yield Field("reversed", "u1", (self.placement.devices,))
