"""Restates a tree's thresholds so that comparing float32 inputs gives the very same answers."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.labels import rank_in_class
from harcore.features.affine import Affine, Reals

#: A pipeline's own preprocessing.
Transform = Callable[[NDArray[Any]], Any]

#: No input is above a threshold of this size.
NEVER = 1e38
#: A centre within this many units of scale costs an uncentred float32 input at most six bits.
HARMLESS_OFFSET = 64


@np.errstate(under="ignore")
def largest_float32_below(thresholds: Reals) -> NDArray[np.float32]:
    """scikit-learn compares float32 inputs with float64 thresholds."""
    nearest = thresholds.astype(np.float32)
    return np.where(nearest > thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)


def raw_thresholds(
    features: NDArray[np.intp], thresholds: Reals, affine: Affine, transform: Transform
) -> Reals:
    """For each split, the largest float32 input that goes left after `transform`.

    Features with few values often lie exactly on a threshold, where the scalers' rounding decides.
    So the boundary is found by bisection through the scalers themselves.
    """
    finite = np.abs(thresholds) < NEVER
    centre, scale = affine.centre[features], affine.scale[features]
    guess = centre + np.where(finite, thresholds, 0) / scale
    doubt = 1e-5 * (np.abs(guess) + np.abs(centre) + 1 / scale)
    left, right = _ordinal(guess - doubt), _ordinal(guess + doubt)

    while (right - left > 1).any():
        middle = (left + right) // 2
        goes_left = (
            _through(transform, affine, features, _from_ordinal(middle)).astype(np.float32)
            <= thresholds
        )
        left, right = np.where(goes_left, middle, left), np.where(goes_left, right, middle)
    return np.where(finite, _from_ordinal(left), thresholds)


def come_from_float64(thresholds: Reals) -> bool:
    """Whether some threshold has more digits than a float32 value, or the mean of two, is likely
    to have. From 2^24, float32 cannot hold even whole numbers."""
    finite = thresholds[np.abs(thresholds) < NEVER]
    spare_digits = np.modf(np.ldexp(np.frexp(finite)[0], 44))[0]
    is_large = np.abs(finite) >= 2**24
    return bool(spare_digits.any() or (finite != finite.astype(np.float32))[is_large].any())


@np.errstate(under="ignore")
def float64_thresholds(
    features: NDArray[np.intp], thresholds: Reals, affine: Affine, transform: Transform
) -> tuple[Affine, Reals]:
    """For trees that compare float64 inputs: a stage that only centres, and float32 thresholds.

    Inputs that narrow to a threshold lie on both sides of the true one. They all go left, as one
    exactly on it does, unless the likeliest is a round number that the scalers send right.
    """
    finite = np.abs(thresholds) < NEVER
    features, own = features[finite], thresholds[finite]
    raw = affine.centre[features] + own / affine.scale[features]
    low, high = np.full((2, affine.outputs), [[np.inf], [-np.inf]])
    np.minimum.at(low, features, raw)
    np.maximum.at(high, features, raw)
    is_offset = (low < high) & (np.abs(low) > HARMLESS_OFFSET * (high - low))
    is_offset |= (low == high) & (np.abs(low) >= 2**24)
    centre = np.where(is_offset, low, 0).astype(np.float32).astype(np.float64)

    # The scalers' rounding leaves each threshold a little to one side of the value that it was.
    rounding = 2e-15 * (np.abs(raw) + np.abs(affine.centre[features]))
    is_whole = np.abs(np.rint(raw) - raw) <= rounding
    rounded = np.where(is_whole, np.rint(raw), raw.astype(np.float32))
    is_round = np.abs(rounded - raw) <= rounding
    goes_right = is_round & (_through(transform, affine, features, rounded) > own)
    below = np.nextafter((rounded - centre[features]).astype(np.float32), np.float32(-np.inf))
    narrowed = thresholds.copy()
    narrowed[finite] = np.where(
        goes_right, below, (raw - centre[features] + rounding).astype(np.float32)
    )
    return replace(affine, centre=centre, scale=np.ones_like(centre)), narrowed


def rounded_to_suit(features: NDArray[np.intp], thresholds: Reals, rows: Reals) -> Reals:
    """Whole thresholds for rows that will be rounded. The rows that round to the same number as a
    threshold must all go one way, which is the way that most of these go."""
    rounded = np.floor(thresholds)
    for feature in np.unique(features):
        chosen, column = np.flatnonzero(features == feature), np.sort(rows[:, feature])
        own = thresholds[chosen]
        nearest = np.rint(own)
        below, at, above = np.searchsorted(column, [nearest - 0.5, own, nearest + 0.5], "right")
        lead = (at - below) - (above - at)
        rounded[chosen] = np.where(lead == 0, rounded[chosen], nearest - (lead < 0))
    return rounded


def _through(
    transform: Transform, affine: Affine, features: NDArray[np.intp], inputs: NDArray[Any]
) -> NDArray[Any]:
    """What `transform` makes of an input for each of these features."""
    if len(features) == 0:
        return inputs
    row, _ = rank_in_class(features)
    trials = np.zeros((row.max() + 1, affine.inputs), dtype=inputs.dtype)
    trials[:, affine.columns] = affine.centre
    trials[row, affine.columns[features]] = inputs
    return np.asarray(transform(trials))[row, features]


def _ordinal(values: Reals) -> NDArray[np.int64]:
    """Numbers the float32 values in order."""
    bits = np.clip(values, -NEVER, NEVER).astype(np.float32).view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


def _from_ordinal(ordinals: NDArray[np.int64]) -> NDArray[np.float32]:
    magnitudes = np.abs(ordinals).astype(np.int32).view(np.float32)
    return np.where(ordinals < 0, -magnitudes, magnitudes)
