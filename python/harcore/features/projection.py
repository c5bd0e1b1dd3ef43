"""Finds the directions that tell classes apart."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.blas import one_thread
from harcore.data.arrays import Floats
from harcore.features.affine import Affine, Reals, fit_min_max

DEFAULT_COMPONENTS = 24

_LEAST_SHRINKAGE = 0.05
_MOST_DEVIATIONS = 8.0
_WITHIN_SHARE_OF_NOISE = 0.95
_VALUES_PER_CHUNK = 1 << 22


@one_thread()
def fit_projection(
    rows: Floats, y: NDArray[Any], components: int, *, impute: bool, bounded: bool = False
) -> Affine:
    """Standardises, and keeps the directions with the most variance for their within-class
    variance, scaled so that the latter is about one.

    Beyond the few that separate the classes, these are the ones along which the classes vary most,
    which is where one wearer or a new activity stands out. `bounded` also limits each feature.
    """
    ranged = fit_min_max(rows, impute=impute)
    codes = np.unique(y, return_inverse=True)[1]
    counts = np.bincount(codes)
    means, within = _class_moments(ranged, rows, codes, counts)
    mean = counts @ means / len(rows)
    total = within + (means - mean).T * (counts / len(rows)) @ (means - mean)
    deviation = np.sqrt(total.diagonal())
    # Min-max leaves a column that varies only by rounding as it is, far below a range of one.
    varying = np.flatnonzero(deviation > 1e-5)
    if len(varying) == 0:
        return ranged
    standard = 1 / deviation[varying]
    total, within = (
        m[np.ix_(varying, varying)] * np.outer(standard, standard) for m in (total, within)
    )

    # With few rows for its features, the within-class covariance deserves little trust.
    shrinkage = max(_LEAST_SHRINKAGE, len(varying) / (len(varying) + len(rows)))
    level = max(within.diagonal().mean(), 1e-3)
    directions = _leading(
        total, (1 - shrinkage) * within + shrinkage * level * np.eye(len(varying)), components
    )
    scaled = ranged.then_select(varying).then_scale(mean[varying], standard)
    projecting = replace(scaled, matrix=directions, bias=np.zeros(directions.shape[1]))
    if not bounded:
        return projecting
    # A feature that was only noise in training, such as a still axis's, must not drown the rest
    # later. One that told classes apart gets twice the reach, as a new activity may lie far out.
    reach = np.where(within.diagonal() < _WITHIN_SHARE_OF_NOISE, 2.0, 1.0)
    scale, matrix = scaled.scale / reach, directions * reach[:, None]
    return replace(projecting, scale=scale, matrix=matrix, bound=_MOST_DEVIATIONS)


def _class_moments(
    ranged: Affine, rows: Floats, codes: NDArray[np.intp], counts: NDArray[np.intp]
) -> tuple[Reals, Reals]:
    """Each class's mean and the within-class covariance, in memory that the rows do not set."""
    from scipy.sparse import csr_array

    width = rows.shape[1]
    sums, products = np.zeros((len(counts), width)), np.zeros((width, width))
    stride = _VALUES_PER_CHUNK // width + 1
    for first in range(0, len(rows), stride):
        part, own = ranged.apply(rows[first : first + stride]), codes[first : first + stride]
        shape = (len(counts), len(part))
        sums += csr_array((np.ones(len(part)), (own, np.arange(len(part)))), shape) @ part
        products += part.T @ part
    means = sums / counts[:, None]
    within = (products - sums.T @ means) / len(rows)
    np.fill_diagonal(within, within.diagonal().clip(min=0))
    return means, within


def _leading(total: Reals, within: Reals, components: int) -> Reals:
    from scipy.linalg import eigh

    count = len(total)
    found = eigh(total, within, subset_by_index=[max(count - components, 0), count - 1])[1][:, ::-1]
    # An eigenvector's sign is arbitrary, and LAPACK builds differ in it.
    directions: Reals = found * np.sign(found[np.abs(found).argmax(axis=0), range(found.shape[1])])
    return directions
