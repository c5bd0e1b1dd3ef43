"""From labelled data to a model."""

from typing import Any

from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.features.front_end import DEFAULT_SET
from harcore.pipeline.model import Model
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe


def train(
    data: Recordings | Table,
    window: int | None = None,
    step: int | None = None,
    capacity: int | None = None,
    *,
    features: Any = DEFAULT_SET,
    classifier: Any = "knn",
    precision: str = "float32",
    min_agreement: float | None = None,
    unit_per_count: Any = None,
    random_state: Any = None,
    n_jobs: int | None = 1,
) -> Model:
    """Trains a recogniser: windows, features, scaling and a classifier.

    Args:
        data: Labelled recordings, or a table of features. A model trained on a table takes only
            rows of features, and imputes missing values if the table had any.
        window: Samples in a window: by default 128 (200 for "wisdm"), or the longest recording
            if that is shorter.
        step: Samples from one window to the next: by default half a window.
        capacity: The most windows that a kNN ever stores: by default 500, or the classifier's.
        features: The feature set, by name or as `Features`.
        classifier: "knn", "linear-svm", "rbf-svm", "forest", or an estimator that `compile` takes,
            of which a copy is fitted. Only a kNN keeps learning.
        precision: "float32", or "int16" or "int8" for a model with no floating point.
        min_agreement: For integers, the least share of held-out windows that must keep their
            label: by default 0.99, or 0.97 for int8.
        unit_per_count: What one of the sensor's 16-bit counts is worth in the data's units: one
            number, or one for each channel. With it the model also takes raw counts.
        random_state: Seeds the classifier: by default its own seed, or else 0.
        n_jobs: Threads for feature extraction; -1 is every core.
    """
    recipe = Recipe.of(classifier, capacity, precision, min_agreement, random_state)
    return recipe.fit_and_verify(
        FeatureMatrix.of(data, window, step, features, n_jobs, unit_per_count)
    )
