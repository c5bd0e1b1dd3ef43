"""Chooses the settings of an E2LSH index, and draws its hash functions."""

import math
from dataclasses import replace

import numpy as np

from harcore._base.blas import one_thread
from harcore.data.arrays import Floats
from harcore.features.affine import Reals
from harcore.pipeline.knn_settings import LSH
from harcore.pipeline.precision import FLOAT32
from harcore.pipeline.stages.knn import KnnSpec, LshSpec

_PROJECTIONS = (1, 2, 4, 6, 8, 10, 12, 16)
#: A new wearer's neighbours are taken to be as far as a stored row's would be without this share
#: of the store, its nearest, which is mostly its own wearer's rows.
_OWN_SHARE = 0.006
_QUERIES, _POOL = 200, 4000
#: Leaves 2^10 cells before an integer sum wraps round.
_LARGEST_SHIFT = 22


@one_thread()
def resolved(index: LSH, rows: Floats, k: int, seed: int) -> LSH:
    """With `recall`, the settings that reach it with the least work, by E2LSH's formula."""
    if index.recall is None:
        return index
    if len(rows) < 2:
        raise ValueError(
            "LSH(recall=...) needs rows to choose its settings. Begin with fit or with a "
            "batch, or give projections and width."
        )
    pool = rows[np.random.default_rng(seed).permutation(len(rows))[:_POOL]].astype(np.float64)
    pool -= pool.mean(axis=0)
    norms = np.einsum("ij,ij->i", pool, pool)
    squared = norms[:_QUERIES, None] + norms - 2 * pool[:_QUERIES] @ pool.T
    ranked = np.sqrt(np.sort(squared, axis=1).clip(min=0))
    near = ranked[:, min(max(k, math.ceil(_OWN_SHARE * len(pool))), len(pool) - 1)]
    spread = ranked[:, :: len(pool) // 50 + 1]

    def cost(trial: LSH) -> float:
        return share_found(trial, spread) + trial.tables * trial.projections / len(rows)

    return min((_narrowest(index.tables, n, near, index.recall) for n in _PROJECTIONS), key=cost)


def share_found(index: LSH, distances: Reals) -> float:
    """The expected share of rows at these distances that are candidates."""
    in_one_table = collision_rate(distances, index.width) ** index.projections
    return float(np.mean(1 - (1 - in_one_table) ** index.tables))


def _narrowest(tables: int, projections: int, near: Reals, recall: float) -> LSH:
    low, high = -30.0, 30.0
    for _ in range(20):
        middle = (low + high) / 2
        enough = share_found(LSH(tables, projections, 10**middle), near) >= recall
        low, high = (low, middle) if enough else (middle, high)
    return LSH(tables, projections, float(f"{10**high:.3g}"))


def collision_rate(distances: Reals, width: float) -> Reals:
    """How often one projection puts two rows in the same cell (Datar et al., 2004)."""
    from scipy.special import erf

    ratio = width / np.maximum(distances, 1e-12 * width)
    rate: Reals = erf(ratio / 2**0.5) + (2 / np.pi) ** 0.5 * np.expm1(-(ratio**2) / 2) / ratio
    return rate


def draw_hashes(index: LSH, knn: KnnSpec, seed: int) -> LshSpec:
    random = np.random.default_rng(seed)
    count = index.tables * index.projections
    weights = random.standard_normal((count, knn.features)) / index.width
    shape = index.tables, index.projections, 0, index.width
    in_floats = replace(knn, number_type=FLOAT32.number_type)
    hashes = LshSpec(in_floats, *shape, random.random(count), weights)
    return in_integers(hashes, knn, np.zeros(knn.features), 1) if knn.in_integers else hashes


def in_integers(hashes: LshSpec, knn: KnnSpec, centre: Reals, scale: float) -> LshSpec:
    """The same functions, of rows that are now (row - centre) * scale."""
    weights = hashes.weights.astype(np.float64)
    room = 32767 * scale / max(np.abs(weights).max(), 1e-300)
    shift = int(np.clip(np.floor(np.log2(room)), 0, _LARGEST_SHIFT))
    return replace(
        hashes,
        knn=knn,
        shift=shift,
        offsets=np.rint((hashes.offsets + weights @ centre) % 1 * 2**shift),
        weights=np.rint(weights / scale * 2**shift).clip(-32767, 32767),
    )
