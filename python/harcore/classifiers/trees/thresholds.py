"""Restates a tree's thresholds so that comparing float32 inputs gives the very same answers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.labels import rank_in_class
from harcore.features.affine import Affine, Reals

#: A pipeline's own preprocessing.
Transform = Callable[[NDArray[np.float32]], Any]

_LARGEST = 1e38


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
    finite = np.abs(thresholds) < _LARGEST
    centre, scale = affine.centre[features], affine.scale[features]
    guess = centre + np.where(finite, thresholds, 0) / scale
    doubt = 1e-5 * (np.abs(guess) + np.abs(centre) + 1 / scale)
    left, right = _ordinal(guess - doubt), _ordinal(guess + doubt)

    row, _ = rank_in_class(features)
    trials = np.zeros((row.max() + 1, affine.inputs), dtype=np.float32)
    trials[:, affine.columns] = affine.centre
    while (right - left > 1).any():
        middle = (left + right) // 2
        trials[row, affine.columns[features]] = _from_ordinal(middle)
        goes_left = np.asarray(transform(trials), dtype=np.float32)[row, features] <= thresholds
        left, right = np.where(goes_left, middle, left), np.where(goes_left, right, middle)
    return np.where(finite, _from_ordinal(left), thresholds)


def _ordinal(values: Reals) -> NDArray[np.int64]:
    """Numbers the float32 values in order."""
    bits = np.clip(values, -_LARGEST, _LARGEST).astype(np.float32).view(np.int32).astype(np.int64)
    return np.where(bits < 0, -(bits & 0x7FFFFFFF), bits)


def _from_ordinal(ordinals: NDArray[np.int64]) -> NDArray[np.float32]:
    magnitudes = np.abs(ordinals).astype(np.int32).view(np.float32)
    return np.where(ordinals < 0, -magnitudes, magnitudes)
