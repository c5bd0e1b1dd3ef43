"""What each class's windows were like in training: how their features spread, and how still they
ever were."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from harcore import _core
from harcore.data.arrays import Floats
from harcore.data.labels import by_class
from harcore.data.sensors import meaning_of
from harcore.data.units import quantity_of, size_of
from harcore.data.windows import Indices
from harcore.features.affine import Reals
from harcore.features.front_end import FrontEnd
from harcore.features.projection import class_sums
from harcore.pipeline.decisions import ONE
from harcore.pipeline.stages.decision import StillnessSpec

#: The steps of a float feature's level to its deviation. An integer's are a power of two near that.
_STEPS = 23
_LARGEST_LEVEL = 2 ** (_core.LEVEL_BITS - 1) - 1
#: Added to each class's variance, as a share of the feature's, so that none is too narrow.
_LEAST_VARIANCE = 0.01
#: A window is too still below this share of this percentile of its class's motion.
_STILL_SHARE, _STILL_PERCENTILE = 0.5, 1
#: In g. A usual accelerometer's noise deviates by up to 0.005 on each axis, when it lies at rest.
_ABOVE_NOISE = 0.007


@dataclass(frozen=True, eq=False)
class ClassSpread:
    """Each feature's mean and deviation and, in those terms, each class's.

    Attributes:
        deviation: 0 for a feature that is left out.
    """

    centre: Reals
    deviation: Reals
    means: Reals
    variances: Reals

    @classmethod
    def of(cls, X: Floats, codes: Indices, classes: int, columns: Indices) -> "ClassSpread":
        """Only `columns` are computed on a device, so the others are left out."""
        centre, deviation = X.mean(axis=0, dtype=np.float64), np.zeros(X.shape[1])
        offsets = np.subtract(X, centre.astype(X.dtype), out=np.empty(X.shape, np.float32))
        squares = np.einsum("ij,ij->j", offsets, offsets, dtype=float)
        deviation[columns] = np.sqrt(squares[columns] / len(X))
        # A constant feature is off its mean only by that mean's rounding.
        deviation[deviation < 1e-30 + 1e-10 * np.abs(centre)] = 0
        # In place, as with hundreds of channels a copy of the rows is large.
        standard = np.multiply(
            offsets, np.float32(1 / np.where(deviation > 0, deviation, np.inf)), out=offsets
        )
        standard.clip(-_LARGEST_LEVEL / _STEPS, _LARGEST_LEVEL / _STEPS, out=standard)
        counts = np.bincount(codes, minlength=classes).clip(min=1)[:, None]
        means = class_sums(standard, codes, classes) / counts
        squares = class_sums(np.square(standard, out=standard), codes, classes) / counts
        return cls(centre, deviation, means, (squares - means**2).clip(min=0))

    def fields(self, units: Reals | None) -> dict[str, Any]:
        """Its part of a `DecisionSpec`, for floats or else integers whose steps are `units`."""
        used = self.deviation > 0
        deviation = np.where(used, self.deviation, 1)
        if units is None:
            centres, scales, steps = self.centre, used * _STEPS / deviation, np.float64(_STEPS)
        else:
            scales = np.clip(np.rint(np.log2(deviation / units / _STEPS)), 0, 31)
            steps = deviation / units / 2**scales
            # A shift rounds down, which half a step makes up for.
            centres = np.clip(np.rint(self.centre / units - 2**scales // 2), -(2**31), 2**31 - 1)
        gains = _core.UNIT_GAIN / (steps * np.sqrt(self.variances + _LEAST_VARIANCE))
        return {
            "integer_features": int(units is not None),
            "features": len(used),
            "classes": len(self.means),
            "centres": centres,
            "scales": scales,
            "means": np.rint(self.means * steps / 2).clip(-128, 127),
            "gains": np.rint(gains).clip(1, 255) * used,
            "usual_spread": round(ONE * np.log2(max(used.sum(), 1) * (_core.UNIT_GAIN / 4) ** 2)),
        }


def fit_stillness(front: FrontEnd, X: Floats, codes: Indices, classes: int) -> StillnessSpec | None:
    """None if the features lack an accelerometer's deviations."""
    wanted = {f"std({name})": unit for name, unit in _accelerometer_axes(front).items()}
    columns = [column for column, name in enumerate(front.names) if name in wanted]
    if not columns:
        return None
    units = 1 if front.own_units is None else front.feature_units[columns]
    motion = (X[:, columns] / units).sum(axis=1)
    each = by_class(motion, codes, classes)
    least = np.array([np.percentile(own, _STILL_PERCENTILE) if len(own) else 0 for own in each])
    least = _STILL_SHARE * least.clip(min=0)
    # A class that is taught later may be gentler than any of these, but it must move.
    noise = np.array([_noise_in(wanted[front.names[column]]) for column in columns]) / units
    with np.errstate(divide="ignore"):
        floors = np.rint(ONE * np.log2([*least, min(*least, noise.sum())])).clip(min=-(2**31))
    return StillnessSpec(len(columns), classes, np.array(columns), floors)


def _noise_in(unit: str | None) -> float:
    if unit is None or quantity_of(unit) != "acceleration":
        return np.inf
    return _ABOVE_NOISE * size_of("g") / size_of(unit)


def _accelerometer_axes(front: FrontEnd) -> dict[str, str | None]:
    """With their units. If nothing says which they are, the first sensor's."""
    units = front.layout.units
    if front.filtered:
        return {f"body_acc_{axis}": units[0] for axis in "xyz"}
    found = {
        name: unit
        for name, unit in zip(front.channels, units, strict=True)
        if meaning_of(name).kind == "acc" or quantity_of(unit) == "acceleration"
    }
    return found or {front.channels[index]: None for index in front.groups[0]}
