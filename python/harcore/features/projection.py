"""Finds the directions that tell classes apart."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.blas import one_thread
from harcore.data.arrays import Floats
from harcore.features.affine import Affine, Reals, fit_min_max

DEFAULT_COMPONENTS = 24

_Numbers = NDArray[np.intp]

_LEAST_SHRINKAGE = 0.05
_MOST_DEVIATIONS = 8.0
_ROWS_FOR_TYPICAL = 200
_WITHIN_SHARE_OF_NOISE = 0.95
#: Beyond this many features, the time and memory of their covariance are avoided.
_WIDE = 1500
_KRYLOV_STEPS, _SPARE_DIRECTIONS = 16, 8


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
    # About a typical row, products lose next to nothing in float32.
    typical = ranged.apply(rows[:: len(rows) // _ROWS_FOR_TYPICAL + 1]).mean(axis=0)
    centred = ranged.then_scale(typical, 1.0)
    codes = np.unique(y, return_inverse=True)[1]
    counts = np.bincount(codes)
    krylov_size = _KRYLOV_STEPS * (components + len(counts) + _SPARE_DIRECTIONS)
    is_wide = rows.shape[1] > max(_WIDE, 2 * krylov_size)
    scatter = (_ScatterOfRows if is_wide else _ScatterMatrix)(centred, rows, codes, counts)
    mean = counts @ scatter.means / len(rows)
    offsets, shares = scatter.means - mean, counts / len(rows)
    deviation = np.sqrt(scatter.variances + shares @ offsets**2)
    # Min-max leaves a column that varies only by rounding as it is, far below a range of one.
    varying = np.flatnonzero(deviation > 1e-5)
    if len(varying) == 0:
        return ranged
    standard = 1 / deviation[varying]
    variances = scatter.variances[varying] * standard**2
    between = offsets[:, varying] * standard * np.sqrt(shares)[:, None]

    # With few rows for its features, the within-class covariance deserves little trust.
    shrinkage = max(_LEAST_SHRINKAGE, len(varying) / (len(varying) + len(rows)))
    ridge = shrinkage * max(variances.mean(), 1e-3)

    def leading(within: Reals, between: Reals) -> Reals:
        shrunk = (1 - shrinkage) * within + ridge * np.eye(len(within))
        return _leading(within + between.T @ between, shrunk, components)

    if isinstance(scatter, _ScatterMatrix):
        within = scatter.within[np.ix_(varying, varying)] * np.outer(standard, standard)
        found = leading(within, between)
    else:
        random = np.random.default_rng(0).normal(
            size=(components + _SPARE_DIRECTIONS, len(varying))
        )
        basis, within = _krylov(scatter.product(varying, standard), np.vstack([between, random]))
        found = basis.T @ leading(within, between @ basis.T)
    # An eigenvector's sign is arbitrary, and LAPACK builds differ in it.
    directions = found * np.sign(found[np.abs(found).argmax(axis=0), range(found.shape[1])])
    scaled = centred.then_select(varying).then_scale(mean[varying], standard)
    projecting = replace(scaled, matrix=directions, bias=np.zeros(directions.shape[1]))
    if not bounded:
        return projecting
    # A feature that was only noise in training, such as a still axis's, must not drown the rest
    # later. One that told classes apart gets twice the reach, as a new activity may lie far out.
    reach = np.where(variances < _WITHIN_SHARE_OF_NOISE, 2.0, 1.0)
    scale, matrix = scaled.scale / reach, directions * reach[:, None]
    return replace(projecting, scale=scale, matrix=matrix, bound=_MOST_DEVIATIONS)


class _ScatterMatrix:
    """Each class's means and the within-class covariance, in memory that the rows do not set."""

    def __init__(self, ranged: Affine, rows: Floats, codes: _Numbers, counts: _Numbers) -> None:
        width = rows.shape[1]
        sums, products = np.zeros((len(counts), width)), np.zeros((width, width))
        for chunk, part in ranged.chunks(rows, np.float32):
            sums += class_sums(part, codes[chunk], len(counts))
            products += part.T @ part
        self.means = sums / counts[:, None]
        self.within = (products - sums.T @ self.means) / len(rows)
        self.variances = self.within.diagonal().clip(min=0)
        np.fill_diagonal(self.within, self.variances)


class _ScatterOfRows:
    """The same, with the covariance held as each row's offset from its class's means."""

    def __init__(self, ranged: Affine, rows: Floats, codes: _Numbers, counts: _Numbers) -> None:
        sums = np.zeros((len(counts), rows.shape[1]))
        for chunk, part in ranged.chunks(rows):
            sums += class_sums(part, codes[chunk], len(counts))
        self.means, self.variances = sums / counts[:, None], np.zeros(rows.shape[1])
        self._offsets: Floats = np.empty(rows.shape, np.float32)
        for chunk, part in ranged.chunks(rows):
            part -= self.means[codes[chunk]]
            self.variances += np.einsum("ij,ij->j", part, part) / len(rows)
            self._offsets[chunk] = part

    def product(self, columns: _Numbers, scales: Reals) -> Callable[[Reals], Reals]:
        """Multiplies rows by the covariance of these columns, once they are scaled."""

        def multiply(block: Reals) -> Reals:
            whole = np.zeros((len(block), self._offsets.shape[1]), np.float32)
            whole[:, columns] = block * scales
            products = (self._offsets @ whole.T).T @ self._offsets
            return np.asarray(products[:, columns] * (scales / len(self._offsets)))

        return multiply


def class_sums(rows: Floats, codes: _Numbers, classes: int) -> Floats:
    from scipy.sparse import csc_array

    entries = np.ones(len(rows), rows.dtype), codes, np.arange(len(rows) + 1)
    return np.asarray(csc_array(entries, (classes, len(rows))) @ rows)


def _krylov(multiply: Callable[[Reals], Reals], start: Reals) -> tuple[Reals, Reals]:
    """Block Lanczos: orthonormal rows that span `start` and its repeated products with a symmetric
    matrix, and that matrix in their terms.

    From the classes' means and a few random rows, these soon hold both the directions that separate
    the classes and those that vary most.
    """
    basis = np.empty((_KRYLOV_STEPS * len(start), start.shape[1]))
    matrix = np.zeros((len(basis), len(basis)))
    block, end = _orthonormal(start), 0
    for _ in range(_KRYLOV_STEPS):
        first, end = end, end + len(block)
        basis[first:end] = block
        product, known = multiply(block), basis[:end]
        matrix[first:end, :end] = overlap = product @ known.T
        block = _orthonormal(product - overlap @ known)
        # Scaling up what little was left also scaled up its rounding, so a second pass removes it.
        block = _orthonormal(block - (block @ known.T) @ known)
    lower = np.tril(matrix[:end, :end])
    return basis[:end], lower + np.tril(lower, -1).T


def _orthonormal(rows: Reals) -> Reals:
    """Without the directions in which they have only rounding, so there may be fewer or none."""
    squares, turns = np.linalg.eigh(rows @ rows.T)
    kept = squares > 1e-12 * squares.max(initial=1)
    return np.asarray((turns[:, kept] / np.sqrt(squares[kept])).T @ rows)


def _leading(total: Reals, within: Reals, components: int) -> Reals:
    from scipy.linalg import eigh

    wanted = [max(len(total) - components, 0), len(total) - 1]
    return np.asarray(eigh(total, within, subset_by_index=wanted)[1][:, ::-1])
