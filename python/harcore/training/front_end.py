"""Puts a front end before a converted classifier, in integers if the classifier is."""

from dataclasses import replace

import numpy as np

from harcore._core import Section
from harcore.data.arrays import Floats
from harcore.features.affine import UNBOUNDED, Affine, Reals
from harcore.features.counts import choose_units
from harcore.features.extraction import Stack, extract, extractor_for
from harcore.features.front_end import FrontEnd
from harcore.pipeline.encoding import Sections, padded_rows, rescales
from harcore.pipeline.sections import MATRIX, Precision, affine_header, read_affine

#: As the core's FixedAffine::kInnerLimit.
_INNER_LIMIT = 8191


def in_counts(front: FrontEnd, windows: Stack | None) -> FrontEnd:
    """The same in integers, unless it has filters or nothing tells how large its samples are."""
    channels = len(front.channels)
    if front.filtered or (windows is None and front.sensor_units is None):
        return front
    peaks: Floats = np.zeros((1, channels))
    if windows is not None:
        extremes = tuple(f"{which}({name})" for which in ("min", "max") for name in front.channels)
        ranging = FrontEnd("standard", front.size, front.step, front.channels, select=extremes)
        found = extract(extractor_for(ranging.sections()), windows, 1)
        peaks = np.abs(found).reshape(-1, 2, channels).max(axis=1)
    return replace(front, own_units=choose_units(peaks, front.sensor_units))


def behind(front: FrontEnd, sections: Sections, rows: Floats | None) -> Sections:
    """Only the features that the affine stage selects are computed. Integers need typical rows."""
    if Section.AFFINE not in sections:
        return sections | front.sections()
    affine, precision, limit = read_affine(sections[Section.AFFINE])
    joined = sections | front.sections(affine.columns.tolist())
    if front.own_units is not None:
        assert rows is not None
        del joined[Section.AFFINE]
        units = front.feature_units[affine.columns]
        joined[Section.FIXED_AFFINE] = _fixed_affine(affine, precision, limit, units, rows)
    return joined


def _fixed_affine(
    affine: Affine, precision: Precision, limit: int, units: Reals, rows: Floats
) -> bytes:
    if affine.matrix is None or affine.bias is None:
        scaling = rescales(affine.centre / units, affine.scale * units)
        return affine_header(affine, precision, limit, 0) + scaling

    if affine.bound < UNBOUNDED:
        centre, reach = affine.centre / units, affine.bound / np.abs(affine.scale * units)
    else:
        steps = rows[:, affine.columns] / units
        lowest, low, high, highest = np.quantile(steps, [0, 0.005, 0.995, 1], axis=0)
        # Four times the usual range, for wearers unlike those met so far.
        centre, reach = (low + high) / 2, 2 * np.where(high > low, high - low, highest - lowest)
    centre, gain = np.rint(centre), _INNER_LIMIT / np.maximum(reach, 1)
    weights = (units * affine.scale / gain)[:, None] * affine.matrix
    bias = ((centre * units - affine.centre) * affine.scale) @ affine.matrix + affine.bias
    # Each weight fits 16 bits and, however they round, each sum 32.
    budget = (2**31 - 1) // _INNER_LIMIT - len(weights)
    sizes = np.abs(weights)
    quantum = np.maximum(sizes.max(axis=0) / 32767, sizes.sum(axis=0) / budget).clip(min=1e-9)
    return b"".join(
        [
            affine_header(affine, precision, limit, MATRIX),
            rescales(centre, gain),
            rescales(-bias / quantum, quantum),
            padded_rows(np.rint(weights / quantum).T, "<i2"),
        ]
    )
