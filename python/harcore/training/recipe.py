"""How a model is fitted to a feature matrix, for each kind of classifier."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harcore._base.arguments import one_of, seed_from
from harcore._base.blas import one_thread
from harcore.classifiers.knn.settings import KnnSettings
from harcore.data.arrays import Floats
from harcore.data.labels import rank_in_class
from harcore.data.window_index import WindowIndex
from harcore.data.windows import Indices
from harcore.features.affine import Affine, fit_min_max
from harcore.features.projection import fit_projection
from harcore.pipeline.learner import Learner
from harcore.pipeline.model import Model
from harcore.pipeline.sections import FLOAT32, PRECISIONS, Precision, affine_section, knn_section
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.front_end import behind, in_counts

CLASSIFIERS = ("knn", "linear-svm", "rbf-svm", "forest")


@dataclass(frozen=True)
class Recipe:
    """`classifier` is `KnnSettings`, or else a name or an estimator for scikit-learn to fit."""

    classifier: Any
    precision: Precision
    seed: int
    min_agreement: float | None

    @classmethod
    def of(
        cls,
        classifier: Any,
        capacity: int | None,
        precision: str,
        min_agreement: float | None,
        random_state: Any,
    ) -> "Recipe":
        if random_state is None:
            random_state = getattr(classifier, "random_state", None)
        if not isinstance(classifier, KnnSettings) and not hasattr(classifier, "fit"):
            one_of("classifier", classifier, CLASSIFIERS)
        if callable(getattr(classifier, "settings", None)):
            classifier = classifier.settings()
        elif classifier == "knn":
            classifier = KnnSettings()
        if capacity is not None:
            if not isinstance(classifier, KnnSettings):
                raise ValueError("Only the bounded kNN has a capacity: leave it out.")
            classifier = replace(classifier, capacity=capacity)
        chosen = PRECISIONS[one_of("precision", precision, PRECISIONS)]
        seed = 0 if random_state is None else seed_from(random_state)
        return cls(classifier, chosen, seed, min_agreement)

    def fit(self, matrix: FeatureMatrix, rows: Indices) -> Model:
        """Fits every stage to these rows alone."""
        return self._fit(matrix, rows)[0]

    def fit_and_verify(self, matrix: FeatureMatrix) -> Model:
        """Fits to every row. What integers cost is measured on rows that a trial fit never saw."""
        everything = np.arange(len(matrix.y))
        if self.precision is FLOAT32:
            return self.fit(matrix, everything)
        from harcore.training.calibration import checked_agreement, record_agreement

        seen, unseen = _hold_out_a_fifth(matrix.index)
        trial, original = self._fit(matrix, seen)
        agreement = checked_agreement(
            trial.predict(matrix.as_seen_by(trial, unseen)),
            original.predict(matrix.X[unseen]),
            self.precision,
            self.min_agreement,
            "held-out windows",
        )
        model = self.fit(matrix, everything)
        record_agreement(model, agreement)
        return model

    def _fit(self, matrix: FeatureMatrix, rows: Indices) -> tuple[Model, Any]:
        """The model, and what it was converted from."""
        X, y, front = matrix.X[rows], matrix.y[rows], matrix.front_end
        original: Any
        if isinstance(self.classifier, KnnSettings):
            original, affine = self._fit_knn(X, y, matrix)
            if self.precision is FLOAT32:
                return original, original

        # Only from here is scikit-learn needed, which takes a second to import.
        from harcore.classifiers.knn.converter import LearnerConverter
        from harcore.classifiers.preprocessing import flatten
        from harcore.training.calibration import assemble, convert
        from harcore.training.compile import converter_for

        if isinstance(self.classifier, KnnSettings):
            converter: Any = LearnerConverter(original, affine, "BoundedKNN")
        else:
            original = self._fit_estimator(X, y, impute=matrix.has_missing)
            converter = converter_for(flatten(original), X)
        sections = convert(converter, self.precision, X)
        if front is not None and matrix.windows is not None:
            if self.precision is not FLOAT32:
                front = in_counts(front, matrix.windows[rows])
            sections = behind(front, sections, X)
        return assemble(converter, sections, **matrix.description), original

    @one_thread()
    def _fit_knn(self, X: Floats, y: Any, matrix: FeatureMatrix) -> tuple[Model, Affine]:
        settings = self.classifier
        if settings.projection:
            affine = fit_projection(
                X, y, settings.projection, impute=matrix.has_missing, bounded=True
            )
        else:
            affine = fit_min_max(X, impute=matrix.has_missing)
        store = Learner(knn_section(settings, affine.outputs), seed=self.seed)
        store.fill(store.checked_rows(affine.apply(X)), y, self.seed, settings.prototypes)
        if settings.index is not None:
            store = store.with_settings(settings, self.seed)
        sections = store.snapshot() | affine_section(affine)
        if matrix.front_end is not None:
            sections = behind(matrix.front_end, sections, None)
        return Model(sections, labels=store.label_table, **matrix.description), affine

    def _fit_estimator(self, X: Floats, y: Any, *, impute: bool) -> Any:
        """A bare estimator gets an imputer if it needs one, and a scaler unless it is of trees."""
        from sklearn.base import clone
        from sklearn.ensemble import RandomForestClassifier
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import Pipeline, make_pipeline
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC

        named = {
            "linear-svm": SVC(kernel="linear"),
            "rbf-svm": SVC(),
            "forest": RandomForestClassifier(),
        }
        estimator = (
            named[self.classifier] if isinstance(self.classifier, str) else clone(self.classifier)
        )
        parameters = estimator.get_params()
        unseeded = (n for n, v in parameters.items() if n.endswith("random_state") and v is None)
        estimator.set_params(**dict.fromkeys(unseeded, self.seed))
        steps = [SimpleImputer(keep_empty_features=True)] if impute else []
        inner = parameters.get("estimator", estimator)
        if not isinstance(inner, Pipeline) and not hasattr(inner, "max_depth"):
            steps.append(StandardScaler())
        return make_pipeline(*steps, estimator).fit(X, y)


def _hold_out_a_fifth(index: WindowIndex) -> tuple[Indices, Indices]:
    """The last fifth of each class's windows, and before them the rest that share no sample."""
    rank, total = rank_in_class(index.classes)
    is_unseen = rank >= total - total // 5
    unseen = np.flatnonzero(is_unseen)
    seen = index.clear_of(np.flatnonzero(~is_unseen), unseen)
    if len(unseen) == 0 or len(np.unique(index.classes[seen])) < 2:
        raise ValueError(
            "There are too few windows to check an integer model on some that it has not seen. "
            'Record more, or use precision="float32".'
        )
    return seen, unseen
