"""How a model is fitted to a feature matrix, for each kind of classifier."""

import sys
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from harcore._base.arguments import one_of, seed_from, thread_count
from harcore._base.blas import one_openmp_thread
from harcore.classifiers.converter import Converter
from harcore.classifiers.family import FAMILIES, family
from harcore.classifiers.knn.converter import GuardedConverter, fit_knn
from harcore.classifiers.knn.store import KNN_OPTIONS, KnnRecipe
from harcore.data.arrays import Floats
from harcore.data.labels import distinct_labels, rank_in_class
from harcore.data.window_index import WindowIndex
from harcore.data.windows import Indices
from harcore.pipeline.decisions import checked_unknown
from harcore.pipeline.knn_settings import LSH
from harcore.pipeline.model import Model
from harcore.pipeline.precision import FLOAT32, Precision, precision_named
from harcore.training.agreement import (
    checked_min_agreement,
    loses_too_much,
    record_agreement,
    remedies,
    require_agreement,
)
from harcore.training.calibration import DecisionOptions
from harcore.training.conversion import Fitted, converter_for
from harcore.training.familiarity import fit_stillness
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.held_out import fit_decision
from harcore.training.rows import TrainingRows
from harcore.training.turning import placement_spec

#: More windows than this, or than so many for each prototype, hardly move a kNN's prototypes.
_KNN_ROWS, _ROWS_PER_PROTOTYPE = 10_000, 20


class _Trial(NamedTuple):
    """How an integer model did on held-out windows, beside a float32 one."""

    agreement: float
    right: int
    right_in_floats: int


class HostOnlyError(ValueError):
    """A classifier was fitted, but does not compile. Its `pipeline` can still be scored."""

    def __init__(self, message: str, pipeline: Any = None) -> None:
        super().__init__(message)
        self.pipeline = pipeline


