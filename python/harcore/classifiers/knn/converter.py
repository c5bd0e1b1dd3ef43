"""kNN classifiers, which keep learning once compiled."""

from typing import Any

import numpy as np

from harcore._core import Section, TieRule
from harcore.classifiers.converter import Converter
from harcore.classifiers.knn.estimator import BoundedKNN
from harcore.classifiers.knn.lsh import for_integers
from harcore.classifiers.preprocessing import reals, refuse
from harcore.classifiers.ranges import Ranges
from harcore.data.arrays import narrowing_damage
from harcore.features.affine import Affine, Reals
from harcore.pipeline.encoding import Sections, array
from harcore.pipeline.learner import Learner
from harcore.pipeline.sections import Precision, affine_section, knn_section
from harcore.pipeline.source_estimator import SourceEstimator

#: As the core's kMaxStoredInteger.
_LARGEST_STORED = 16383
_METRICS = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
}


class LearnerConverter(Converter):
    """Keeps a store's order, ages and random state, and changes only how its rows are held."""

    def __init__(
        self,
        learner: Learner,
        affine: Affine,
        name: str,
        tie_rule: TieRule = TieRule.NEAREST_NEIGHBOUR,
    ) -> None:
        assert learner.settings is not None
        self.settings, self.affine, self.tie_rule = learner.settings, affine, tie_rule
        snapshot = learner.snapshot()
        self.state = snapshot[Section.KNN_STATE]
        self.rest: Sections = {
            s: snapshot[s] for s in (Section.LSH, Section.ADWIN_STATE) if s in snapshot
        }
        self.labels = learner.label_table
        count = int.from_bytes(self.state[:4], "little")
        self.rows_at = len(self.state) - 4 * count * affine.outputs
        self.origin = SourceEstimator(name, count, probabilities="as they are")

    def in_floats(self) -> Sections:
        knn = knn_section(self.settings, self.affine.outputs, tie_rule=self.tie_rule)
        return affine_section(self.affine) | knn | self.rest | {Section.KNN_STATE: self.state}

    def in_integers(self, precision: Precision, ranges: Ranges) -> Sections:
        # int16 has bits to spare for the wearers that it has yet to meet.
        limit = min(precision.largest, _LARGEST_STORED)
        scale = limit / ranges.widened(2 if limit > 127 else 1).common_radius
        rows = np.frombuffer(self.state, "<f4", offset=self.rows_at).reshape(
            -1, self.affine.outputs
        )
        codes = np.clip(np.rint((rows - ranges.centre) * scale), -limit, limit)
        rest: Sections = {**self.rest}
        if Section.LSH in rest:
            rest[Section.LSH] = for_integers(rest[Section.LSH], ranges.centre, scale)
        return {
            **rest,
            **affine_section(self.affine.then_scale(ranges.centre, scale), precision, limit),
            **knn_section(self.settings, self.affine.outputs, precision, self.tie_rule),
            Section.KNN_STATE: self.state[: self.rows_at] + array(codes, precision.dtype),
        }


def convert_bounded(knn: BoundedKNN, affine: Affine, typical: Reals | None) -> Converter:
    return LearnerConverter(knn._learner, affine, "BoundedKNN")


def convert_neighbours(knn: Any, affine: Affine, typical: Reals | None) -> Converter:
    metric = _METRICS.get(knn.effective_metric_)
    options = knn.effective_metric_params_
    if metric is None or options.get("w") is not None:
        raise refuse(
            knn, f"its metric is {knn.effective_metric_!r}, not plain Euclidean or Manhattan"
        )
    if callable(knn.weights) or knn.outputs_2d_:
        raise refuse(knn, "it has a function for its weights, or predicts several outputs")
    # scikit-learn keeps the training data only in private attributes.
    rows = reals(knn._fit_X)
    if narrowing_damage(rows) is not None:
        centre = np.median(rows, axis=0)
        rows, affine = rows - centre, affine.then_scale(centre, 1.0)
    bounded = BoundedKNN(
        len(rows), knn.n_neighbors, metric=metric, weights=knn.weights or "uniform"
    )
    bounded.fit(rows, knn.classes_[knn._y])
    return LearnerConverter(bounded._learner, affine, type(knn).__name__, TieRule.LOWEST_LABEL)
