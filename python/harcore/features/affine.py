"""The affine stage: selects, imputes, centres, scales and projects features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore._base.arguments import whole_number
from harcore.data.arrays import Floats
from harcore.pipeline.precision import FLOAT32, Precision
from harcore.pipeline.stages.affine import AffineSpec

Reals = NDArray[np.float64]

UNBOUNDED = float(np.finfo(np.float32).max)
#: A chunk of so many rows stays in the cache, unless they are wide.
_ROWS_PER_CHUNK, _VALUES_PER_CHUNK = 1024, 1 << 20


@dataclass(frozen=True, eq=False)
class Affine:
    """((x[columns] - centre) * scale) @ matrix + bias, where a missing x is `fill`.

    What goes into a matrix is first limited to +- `bound`. Each `then_` method gives the stage that
    also does one more thing to its output.
    """

    inputs: int
    columns: NDArray[np.intp]
    centre: Reals
    scale: Reals
    fill: Reals | None = None
    matrix: Reals | None = None
    bias: Reals | None = None
    bound: float = UNBOUNDED

    @classmethod
    def identity(cls, inputs: int) -> "Affine":
        return cls(inputs, np.arange(inputs), np.zeros(inputs), np.ones(inputs))

    @classmethod
    def of(cls, spec: AffineSpec) -> "Affine":
        """What a model's stage does to rows that have no missing value."""
        low = 0.0 if spec.centre_low is None else spec.centre_low
        scaling = cls(
            spec.inputs, spec.kept, spec.centre.astype(float) + low, spec.scale.astype(float)
        )
        if spec.matrix is None or spec.bias is None or spec.bound is None:
            return scaling
        matrix, bias = spec.matrix.T.astype(float), spec.bias.astype(float)
        return replace(scaling, matrix=matrix, bias=bias, bound=float(spec.bound))

    @np.errstate(over="ignore", invalid="ignore")
    def spec(self, precision: Precision = FLOAT32, limit: int = 0) -> AffineSpec | None:
        """None if there is nothing to do. An integer output saturates at `limit`."""
        for count in (self.inputs, self.outputs):
            whole_number("The number of features", count, 1, _core.MAX_FEATURES)
        if precision is FLOAT32 and self.is_identity:
            return None
        flags, arrays = 0, dict[str, Any](centre=self.centre, scale=self.scale)
        low = self.centre - self.centre.astype(np.float32)
        # Beside rounding to integers, a thousandth of a step is not worth its flash.
        negligible = 0 if precision is FLOAT32 or self.matrix is not None else 1e-3
        if (np.abs(low * self.scale) > negligible).any():
            flags |= AffineSpec.CENTRE_LOW
            arrays["centre_low"] = low
        if self.fill is not None:
            flags |= AffineSpec.FILL
            arrays["fill"] = (self.fill - self.centre) * self.scale
        if self.matrix is not None:
            flags |= AffineSpec.MATRIX
            arrays |= {"matrix": self.matrix.T, "bias": self.bias, "bound": self.bound}
        shape = self.inputs, len(self.columns), self.outputs
        return AffineSpec(precision.number_type, *shape, limit, flags, self.columns, **arrays)

    @property
    def outputs(self) -> int:
        return len(self.columns) if self.matrix is None else self.matrix.shape[1]

    @property
    def gain(self) -> float:
        """The size of its linear part, so that scaling the output scales this alike."""
        linear = self.scale if self.matrix is None else self.scale[:, None] * self.matrix
        return float(np.linalg.norm(linear))

    @property
    def is_identity(self) -> bool:
        plain = self.fill is None and self.matrix is None and len(self.columns) == self.inputs
        return plain and not self.centre.any() and bool((self.scale == 1).all())

    def then_scale(self, centre: Reals | float, scale: Reals | float) -> "Affine":
        if self.matrix is None or self.bias is None:
            return replace(self, centre=self.centre + centre / self.scale, scale=self.scale * scale)
        return replace(self, matrix=self.matrix * scale, bias=(self.bias - centre) * scale)

    def then_select(self, kept: NDArray[np.intp]) -> "Affine":
        """`kept` is in increasing order."""
        if self.matrix is not None and self.bias is not None:
            return replace(self, matrix=self.matrix[:, kept], bias=self.bias[kept])
        fill = None if self.fill is None else self.fill[kept]
        return Affine(self.inputs, self.columns[kept], self.centre[kept], self.scale[kept], fill)

    def then_impute(self, values: Reals) -> "Affine":
        if self.fill is not None or self.matrix is not None:
            return self
        return replace(self, fill=self.centre + values / self.scale)

    def then_project(self, matrix: Reals) -> "Affine":
        if self.matrix is None or self.bias is None:
            return replace(self, matrix=matrix, bias=np.zeros(matrix.shape[1]))
        return replace(self, matrix=self.matrix @ matrix, bias=self.bias @ matrix)

    def apply(self, rows: Floats, dtype: Any = np.float64) -> NDArray[Any]:
        """For fitting and calibration. Whatever the `dtype`, it centres and scales in float64."""
        output = np.empty((len(rows), self.outputs), dtype)
        for chunk, part in self.chunks(rows, dtype):
            output[chunk] = part
        return output

    def chunks(self, rows: Floats, dtype: Any = np.float64) -> Iterator[tuple[slice, Floats]]:
        """The same for some rows at a time, each with its place, so that the copies stay small."""
        stride = min(_ROWS_PER_CHUNK, _VALUES_PER_CHUNK // self.inputs + 1)
        for chunk in (slice(first, first + stride) for first in range(0, len(rows), stride)):
            yield chunk, self._apply_at_once(rows[chunk], dtype)

    def _apply_at_once(self, rows: Floats, dtype: Any) -> Floats:
        chosen = rows if len(self.columns) == self.inputs else rows.take(self.columns, axis=1)
        values = chosen.astype(np.float64)
        if self.fill is not None:
            values = np.where(np.isnan(values), self.fill, values)
        values -= self.centre
        values *= self.scale
        values = values.astype(dtype, copy=False)
        if self.matrix is None or self.bias is None:
            return values
        values.clip(-self.bound, self.bound, out=values)
        return np.asarray(values @ self.matrix.astype(dtype, copy=False) + self.bias)


def fit_min_max(rows: Floats, *, impute: bool) -> Affine:
    """Maps each column of `rows` to [0, 1], and a missing value to its column's mean."""
    lowest = np.nan_to_num(np.fmin.reduce(rows, axis=0)).astype(np.float64)
    highest = np.nan_to_num(np.fmax.reduce(rows, axis=0)).astype(np.float64)
    span = highest - lowest
    # Stretching a column that varies only by rounding would turn that noise into a full feature.
    rounding = 4 * float(np.finfo(rows.dtype).eps) * np.maximum(np.abs(lowest), np.abs(highest))
    varies = span > np.maximum(rounding, float(np.finfo(np.float32).tiny))
    affine = Affine.identity(rows.shape[1])
    if impute:
        present = np.maximum((~np.isnan(rows)).sum(axis=0), 1)
        affine = affine.then_impute(np.nansum(rows, axis=0, dtype=np.float64) / present)
    return affine.then_scale(lowest, 1 / np.where(varies, span, 1.0))
