"""SVMs with a Gaussian kernel."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.svm import SVC, NuSVC

from harcore import _core
from harcore._base.arguments import whole_number
from harcore.classifiers.converter import Converter
from harcore.classifiers.family import Family, Size
from harcore.classifiers.preprocessing import Preprocessing, reals, refuse
from harcore.classifiers.ranges import Ranges
from harcore.classifiers.svm.libsvm import (
    libsvm_sign,
    pair_decision,
    shared_if_compared,
    svc_source,
)
from harcore.classifiers.svm.linear import LinearConverter
from harcore.features.affine import Reals
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import FLOAT32, Precision
from harcore.pipeline.stages.spec import stored_as
from harcore.pipeline.stages.svm import RbfSpec

#: The engine's limit in steps, less room for rounding, which adds up to 64.
_VECTOR_RADIUS = _core.RBF_VECTOR_RADIUS - 100
#: Multiply-adds that conversion may spend on comparing support vectors with each other.
_MOST_WORK = 4e9
_RIDGE = 1e-3


class RbfConverter(Converter):
    def __init__(self, svc: Any, before: Preprocessing) -> None:
        self.decision, self.source = pair_decision(svc), svc_source(svc)
        support = reals(svc.support_vectors_)
        whole_number("The number of support vectors", len(support), 1, _core.MAX_SUPPORT_VECTORS)
        centre = np.median(support, axis=0)
        self.affine, self.support = before.affine.then_scale(centre, 1.0), support - centre
        # "scale" and "auto" are resolved only in this private attribute.
        self.gamma = float(svc._gamma)
        self.counts = np.asarray(svc.n_support_)
        self.bias = libsvm_sign(svc) * reals(svc.intercept_)

        classes = len(self.counts)
        self.own_class = np.repeat(np.arange(classes), self.counts)
        self.is_other = self.own_class[:, None] != np.arange(classes)
        #: Each vector's coefficient against each class, which is zero against its own.
        self.against = np.zeros(self.is_other.shape)
        self.against[self.is_other] = (libsvm_sign(svc) * reals(svc.dual_coef_)).T.ravel()
        self.pairs = np.triu_indices(classes, 1)
        self.affordable = len(support) ** 2 * (support.shape[1] + 100) < _MOST_WORK

    def in_floats(self) -> ModelSpec:
        return self._in_floats(tight=self.affordable)

    def for_trial(self) -> ModelSpec:
        return self._in_floats(tight=False)

    def _in_floats(self, *, tight: bool) -> ModelSpec:
        """With `tight` bounds on rounding, fewer rows need their exact scores."""
        support = stored_as(self.support, "<f4")
        radius = float(np.linalg.norm(reals(support), axis=1).max())
        inverse_step = np.float32(np.clip(_VECTOR_RADIUS / max(radius, 1e-30), 1e-37, 1e30))
        rounded = reals(np.rint(support * inverse_step)) / float(inverse_step)
        moved, norm = self._rounding_bounds(reals(support), rounded, tight)
        # |K(a, .) - K(b, .)| <= sqrt(2 gamma) |a - b| in the kernel's own space.
        per_step = norm * math.sqrt(2 * self.gamma) / float(inverse_step)
        spec = RbfSpec(
            FLOAT32.number_type,
            **self._shape(),
            gamma=self.gamma / math.log(2),
            steps_per_unit=float(inverse_step),
            bias=self.bias,
            units=np.ones(len(self.bias)),
            rounding_bounds=np.array([moved, per_step]),
            coefficients=self.against[self.is_other],
            support=support,
        )
        return ModelSpec(self.affine.spec(), spec)

    def in_integers(self, precision: Precision, ranges: Ranges) -> ModelSpec:
        limit = min(precision.largest, math.isqrt((2**31 - 1) // self.support.shape[1]) // 2)
        step = ranges.widened(1.25 if precision.largest > 127 else 1).common_radius / limit
        codes = np.clip(np.rint((self.support - ranges.centre) / step), -limit, limit)
        against = self._refitted(codes * step + ranges.centre)

        largest = self._by_pair(np.abs(against), np.maximum)
        scales = np.maximum(np.maximum(largest / 32767, np.abs(self.bias) / 8e6), 1e-30)
        scales = shared_if_compared(scales, self.decision)
        by_classes = np.ones((len(self.counts),) * 2)
        by_classes[self.pairs] = by_classes.T[self.pairs] = scales
        one = 2**_core.RBF_FRACTION_BITS
        # From 32, a distance of one step already makes the kernel vanish.
        gamma = min(self.gamma * step**2 / math.log(2), 32) * one
        shift = min(31 - math.frexp(gamma)[1], 63)
        multiplier = round(math.ldexp(gamma, shift))
        spec = RbfSpec(
            precision.number_type,
            **self._shape(),
            multiplier=multiplier,
            shift=shift,
            gamma=math.ldexp(multiplier, -shift - _core.RBF_FRACTION_BITS),
            bias=np.rint(self.bias / scales * (one / _core.RBF_BIAS_UNIT)),
            units=scales / one,
            coefficients=np.rint(against / by_classes[self.own_class])[self.is_other],
            squared_lengths=(codes**2).sum(axis=1),
            support=codes,
        )
        affine = self.affine.then_scale(ranges.centre, 1 / step)
        return ModelSpec(affine.spec(precision, limit), spec)

    def _shape(self) -> dict[str, Any]:
        vectors, features = self.support.shape
        classes = {"decision": self.decision, "classes": len(self.counts), "counts": self.counts}
        return {"features": features, "vectors": vectors, **classes}

    def _kernel(self, a: Reals, b: Reals) -> Reals:
        exponent = (2 * self.gamma * a) @ b.T
        exponent -= self.gamma * (a * a).sum(axis=1)[:, None]
        exponent -= self.gamma * (b * b).sum(axis=1)
        return np.exp(np.clip(exponent, -700, 0, out=exponent), out=exponent)

    def _by_pair(self, values: Reals, combine: np.ufunc) -> Reals:
        """Combines non-negative `values`, shaped as `against`, over each pair's vectors."""
        table = np.zeros((len(self.counts),) * 2)
        combine.at(table, self.own_class, values)
        return np.asarray(combine(table, table.T)[self.pairs])

    def _pair_norms(self, gram: Reals) -> Reals:
        """For each pair's coefficients c, the square root of c' gram c."""
        table = np.zeros((len(self.counts),) * 2)
        vectors = np.arange(len(gram))
        for label, own in enumerate(self._members()):
            reach = self.against[own].T @ gram[own]
            table[label] = (reach[:, own] * self.against[own].T).sum(axis=1)
            crossing = reach[self.own_class, vectors] * self.against[:, label]
            table[label] += np.bincount(self.own_class, crossing, len(self.counts))
        return np.sqrt(np.maximum((table + table.T)[self.pairs], 0))

    def _rounding_bounds(self, exact: Reals, rounded: Reals, tight: bool) -> tuple[Reals, Reals]:
        """The most that rounding the vectors can move each score, and the rounded weights' norm.

        The first is the norm, in the kernel's space, of the change in a pair's weight vector.
        Large coefficients mostly cancel, so it is far below the sum of the separate changes.
        """
        weight = self._by_pair(np.abs(self.against), np.add)
        shifts = np.linalg.norm(exact - rounded, axis=1) * math.sqrt(2 * self.gamma)
        separately = self._by_pair(np.abs(self.against) * shifts[:, None], np.add)
        if not tight:
            return separately, weight
        gram, cross = self._kernel(rounded, rounded), self._kernel(exact, rounded)
        change = self._kernel(exact, exact) - cross - cross.T + gram
        # What float64 can have lost in the Gram matrices.
        doubt = weight * math.sqrt(1e-14 * (1 + self.gamma * (exact * exact).sum(axis=1).max()))
        moved = np.minimum(self._pair_norms(change) + doubt, separately)
        return moved, self._pair_norms(gram) + doubt

    def _refitted(self, rounded: Reals) -> Reals:
        """Coefficients for the rounded vectors that give the original scores at those vectors."""
        against = self.against.copy()
        if not self.affordable or len(self.bias) > 2000:
            return against
        gram = self._kernel(rounded, rounded)
        lost = self._kernel(rounded, self.support) - gram
        members = self._members()
        for first, second in combinations(range(len(members)), 2):
            rows = np.concatenate([members[first], members[second]])
            columns = np.repeat([second, first], [len(members[first]), len(members[second])])
            # A vector that only other pairs use stays out of this one.
            used = self.against[rows, columns] != 0
            rows, columns = rows[used], columns[used]
            system = gram[np.ix_(rows, rows)] + _RIDGE * np.eye(len(rows))
            error = lost[np.ix_(rows, rows)] @ self.against[rows, columns]
            against[rows, columns] += np.linalg.solve(system, error)
        return against

    def _members(self) -> list[NDArray[np.intp]]:
        return np.split(np.arange(len(self.support)), np.cumsum(self.counts)[:-1])


def _convert_svc(svc: Any, before: Preprocessing) -> Converter:
    if svc.kernel not in ("linear", "rbf"):
        raise refuse(svc, f"its kernel is {svc.kernel!r}, not 'linear' or 'rbf'")
    return (LinearConverter if svc.kernel == "linear" else RbfConverter)(svc, before)


def _sizes(rows: int, features: int) -> Iterator[Size]:
    """The model's size and its fitting time both grow with the rows that it is fitted to."""
    distinct: dict[tuple[int, int], int] = {}
    for most, count in ((400, 16), (1500, 48), (6000, 128)):
        distinct.setdefault((min(most, rows), min(count, features)), most)
    for (_, count), most in distinct.items():
        settings = {"C": 2.0, "gamma": 1 / count}
        grid = {"C": [2.0, 16.0], "gamma": [0.25 / count, 1 / count]}
        yield Size(most, f"{count:,} of {features:,} features", settings, grid, count, most)


FAMILY = Family(
    lambda: SVC(class_weight="balanced"), _sizes, dict.fromkeys((SVC, NuSVC), _convert_svc), 6000
)
