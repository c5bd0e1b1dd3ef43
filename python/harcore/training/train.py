"""From labelled data to a model."""

from typing import Any

from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.features.front_end import DEFAULT_SET
from harcore.pipeline.knn_settings import LSH
from harcore.pipeline.model import Model
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe
from harcore.training.updating import inherited, train_on_base


def train(
    data: Recordings | Table,
    window: int | str | None = None,
    step: int | str | None = None,
    capacity: int | None = None,
    *,
    features: Any = DEFAULT_SET,
    classifier: Any = "knn",
    k: int | None = None,
    scheme: str | None = None,
    metric: str | None = None,
    weights: str | None = None,
    prototypes: str | None = None,
    projection: int | None = None,
    history: int | str | None = None,
    index: LSH | None = None,
    recall: float | None = None,
    reject: float = 0.02,
    smoothing: float | str = "auto",
    unknown: Any = None,
    augment: bool = True,
    base: Model | None = None,
    precision: str = "float32",
    min_agreement: float | None = None,
    unit_per_count: Any = None,
    random_state: Any = None,
    n_jobs: int | None = 1,
) -> Model:
    """Trains a recogniser: windows, features, scaling, a classifier and a decision stage.

    Args:
        data: Labelled recordings, or a table of features. A model trained on a table takes only
            rows of features, and imputes missing values if the table had any.
        window: Samples in a window, or a time such as "2s". By default it is chosen from the rate
            and the length of the bouts, or is 128 for "uci" and 200 for "wisdm".
        step: The same from one window to the next. By default it is half of a window that is
            given, and a quarter of one that is chosen.
        capacity: The most windows that a kNN ever stores: by default 500, or the classifier's.
        features: The feature set, by name or as `Features`.
        classifier: "knn", "linear-svm", "rbf-svm", "forest", "boosted", or an estimator that
            `compile` takes, of which a copy is fitted. Only a kNN keeps learning.
        k: Neighbours that vote: by default 16 if guarded, or else 5. This and the next eight are
            only for a kNN, and override the parameters of a `BoundedKNN` given as `classifier`.
        scheme: How it learns. "guarded" keeps the wearer's rows apart, doubts them and can undo
            them, and is the default for recordings. "adaptive" trusts every label, and is the
            default for a table or an index. The others are those of `BoundedKNN`.
        metric: "euclidean", the default, or "manhattan".
        weights: How the votes count: "steep", the default if guarded; "personal", the default
            otherwise; "uniform" or "distance".
        prototypes: How the windows are reduced to `capacity`: "cluster", the default, or "sample".
        projection: The dimensions to project the features to: by default 24, or 0 for a
            `BoundedKNN`. With 0, each is only scaled to [0, 1].
        history: How far back `learn_last` can reach, in samples or as a time: by default "10s".
        index: An `LSH` index, in place of the exact search.
        recall: Short for an index that finds about this share of the true neighbours.
        reject: The share of a new wearer's known activity that may be called unknown; 0 for none.
            This and the next three are for recordings.
        smoothing: How much evidence a change of label needs, in nats: "auto" chooses it, and 0 is
            none. With `reject=0` too, the model has no decision stage.
        unknown: The label for unknown motion, which may be a class. By default it is a class named
            null, other, unknown, background or none; otherwise "unknown", or -1 among numbers.
        augment: Whether also to train on copies of the windows with each device turned a little.
        base: An earlier guarded model, whose wearers' saved states this one is to accept. Its
            window, features, projection and precision are kept, and its kNN's settings are the
            defaults. The prototypes, the classes and the decision stage are from `data` alone.
        precision: "float32", or "int16" or "int8" for a model with no floating point.
        min_agreement: For integers, the least share of held-out windows that must keep their
            label. By default only their accuracy is checked.
        unit_per_count: The sensors' ranges, such as `{"acc": "8g", "gyro": "2000dps"}`; or
            what one of their 16-bit counts is worth in the data's units: one
            number, or one for each channel. With it the model also takes raw counts.
        random_state: Seeds the classifier: by default its own seed, or else 0.
        n_jobs: Threads for feature extraction, and for the trees of "forest"; -1 is every core.

    Returns:
        The model, fitted to all of the data.

    Raises:
        ValueError: An argument is not valid, or there are not windows of two classes. Or, on
            held-out windows, an integer model loses over 5 of them and over 1 point of accuracy
            (3 for int8) against float32, or falls short of `min_agreement`.

    Examples:
        >>> import numpy as np
        >>> from harcore import Recordings
        >>> time = np.arange(1000)[:, None]
        >>> signals = [np.sin(time * [0.1, 0.2, 0.3]), np.sin(time * [0.5, 0.7, 0.9]) * 3]
        >>> model = train(Recordings.from_arrays(signals, ["walk", "run"], rate=50), window=128)
        >>> model.push(signals[1][:128]).tolist()
        ['run']
    """
    options: dict[str, Any] = {
        "precision": precision,
        "min_agreement": min_agreement,
        "random_state": random_state,
        "capacity": capacity,
        "k": k,
        "scheme": scheme,
        "metric": metric,
        "weights": weights,
        "prototypes": prototypes,
        "projection": projection,
        "history": history,
        "index": index,
        "recall": recall,
        "reject": reject,
        "smoothing": smoothing,
        "unknown": unknown,
        "augment": augment,
    }
    if base is not None:
        recipe = Recipe.of(classifier, **inherited(base, classifier, options))
        return train_on_base(base, recipe, data, window, step, features, n_jobs, unit_per_count)
    recipe = Recipe.of(classifier, n_jobs=n_jobs, **options)
    matrix = FeatureMatrix.of(data, window, step, features, n_jobs, unit_per_count)
    return recipe.fit_and_verify(matrix)
