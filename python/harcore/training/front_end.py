"""Puts a front end before a converted classifier, in integers if the classifier is."""

from dataclasses import replace
from typing import Any

import numpy as np

from harcore._core import INNER_LIMIT
from harcore.data.arrays import Floats
from harcore.features.affine import UNBOUNDED, Affine, Reals
from harcore.features.counts import choose_units, require_in_range
from harcore.features.front_end import FrontEnd
from harcore.pipeline.extraction import Stack, extract, extractor_for
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.affine import AffineSpec, FixedAffineSpec
from harcore.pipeline.stages.decision import StillnessSpec
from harcore.pipeline.stages.spec import rescales


def peaks_of(windows: Stack) -> Floats:
    """Each window's largest magnitude in each channel."""
    _, size, count = windows.shape
    channels = tuple(map(str, range(count)))
    extremes = tuple(f"{which}({name})" for which in ("min", "max") for name in channels)
    ranging = FrontEnd("standard", size, size, channels, select=extremes)
    found = extract(extractor_for(ranging.spec()), windows, 1)
    peaks: Floats = np.abs(found).reshape(-1, 2, count).max(axis=1)
    return peaks


def in_counts(front: FrontEnd, peaks: Floats | None) -> FrontEnd:
    """The same in integers, unless it has filters or nothing tells how large its samples are."""
    if front.filtered or (peaks is None and front.sensor_units is None):
        return front
    peaks = np.zeros((1, len(front.channels))) if peaks is None else peaks
    if front.sensor_units is not None:
        require_in_range(peaks.max(axis=0), front.sensor_units, front.channels)
    return replace(front, own_units=choose_units(peaks, front.sensor_units, front.groups))


def prepend_front_end(front: FrontEnd, spec: ModelSpec, rows: Floats | None) -> ModelSpec:
    """Only the features that later stages use are computed. Integers need typical rows."""
    stage = spec.get(AffineSpec)
    if stage is None:
        return spec.with_(*front.spec())
    affine, stillness = Affine.of(stage), spec.get(StillnessSpec)
    used = np.union1d(affine.columns, stillness.columns) if stillness else affine.columns
    spec = spec.with_(*front.spec(used.tolist()))
    if front.own_units is None:
        return spec
    assert rows is not None
    arrays = _fixed_arrays(affine, front.feature_units[affine.columns], rows)
    shape = stage.inputs, stage.selected, stage.outputs, stage.limit
    flags = stage.flags & stage.MATRIX
    fixed = FixedAffineSpec(stage.number_type, *shape, flags, stage.columns, **arrays)
    return spec.without(AffineSpec).with_(fixed)


def _fixed_arrays(affine: Affine, units: Reals, rows: Floats) -> dict[str, Any]:
    """The stage for integer features, a step of which is worth `units`."""
    if affine.matrix is None or affine.bias is None:
        return {"scaling": rescales(affine.centre / units, affine.scale * units)}

    if affine.bound < UNBOUNDED:
        centre, reach = affine.centre / units, affine.bound / np.abs(affine.scale * units)
    else:
        steps = rows[:, affine.columns] / units
        lowest, low, high, highest = np.quantile(steps, [0, 0.005, 0.995, 1], axis=0)
        # Four times the usual range, for wearers unlike those met so far.
        centre, reach = (low + high) / 2, 2 * np.where(high > low, high - low, highest - lowest)
    centre, gain = np.rint(centre), INNER_LIMIT / np.maximum(reach, 1)
    weights = (units * affine.scale / gain)[:, None] * affine.matrix
    bias = ((centre * units - affine.centre) * affine.scale) @ affine.matrix + affine.bias
    # Each weight fits 16 bits and, however they round, each sum 32.
    budget = (2**31 - 1) // INNER_LIMIT - len(weights)
    sizes = np.abs(weights)
    quantum = np.maximum(sizes.max(axis=0) / 32767, sizes.sum(axis=0) / budget).clip(min=1e-9)
    return {
        "scaling": rescales(centre, gain),
        "finishing": rescales(-bias / quantum, quantum),
        "matrix": np.rint(weights / quantum).T,
    }
