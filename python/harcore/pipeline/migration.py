"""Brings a model of format version 1 up to date. Nothing else knows that version.

It computed `standard` and `basic` by steps. Those become sums, with every feature in the same
column and unit, so the later stages and all state stay as they are. A kNN is given the identity
that its devices put in their saved states: the checksum of its export in that version.
"""

from typing import Any

from harcore._core import OPERATIONS, Op
from harcore.pipeline.image import checksum_of, pack
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.front_end import FeaturesSpec, FilterSpec, WindowState
from harcore.pipeline.stages.guarded import IdentitySpec
from harcore.pipeline.stages.knn import KnnSpec
from harcore.pipeline.stages.sums import Measure, Signal, SumsSpec

#: Operations that only version 1 had.
_ROOT, _HALVE, _ROUGHNESS = 3, 7, 15
_OF_A_SIGNAL = {Op.CENTRE: "centre", Op.DEVIATION: "std", Op.MINIMUM: "min", Op.MAXIMUM: "max"}
#: By how many of the two signals are slopes.
_OF_A_PAIR = {(0, 0): "corr", (1, 1): "slope_corr", (0, 1): "lead"}


def upgraded(spec: ModelSpec) -> ModelSpec:
    """Raises LookupError, TypeError or ValueError for steps that no release wrote."""
    if KnnSpec in spec:
        export = pack(spec.without(WindowState).sections, version=1)
        spec = spec.with_(IdentitySpec(checksum_of(export)))
    old = spec.get(FeaturesSpec)
    if old is None or FilterSpec in spec:
        return spec
    in_every_precision = {op for op, operation in OPERATIONS.items() if operation.unit_factor}
    if in_every_precision.issuperset(old.steps[:, 0].tolist()):
        return spec
    found = _measures_in(old.steps.tolist())
    wanted = {column: found[column] for column in sorted(found) if column < old.features}
    return spec.without(FeaturesSpec).with_(SumsSpec.of(wanted, old.features, 0, old.scale))


def _measures_in(steps: list[list[int]]) -> dict[int, Any]:
    """Follows the steps, and gives what each register ends up holding."""
    # A series is its signal, whether it was differenced, and how often it was halved.
    series: dict[int, tuple[Signal, int, int]] = {}
    held: dict[int, Any] = {}
    for op, out, a, b, c in steps:
        if op == Op.CHANNEL:
            series[out] = Signal((a,)), 0, 0
        elif op == Op.SHRINK:
            channels, (shift,) = series[a][0]
            series[out] = Signal(channels, (shift + b,)), 0, 0
        elif op == Op.MAGNITUDE:
            series[out] = _joined([series[axis][0] for axis in (a, b, c)]), 0, 0
        elif op in (Op.STANDARDISE, Op.DIFFERENCE, _HALVE):
            signal, slope, halvings = series[a]
            series[out] = signal, slope + (op == Op.DIFFERENCE), halvings + (op == _HALVE)
        elif op in _OF_A_SIGNAL:
            held[out] = Measure(_OF_A_SIGNAL[Op(op)], (series[a][0],))
        elif op == Op.THIRD_MOMENT:
            held[out] = Measure("slope_skew" if series[a][1] else "skew", (series[a][0],))
        elif op == _ROUGHNESS:
            held[out] = Measure(f"octave{series[a][2]}", (series[a][0],))
        elif op == _ROOT:
            held[out] = held[a]._replace(name="root_std") if held[a].name == "std" else held[a]
        elif op == Op.CORRELATION:
            name = _OF_A_PAIR[series[a][1], series[b][1]]
            held[out] = Measure(name, (series[a][0], series[b][0]))
        elif op == Op.ADD and held[a].name == "centre":
            held[out] = held[a]._replace(name="mean")
        elif op == Op.ADD:
            held[out] = Measure("total", (_joined([held[x].signals[0] for x in (a, b, c)]),))
        elif op not in (Op.CONSTANT, Op.GATHER):
            raise LookupError(op)
    return held


def _joined(axes: list[Signal]) -> Signal:
    channels, shifts = zip(*((*axis.channels, *axis.shifts) for axis in axes), strict=True)
    return Signal(channels, shifts)
