"""Everything between samples and features, and the sections that describe it to the core."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.arguments import one_of, whole_number
from harcore._core import Section
from harcore.data.channels import Layout
from harcore.features.counts import Units, shifts_to_common_unit, window_section
from harcore.features.filters import filter_section
from harcore.features.measures import Node, Op
from harcore.features.planning import integer_unit, plan
from harcore.features.sets import FEATURE_SETS, FeatureSet, Source
from harcore.pipeline.encoding import Sections, array, words

DEFAULT_SET = "standard"

_SHORTEST_FFT = 16
_ORDER = "Samples come before channels in the shape."
_UCI_UNITS = ("g",) * 3 + ("rad/s",) * 3


def feature_set(name: object) -> FeatureSet:
    return FEATURE_SETS[one_of("feature set", name, FEATURE_SETS)]


def require_channel_count(count: int) -> None:
    if not 0 < count <= _core.MAX_CHANNELS:
        raise ValueError(
            f"There must be 1 to {_core.MAX_CHANNELS:,} channels, not {count:,}. {_ORDER}"
        )


@dataclass(frozen=True)
class FrontEnd:
    """Checked on creation. Its options are those of `Features`.

    Attributes:
        own_units: If given, it works in integer counts of these.
        sensor_units: What one of the sensor's counts is worth, if that is known.
    """

    name: str
    size: int
    step: int
    channels: tuple[str, ...]
    rate: float | None = None
    units: tuple[str | None, ...] | None = None
    select: tuple[str | int, ...] | None = None
    scale: str | None = None
    own_units: Units | None = None
    sensor_units: Units | None = None

    def __post_init__(self) -> None:
        chosen, count = feature_set(self.name), len(self.channels)
        longest = _core.MAX_WINDOW if self.own_units is None else _core.MAX_INTEGER_WINDOW
        whole_number("The window size", self.size, 1, longest)
        require_channel_count(count)
        if chosen.filtered and count != len(_UCI_UNITS):
            raise ValueError(
                "The uci features need six channels, an accelerometer's x, y, z and then a "
                f"gyroscope's, not {count:,}. Pick them with Recordings.select(channels=...)."
            )
        if chosen.needs_sensors and count % 3:
            raise ValueError(
                f"The {self.name} features describe three-axis sensors, so they need a multiple "
                f'of 3 channels in x, y, z order, not {count:,}; "standard" takes any. {_ORDER}'
            )
        if self.scale is not None:
            one_of("scale", self.scale, ["published"])
            if not chosen.filtered or self.size != 128 or abs(self._rate - 50) > 0.5:
                raise ValueError('scale="published" is for "uci", with windows of 128 at 50 Hz.')

    @property
    def filtered(self) -> bool:
        return feature_set(self.name).filtered

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self._columns.values())

    @property
    def feature_units(self) -> NDArray[np.float64]:
        """What one step of each integer feature is worth, as the model stores it."""
        [units] = self._scaling([node for _, node in self._columns.values()])
        return np.asarray(units, np.float32).astype(np.float64)

    @property
    def layout(self) -> Layout:
        """Its rate is zero if it is not known."""
        assumed = _UCI_UNITS if self.filtered else (None,) * len(self.channels)
        return Layout(self.channels, self.units or assumed, self._rate)

    def sections(self, used: Sequence[int] | None = None) -> Sections:
        """Features that are not `used` keep their columns, but are not computed."""
        return dict(_sections(self, None if used is None else tuple(used)))

    @property
    def _rate(self) -> float:
        return self.rate or feature_set(self.name).rate or 0.0

    @property
    def _fft_bits(self) -> int:
        return (max(self.size, _SHORTEST_FFT) - 1).bit_length() if self.filtered else 0

    @cached_property
    def _columns(self) -> dict[int, tuple[str, Node]]:
        """By their numbers in the whole set."""
        own = self.own_units
        shifts = [0] * len(self.channels) if own is None else shifts_to_common_unit(own)
        source = Source(self.channels, shifts, 2**self._fft_bits // 2)
        whole = dict(enumerate(feature_set(self.name).columns(source)))
        if self.select is not None:
            numbers: dict[Any, int] = {name: number for number, (name, _) in whole.items()}
            numbers |= {number: number for number in whole}
            unknown = [wanted for wanted in self.select if wanted not in numbers]
            if unknown:
                raise ValueError(
                    f"select has {unknown[0]!r}, which is not one of the {len(whole)} {self.name} "
                    f"features. They have names such as {whole[0][0]!r}: see get_feature_names_out."
                )
            whole = {numbers[wanted]: whole[numbers[wanted]] for wanted in self.select}
            if not 0 < len(whole) == len(self.select):
                raise ValueError("select must list at least one feature, and each only once.")
        whole_number("The number of features", len(whole), 1, _core.MAX_FEATURES)
        return whole

    def _program(self, used: Sequence[int] | None) -> bytes:
        nodes = [node for _, node in self._columns.values()]
        if self.name == "basic" and self.select is None and self.own_units is None:
            # The core has one pass for all of these, which is quicker than steps for a few.
            return words(len(nodes), len(nodes), 0, 0, 0, 0)
        planned = plan({i: nodes[i] for i in used or range(len(nodes))}, len(nodes))
        scaling = self._scaling(nodes)
        counts = len(nodes), planned.registers, planned.slots, len(planned.steps)
        turns = np.arange(2**self._fft_bits // 2) / 2**self._fft_bits
        return b"".join(
            [
                words(*counts, self._fft_bits, 2 ** len(scaling) - 1),
                array(np.exp(-2j * np.pi * turns), "<c16"),
                array(planned.steps, "<u2"),
                *map(array, scaling),
            ]
        )

    def _scaling(self, nodes: list[Node]) -> list[Any]:
        """Nothing, or each feature's scale, or that and its offset."""
        if self.scale is not None:
            with resources.files(__package__).joinpath("uci_scale.txt").open() as file:
                return list(np.loadtxt(file)[list(self._columns)].T)
        scale = [1000 / self._rate if node.op is Op.PEAK_INTERVAL else 1 for node in nodes]
        if self.own_units is not None:
            return [np.multiply(scale, [integer_unit(node, self.own_units) for node in nodes])]
        return [] if set(scale) == {1} else [scale]

    def _filter(self) -> bytes:
        _, gains = Layout(self.channels, _UCI_UNITS, self._rate).conversion_from(self.layout)
        return filter_section(self._rate, gains)


@lru_cache(maxsize=32)
def _sections(front: FrontEnd, used: tuple[int, ...] | None) -> Sections:
    shape = front.size, front.step, len(front.channels)
    sections = {
        Section.WINDOW: window_section(*shape, front.own_units, front.sensor_units),
        Section.FEATURES: front._program(used),
    }
    return sections | ({Section.FILTER: front._filter()} if front.filtered else {})