@dataclass(frozen=True)
class Recipe:
    """`classifier` is a `KnnRecipe`, or else an estimator for scikit-learn to fit."""

    classifier: Any
    precision: Precision = FLOAT32
    seed: int = 0
    min_agreement: float | None = None
    #: Recordings' windows are thinned to this many, from the largest classes.
    most_rows: int = sys.maxsize
    #: The rest apply to recordings, and not to a table.
    augment: bool = False
    decision: DecisionOptions | None = None
    unknown: Any = None

    @classmethod
    def of(
        cls,
        classifier: Any = "knn",
        *,
        precision: str = "float32",
        min_agreement: float | None = None,
        random_state: Any = None,
        recall: float | None = None,
        reject: float = DecisionOptions.reject,
        smoothing: float | str = DecisionOptions.smoothing,
        unknown: Any = None,
        augment: bool = True,
        n_jobs: int | None = 1,
        **knn: Any,
    ) -> "Recipe":
        """Checks those of `train`'s arguments that are about the classifier."""
        if strange := knn.keys() - set(KNN_OPTIONS):
            raise TypeError(f"train has no argument {min(strange)!r}.")
        if random_state is None:
            random_state = getattr(classifier, "random_state", None)
        most_rows = sys.maxsize
        if hasattr(classifier, "_recipe"):
            classifier = classifier._recipe()
        elif not isinstance(classifier, KnnRecipe) and not hasattr(classifier, "fit"):
            if one_of("classifier", classifier, FAMILIES) == "knn":
                classifier = KnnRecipe()
            else:
                most_rows, classifier = family(classifier).most_rows, family(classifier).preset()
                if hasattr(classifier, "n_jobs"):
                    # Each of a forest's trees has its own seed, so threads change nothing.
                    classifier.n_jobs = thread_count(n_jobs)
        given = {name: value for name, value in knn.items() if value is not None}
        if (given or recall is not None) and not isinstance(classifier, KnnRecipe):
            raise ValueError(
                f"Only the bounded kNN takes {min(given, default='recall')}=: leave it out."
            )
        if recall is not None:
            given["index"] = replace(given.get("index", LSH()), recall=recall)
        if isinstance(classifier, KnnRecipe):
            classifier = replace(classifier, **given)
            most_rows = max(_KNN_ROWS, _ROWS_PER_PROTOTYPE * classifier.capacity)
        decision = DecisionOptions(reject, smoothing)
        return cls(
            classifier,
            precision_named(precision),
            0 if random_state is None else seed_from(random_state),
            checked_min_agreement(min_agreement),
            most_rows,
            bool(augment),
            decision if reject or smoothing else None,
            unknown,
        )

    def fit_classifier(self, matrix: FeatureMatrix, rows: Indices) -> Fitted:
        """Fits to the features that the model will see: one fit serves both integer precisions."""
        is_knn = isinstance(self.classifier, KnnRecipe)
        training = TrainingRows.of(
            matrix,
            rows,
            in_integers=self.precision is not FLOAT32,
            most=self.most_rows,
            augment=self.augment,
            is_cheap=is_knn,
            seed=self.seed,
        )
        seen, unknown = training.matrix, None
        if seen.front_end is not None:
            rejects = self.decision is not None and self.decision.reject > 0
            unknown = checked_unknown(
                self.unknown, distinct_labels(seen.y).tolist(), needed=rejects
            )
        converter = self._fit_rows(training)
        fitted = Fitted(
            converter, training.X, seen.feature_names, seen.front_end, seen.layout, unknown=unknown
        )
        if seen.front_end is None:
            return fitted
        if self.decision is not None or isinstance(converter, GuardedConverter):
            codes = converter.labels.encode(seen.y[rows])
            assert codes is not None
            known = seen.X[rows], codes.astype(np.int64), len(converter.labels)
            fitted = replace(fitted, stillness=fit_stillness(seen.front_end, *known))
        if is_knn or self.decision is not None:
            fitted = replace(fitted, placement=placement_spec(seen.front_end, training.turnable))
        if self.decision is None:
            return fitted
        return fit_decision(fitted, self.decision, training, rows, self._fit_rows)

    def _fit_rows(self, training: TrainingRows) -> Converter:
        X, y, impute = training.X, training.y, training.matrix.has_missing
        if isinstance(self.classifier, KnnRecipe):
            history = None
            if front := training.matrix.front_end:
                history = self.classifier.windows_kept(front.size, front.step, front.rate)
            return fit_knn(self.classifier, X, y, self.seed, impute=impute, history=history)
        return self._fit_estimator(X, y, impute=impute)

    def fit_and_verify(self, matrix: FeatureMatrix) -> Model:
        """Fits to every row. What integers cost is measured on rows that a trial fit never saw."""
        agreement = None if self.precision is FLOAT32 else self._verify(matrix)
        model = self.fit_classifier(matrix, np.arange(len(matrix.y))).model(self.precision)
        if agreement is not None:
            record_agreement(model, agreement)
        return model

    def _verify(self, matrix: FeatureMatrix) -> float | None:
        """Raises if integers cost too much. Gives the agreement, if any window can be spared."""
        seen, unseen = _hold_out_a_fifth(matrix.index)
        if len(unseen) == 0 or len(np.unique(matrix.index.classes[seen])) < 2:
            if self.min_agreement:
                raise ValueError(
                    "There are too few windows to hold some out, so min_agreement cannot be "
                    "checked. Record more, or leave it out."
                )
            return None
        plain = replace(self, decision=None)
        first = plain._trial(matrix, seen, unseen)
        held_out = f"{len(unseen):,} held-out windows"
        if self.min_agreement is not None:
            require_agreement(
                first.agreement, self.min_agreement, self.precision, f"the {held_out}"
            )
        if loses_too_much(first.right_in_floats - first.right, len(unseen), self.precision):
            # Two fits of one forest or kNN differ by chance, so other seeds must bear it out.
            others = (
                replace(plain, seed=self.seed ^ n)._trial(matrix, seen, unseen) for n in (1, 2)
            )
            _, right, in_floats = np.mean([first, *others], axis=0)
            if loses_too_much(in_floats - right, len(unseen), self.precision):
                raise ValueError(
                    f"In {self.precision.name}, accuracy on {held_out} falls from "
                    f"{in_floats / len(unseen):.1%} to {right / len(unseen):.1%}. "
                    + remedies(self.precision)
                )
        return first.agreement

    def _trial(self, matrix: FeatureMatrix, seen: Indices, unseen: Indices) -> _Trial:
        fitted, X, y = self.fit_classifier(matrix, seen), matrix.X[unseen], matrix.y[unseen]
        model, reference = fitted.model(self.precision), fitted.float_reference()
        labels = model.predict(matrix.as_seen_by(model, unseen))
        agreement = float(np.mean(labels == reference.predict(X)))
        if fitted.front_end != matrix.front_end:
            reference = (
                replace(self, precision=FLOAT32).fit_classifier(matrix, seen).float_reference()
            )
        return _Trial(agreement, int(np.sum(labels == y)), int(np.sum(reference.predict(X) == y)))

    def _fit_estimator(self, X: Floats, y: Any, *, impute: bool) -> Converter:
        """A bare estimator gets an imputer if it needs one, and a scaler unless it is of trees."""
        from sklearn.base import clone
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import Pipeline, make_pipeline
        from sklearn.preprocessing import StandardScaler

        from harcore.classifiers.preprocessing import flatten

        estimator = clone(self.classifier)
        parameters = estimator.get_params()
        unseeded = (n for n, v in parameters.items() if n.endswith("random_state") and v is None)
        estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        steps = [SimpleImputer(keep_empty_features=True)] if impute else []
        inner = parameters.get("estimator", estimator)
        if not isinstance(inner, Pipeline) and not hasattr(inner, "max_depth"):
            steps.append(StandardScaler())
        with one_openmp_thread():
            # A step with copy=False writes over its input.
            pipeline = make_pipeline(*steps, estimator).fit(X.copy(), y)
        try:
            return converter_for(flatten(pipeline), X)
        except ValueError as error:
            raise HostOnlyError(str(error), pipeline) from None


def _hold_out_a_fifth(index: WindowIndex) -> tuple[Indices, Indices]:
    """The last fifth of each class's windows, or its last, and the rest that share no sample."""
    rank, total = rank_in_class(index.classes)
    is_unseen = rank >= np.maximum(total - np.maximum(total // 5, 1), 1)
    unseen = np.flatnonzero(is_unseen)
    return index.clear_of(np.flatnonzero(~is_unseen), unseen), unseen
