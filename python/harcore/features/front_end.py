"""Everything between samples and features, and the specs that describe it to the core."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from importlib import resources
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.arguments import one_of, whole_number
from harcore._core import SHORTEST_FFT, NumberType, Op
from harcore.data.channels import Layout, numbered_channels
from harcore.features.counts import shifts_to_common_unit
from harcore.features.filters import filter_spec
from harcore.features.grouping import Group, sensor_groups
from harcore.features.planning import Plan, integer_unit, plan
from harcore.features.sets import FEATURE_SETS, FeatureSet, Source
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.front_end import FeaturesSpec, FilterSpec, Units, WindowSpec
from harcore.pipeline.stages.sums import Measure, SumsSpec

DEFAULT_SET = "standard"

#: The deviation up to which a signal is flat. Rounding three axes and then their magnitude gives
#: up to 1.3 x 2^-24 of its level in float32, and half a count in integers, which is 128 steps.
_FLOAT_FLOOR, _INTEGER_FLOOR = 2, 140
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
        grouped_as: If given, the channels are grouped into sensors as those of these names are.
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
    grouped_as: tuple[str, ...] | None = None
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

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return sensor_groups(self.grouped_as or self.channels)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(name for name, _ in self._columns.values())

    @property
    def feature_units(self) -> NDArray[np.float64]:
        """What one step of each integer feature is worth, as the model stores it."""
        units, _ = self._scaling([node for _, node in self._columns.values()])
        return np.asarray(units, np.float32).astype(np.float64)

    @property
    def layout(self) -> Layout:
        """Its rate is zero if it is not known."""
        assumed = _UCI_UNITS if self.filtered else (None,) * len(self.channels)
        return Layout(self.channels, self.units or assumed, self._rate)

    def spec(self, used: Sequence[int] | None = None) -> ModelSpec:
        """Features that are not `used` keep their columns, but are not computed."""
        return _spec(self, None if used is None else tuple(used))

    @property
    def _rate(self) -> float:
        return self.rate or feature_set(self.name).rate or 0.0

    @property
    def _fft_bits(self) -> int:
        return (max(self.size, SHORTEST_FFT) - 1).bit_length() if self.filtered else 0

    @cached_property
    def _columns(self) -> dict[int, tuple[str, Any]]:
        """By their numbers in the whole set. They are all `Node`s, or all `Measure`s."""
        own = self.own_units
        shifts = (
            [0] * len(self.channels) if own is None else shifts_to_common_unit(own, self.groups)
        )
        source = Source(self.channels, self.groups, shifts, 2**self._fft_bits // 2)
        whole: dict[int, tuple[str, Any]] = dict(enumerate(feature_set(self.name).columns(source)))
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

    def _window(self) -> WindowSpec:
        shape = self.size, self.step, len(self.channels)
        window = WindowSpec(NumberType.FLOAT32, *shape)
        if self.own_units is not None:
            window = WindowSpec(NumberType.INT16, *shape, 0, np.reciprocal(self.own_units))
        return window if self.sensor_units is None else window.taking_counts(self.sensor_units)

    def _program(self, used: Sequence[int] | None) -> FeaturesSpec | SumsSpec:
        nodes = [node for _, node in self._columns.values()]
        # In the set's own order, a sensor's features come together.
        columns = sorted(used or range(len(nodes)), key=list(self._columns).__getitem__)
        wanted = {column: nodes[column] for column in columns}
        floor = _FLOAT_FLOOR if self.own_units is None else _INTEGER_FLOOR
        scale, offset = self._scaling(nodes)
        in_threes = self.groups == sensor_groups(numbered_channels(len(self.channels)))
        if self.name == "basic" and in_threes and self.select is None and self.own_units is None:
            # With no steps the core makes one pass for all of these, which is quicker.
            planned = Plan([], len(nodes), 0)
        elif isinstance(nodes[0], Measure):
            return SumsSpec.of(wanted, len(nodes), floor, scale)
        else:
            planned = plan(wanted, len(nodes))
        turns = np.arange(2**self._fft_bits // 2) / 2**self._fft_bits
        flags = FeaturesSpec.SCALE * (scale is not None) | FeaturesSpec.OFFSET * (
            offset is not None
        )
        return FeaturesSpec(
            len(nodes),
            planned.registers,
            planned.slots,
            len(planned.steps),
            self._fft_bits,
            # The filters work in float64, where so small a deviation is still the signal's own.
            flags | FeaturesSpec.FLAT_FLOOR * (not self.filtered),
            np.exp(-2j * np.pi * turns),
            np.array(planned.steps),
            scale,
            offset,
            np.array(floor),
        )

    def _scaling(self, nodes: list[Any]) -> tuple[Any, Any]:
        """Each feature's scale and its offset. Either may be None."""
        if self.scale is not None:
            with resources.files(__package__).joinpath("uci_scale.txt").open() as file:
                return tuple(np.loadtxt(file)[list(self._columns)].T)
        if isinstance(nodes[0], Measure):
            own = self.own_units
            return own and [measure.integer_unit(own) for measure in nodes], None
        scale = [1000 / self._rate if node.op is Op.PEAK_INTERVAL else 1 for node in nodes]
        if self.own_units is not None:
            return np.multiply(scale, [integer_unit(node, self.own_units) for node in nodes]), None
        return None if set(scale) == {1} else scale, None

    def _filter(self) -> FilterSpec:
        _, gains = Layout(self.channels, _UCI_UNITS, self._rate).conversion_from(self.layout)
        return filter_spec(self._rate, gains)


@lru_cache(maxsize=32)
def _spec(front: FrontEnd, used: tuple[int, ...] | None) -> ModelSpec:
    filters = front._filter() if front.filtered else None
    return ModelSpec(front._window(), filters, front._program(used))
