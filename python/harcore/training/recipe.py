"""How a model is fitted to a feature matrix, for each kind of classifier."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harcore._base.arguments import one_of, seed_from
from harcore.classifiers.converter import Converter
from harcore.classifiers.family import FAMILIES, family
from harcore.classifiers.knn.converter import fit_knn
from harcore.classifiers.knn.store import KNN_OPTIONS, KnnRecipe
from harcore.data.arrays import Floats
from harcore.data.labels import rank_in_class
from harcore.data.window_index import WindowIndex
from harcore.data.windows import Indices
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
from harcore.training.conversion import Fitted, converter_for
from harcore.training.feature_matrix import FeatureMatrix


@dataclass(frozen=True)
class Recipe:
    """`classifier` is a `KnnRecipe`, or else an estimator for scikit-learn to fit."""

    classifier: Any
    precision: Precision = FLOAT32
    seed: int = 0
    min_agreement: float | None = None

    @classmethod
    def of(
        cls,
        classifier: Any = "knn",
        *,
        precision: str = "float32",
        min_agreement: float | None = None,
        random_state: Any = None,
        recall: float | None = None,
        **knn: Any,
    ) -> "Recipe":
        """Checks those of `train`'s arguments that are about the classifier."""
        if unknown := knn.keys() - set(KNN_OPTIONS):
            raise TypeError(f"train has no argument {min(unknown)!r}.")
        if random_state is None:
            random_state = getattr(classifier, "random_state", None)
        if hasattr(classifier, "_recipe"):
            classifier = classifier._recipe()
        elif not isinstance(classifier, KnnRecipe) and not hasattr(classifier, "fit"):
            is_knn = one_of("classifier", classifier, FAMILIES) == "knn"
            classifier = KnnRecipe() if is_knn else family(classifier).preset()
        given = {name: value for name, value in knn.items() if value is not None}
        if (given or recall is not None) and not isinstance(classifier, KnnRecipe):
            raise ValueError(
                f"Only the bounded kNN takes {min(given, default='recall')}=: leave it out."
            )
        if recall is not None:
            given["index"] = replace(given.get("index", LSH()), recall=recall)
        return cls(
            replace(classifier, **given) if given else classifier,
            precision_named(precision),
            0 if random_state is None else seed_from(random_state),
            checked_min_agreement(min_agreement),
        )

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> Model:
        """Fits every stage to these rows alone."""
        return self.fit_classifier(matrix, rows).model(self.precision)

    def fit_classifier(self, matrix: FeatureMatrix, rows: Indices) -> Fitted:
        """Fits to the features that the model will see: one fit serves both integer precisions."""
        seen = matrix if self.precision is FLOAT32 else matrix.in_integers(rows)
        X, y = matrix.without_rounding_noise(seen, rows), seen.y[rows]
        if isinstance(self.classifier, KnnRecipe):
            converter: Converter = fit_knn(
                self.classifier, X, y, self.seed, impute=seen.has_missing
            )
        else:
            converter = self._fit_estimator(X, y, impute=seen.has_missing)
        return Fitted(converter, X, seen.feature_names, seen.front_end, seen.layout)

    def fit_and_verify(self, matrix: FeatureMatrix) -> Model:
        """Fits to every row. What integers cost is measured on rows that a trial fit never saw."""
        agreement = None if self.precision is FLOAT32 else self._verify(matrix)
        model = self.fit(matrix, np.arange(len(matrix.y)))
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
        trial, X, y = self.fit_classifier(matrix, seen), matrix.X[unseen], matrix.y[unseen]
        model, reference = trial.model(self.precision), trial.float_reference()
        labels, held_out = model.predict(matrix.as_seen_by(model, unseen)), f"{len(y):,} held-out"
        agreement = float(np.mean(labels == reference.predict(X)))
        if self.min_agreement is not None:
            require_agreement(
                agreement, self.min_agreement, self.precision, f"the {held_out} windows"
            )
        if trial.front_end != matrix.front_end:
            reference = replace(self, precision=FLOAT32).fit(matrix, seen)
        right, in_floats = int(np.sum(labels == y)), int(np.sum(reference.predict(X) == y))
        if loses_too_much(in_floats - right, len(y), self.precision):
            raise ValueError(
                f"In {self.precision.name}, accuracy on {held_out} windows falls from "
                f"{in_floats / len(y):.1%} to {right / len(y):.1%}. {remedies(self.precision)}"
            )
        return agreement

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
        # A step with copy=False writes over its input.
        return converter_for(flatten(make_pipeline(*steps, estimator).fit(X.copy(), y)), X)


def _hold_out_a_fifth(index: WindowIndex) -> tuple[Indices, Indices]:
    """The last fifth of each class's windows, or its last, and the rest that share no sample."""
    rank, total = rank_in_class(index.classes)
    is_unseen = rank >= np.maximum(total - np.maximum(total // 5, 1), 1)
    unseen = np.flatnonzero(is_unseen)
    return index.clear_of(np.flatnonzero(~is_unseen), unseen), unseen
