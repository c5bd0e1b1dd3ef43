"""Makes a model of a fitted classifier. Of the integer ones, it picks the one that strays least."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harcore import _core
from harcore._base.blas import one_thread
from harcore.classifiers.converter import Converter
from harcore.classifiers.family import FAMILIES, family
from harcore.classifiers.knn.converter import KnnConverter
from harcore.classifiers.ranges import candidate_ranges
from harcore.data.arrays import Floats
from harcore.data.channels import Layout
from harcore.data.labels import LabelTable
from harcore.features.affine import Affine
from harcore.features.front_end import FrontEnd
from harcore.pipeline.model import Model
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import FLOAT32, Precision
from harcore.pipeline.stages.affine import AffineSpec
from harcore.pipeline.stages.decision import DecisionSpec, StillnessSpec
from harcore.pipeline.stages.placement import PlacementSpec
from harcore.training.calibration import Calibration
from harcore.training.front_end import prepend_front_end

#: Rows on which candidates are compared, and the most scores that all of those may have.
_TRIAL_ROWS = 1000
_TRIAL_SCORES = 2_000_000


@dataclass(frozen=True)
class Fitted:
    """A fitted classifier, and what a model of it needs besides.

    Attributes:
        rows: Typical rows of features, which integers need.
        front_end: What makes those rows from samples, if the model is to take samples.
        calibration: The decision stage's, if the model is to have one. Replace its `reject` to
            move the threshold without another fit.
        unknown: The label for a rejected window.
    """

    converter: Converter
    rows: Floats | None
    feature_names: Sequence[str] | None = None
    front_end: FrontEnd | None = None
    layout: Layout | None = None
    calibration: Calibration | None = None
    stillness: StillnessSpec | None = None
    placement: PlacementSpec | None = None
    unknown: Any = None

    def model(self, precision: Precision) -> Model:
        spec = self.converter.in_floats() if precision is FLOAT32 else self._quantised(precision)
        if self.front_end is not None:
            spec = spec.with_(self.decision(spec, self.front_end), self.stillness, self.placement)
            spec = prepend_front_end(self.front_end, spec, self.rows)
        return self.described(spec)

    def described(self, spec: ModelSpec) -> Model:
        """A model of these stages, with the labels and names."""
        names = {"feature_names": self.feature_names, "layout": self.layout}
        return self._model(spec, **names, unknown=self.unknown)

    def decision(self, spec: ModelSpec, front: FrontEnd) -> DecisionSpec | None:
        if self.calibration is None:
            return None
        gain, stage = 1.0, spec.get(AffineSpec)
        if isinstance(self.converter, KnnConverter) and stage and stage.in_integers:
            gain = Affine.of(stage).gain / self.converter.affine.gain
        unknown = self.converter.labels.codes.get(self.unknown, _core.UNKNOWN)
        units = None if front.own_units is None else front.feature_units
        return self.calibration.spec(unknown, units, gain)

    def float_reference(self) -> Model:
        """The same classifier in float32, for float rows: what `agreement` is measured against."""
        return self._model(self.converter.for_trial())

    @one_thread()
    def _quantised(self, precision: Precision) -> ModelSpec:
        reference = self.float_reference()
        rows = reference._checked_rows(self.rows)
        count = min(
            len(rows), _TRIAL_ROWS, max(_TRIAL_SCORES // reference._scores(rows[:1]).size, 20)
        )
        trial = rows[np.linspace(0, len(rows) - 1, count).astype(np.intp)]
        expected = reference._scores(trial)

        def straying(spec: ModelSpec) -> float:
            # Scores matter on a scale of 1. An outlier that saturates must not outweigh the rest.
            return float(np.minimum(np.abs(self._model(spec)._scores(trial) - expected), 1).mean())

        candidates = candidate_ranges(self.converter.affine.apply(rows))
        return min((self.converter.in_integers(precision, c) for c in candidates), key=straying)

    def _model(self, spec: ModelSpec, **description: Any) -> Model:
        return Model(
            spec, labels=self.converter.labels, source=self.converter.source, **description
        )


def converter_for(flattened: Iterable[Any], rows: Floats | None) -> Converter:
    """Takes a fitted pipeline's steps, and typical rows for the first of them."""
    # Imported here because scikit-learn takes a second, and the default kNN does without it.
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    from harcore.classifiers.preprocessing import Preprocessing, refuse

    *steps, classifier = flattened
    known = {kind: own for name in FAMILIES for kind, own in family(name).converters.items()}
    if type(classifier) not in known:
        supported = ", ".join(kind.__name__ for kind in known if kind.__name__[0] != "_")
        unfitted_search = "fit it first; " if hasattr(classifier, "refit") else ""
        raise refuse(classifier, f"{unfitted_search}the classifier must be one of {supported}")
    try:
        check_is_fitted(classifier)
    except NotFittedError:
        raise refuse(classifier, "it is not fitted yet") from None
    converter = known[type(classifier)](classifier, Preprocessing.before(classifier, steps, rows))
    if not hasattr(converter, "labels"):
        converter.labels = LabelTable.empty().including(classifier.classes_)
    return converter
