"""The E2LSH index: its settings, how they are chosen, and its hash functions."""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.arguments import whole_number
from harcore._base.blas import one_thread
from harcore.data.arrays import Floats
from harcore.pipeline.encoding import Cursor, array, words

Reals = NDArray[np.float64]

_PROJECTIONS = (1, 2, 4, 6, 8, 10, 12, 16)
#: A new wearer's neighbours are taken to be as far as a stored row's would be without this share
#: of the store, its nearest, which is mostly its own wearer's rows.
_OWN_SHARE = 0.006
_QUERIES, _POOL = 200, 4000
#: Leaves 2^10 cells before an integer sum wraps round.
_LARGEST_SHIFT = 22


@dataclass(frozen=True)
class LSH:
    """An approximate index for `BoundedKNN`: only rows that share a key with the query are ranked.

    Args:
        tables: A row is a candidate if it shares the query's key in any of these.
        projections: Random projections in each key.
        width: The length of a cell along each. The defaults are those of Ferreira, Cardoso and
            Mendes-Moreira (2020), and make nearly every row of a scaled store a candidate.
        recall: Chooses `projections` and `width` from the stored rows, to find about this share
            of a new wearer's true neighbours.
    """

    tables: int = 20
    projections: int = 1
    width: float = 10.0
    recall: float | None = None

    def __post_init__(self) -> None:
        whole_number("tables", self.tables, 1, _core.MAX_TABLES)
        whole_number("projections", self.projections, 1, _core.MAX_PROJECTIONS)
        if not (isinstance(self.width, Real) and 1e-30 <= self.width <= 1e30):
            raise ValueError(f"width must be a positive number, not {self.width!r}.")
        if self.recall is None:
            return
        if not (isinstance(self.recall, Real) and 0 < self.recall < 1):
            raise ValueError(f"recall must be between 0 and 1, not {self.recall!r}.")
        if (self.projections, self.width) != (LSH.projections, LSH.width):
            raise ValueError("recall chooses projections and width: leave those out.")

    @one_thread()
    def resolved(self, rows: Floats, k: int, seed: int) -> "LSH":
        """With `recall`, the settings that reach it with the least work, by E2LSH's formula."""
        if self.recall is None:
            return self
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

        def cost(index: LSH) -> float:
            return index.found(spread) + index.tables * index.projections / len(rows)

        return min((self._narrowest(count, near) for count in _PROJECTIONS), key=cost)

    def found(self, distances: Reals) -> float:
        """The expected share of rows at these distances that are candidates."""
        in_one_table = collision_rate(distances, self.width) ** self.projections
        return float(np.mean(1 - (1 - in_one_table) ** self.tables))

    def _narrowest(self, projections: int, near: Reals) -> "LSH":
        assert self.recall is not None
        low, high = -30.0, 30.0
        for _ in range(20):
            middle = (low + high) / 2
            enough = LSH(self.tables, projections, 10**middle).found(near) >= self.recall
            low, high = (low, middle) if enough else (middle, high)
        return LSH(self.tables, projections, float(f"{10**high:.3g}"))


def collision_rate(distances: Reals, width: float) -> Reals:
    """How often one projection puts two rows in the same cell (Datar et al., 2004)."""
    from scipy.special import erf

    ratio = width / np.maximum(distances, 1e-12 * width)
    rate: Reals = erf(ratio / 2**0.5) + (2 / np.pi) ** 0.5 * np.expm1(-(ratio**2) / 2) / ratio
    return rate


def lsh_section(index: LSH, features: int, seed: int) -> bytes:
    """For float rows."""
    random = np.random.default_rng(seed)
    count = index.tables * index.projections
    weights = random.standard_normal((count, features)) / index.width
    return _header(index, 0) + array(random.random(count)) + array(weights)


def for_integers(section: bytes, centre: Reals, scale: float) -> bytes:
    """The same functions, of rows that are now (row - centre) * scale."""
    index, cursor = read_lsh(section), Cursor(section)
    count = index.tables * index.projections
    offsets = cursor.array(4 + count)[4:]
    weights = cursor.array(count * len(centre)).reshape(count, -1).astype(np.float64)
    room = 32767 * scale / max(np.abs(weights).max(), 1e-300)
    shift = int(np.clip(np.floor(np.log2(room)), 0, _LARGEST_SHIFT))
    whole_offsets = np.rint((offsets + weights @ centre) % 1 * 2**shift)
    whole_weights = np.rint(weights / scale * 2**shift).clip(-32767, 32767)
    return _header(index, shift) + array(whole_offsets, "<u4") + array(whole_weights, "<i2")


def read_lsh(section: bytes) -> LSH:
    cursor = Cursor(section)
    tables, projections, _ = cursor.words(3)
    return LSH(tables, projections, float(str(cursor.array(1)[0])))


def _header(index: LSH, shift: int) -> bytes:
    return words(index.tables, index.projections, shift) + array([index.width])
