"""The rows that one fit is given: thinned, free of rounding noise, and with turned copies."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harcore.data.arrays import Floats
from harcore.data.windows import Indices
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.turning import Turnable, turnable_devices
from harcore.training.windows import thinned

#: Beyond this many windows, a slow classifier's turned copies replace some of them.
_PLENTY = 2000


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Rows of features, as the model's own front end will give them.

    Attributes:
        matrix: What they came from, in the model's numbers.
        sources: The window of `matrix` that each is, or is a turned copy of.
        turnable: The devices that can be turned, whether or not they were.
    """

    matrix: FeatureMatrix
    X: Floats
    sources: Indices
    turnable: Turnable

    @classmethod
    def of(
        cls,
        matrix: FeatureMatrix,
        rows: Indices,
        *,
        in_integers: bool,
        most: int,
        augment: bool,
        is_cheap: bool,
        seed: int,
    ) -> Self:
        """`is_cheap` says that the classifier is quick to fit, however many rows it gets."""
        if matrix.layout is None or matrix.windows is None:
            return cls(matrix, matrix.X[rows], rows, [])
        rows = thinned(rows, matrix.index.classes[rows], most)
        seen = matrix.in_integers(rows) if in_integers else matrix
        X, sources = seen.X[rows], rows
        turnable = turnable_devices(matrix.layout, matrix.windows[rows])
        if augment and turnable:
            turned = seen.turned(rows, turnable, seed)
            if is_cheap or len(rows) <= _PLENTY:
                X, sources = np.concatenate([X, turned]), np.tile(rows, 2)
            else:
                # Neighbouring windows overlap, so little is lost by turning every other one.
                X[1::2] = turned[1::2]
        noisy = matrix.rounding_noise(seen, rows)
        X[:, noisy] = np.median(matrix.X[rows][:, noisy], axis=0)
        return cls(seen, X, sources, turnable)

    @cached_property
    def y(self) -> NDArray[Any]:
        return self.matrix.y[self.sources]

    def within(self, rows: Indices, most: int) -> Self:
        """At most about `most` of those that come from these windows."""
        kept = np.flatnonzero(np.isin(self.sources, rows))
        kept = thinned(kept, self.matrix.index.classes[self.sources[kept]], most)
        return replace(self, X=self.X[kept], sources=self.sources[kept])
