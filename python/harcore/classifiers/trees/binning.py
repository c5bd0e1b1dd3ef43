"""Leaves each feature few different values, so that trees have few thresholds to try."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.class_weight import compute_sample_weight

#: Few enough that int8 can tell a feature's thresholds apart.
BINS = 63


def binned(X: Any, y: Any, class_weight: Any, bins: int) -> NDArray[Any]:
    """A copy with each value moved to the nearest of its column's quantiles.

    A tree's thresholds fall halfway between values, so one between neighbouring quantiles divides
    the true values as it does these. Weighing the rows keeps some quantiles for a rare class.
    """
    columns, weights = np.array(X, order="F"), compute_sample_weight(class_weight, y)
    shares = (np.arange(bins) + 0.5) / bins * weights.sum()
    for column in columns.T:
        order = column.argsort()
        values = column[order]
        if np.count_nonzero(np.diff(values)) >= bins:
            kept = np.unique(values[np.cumsum(weights[order]).searchsorted(shares)])
            column[order] = kept[np.searchsorted((kept[:-1] + kept[1:].astype(float)) / 2, values)]
    return columns
