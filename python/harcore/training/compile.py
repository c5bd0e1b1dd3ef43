"""`harcore.compile`."""

import copy
import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from harcore import _core
from harcore._base.arguments import whole_number, window_shape
from harcore.classifiers.preprocessing import flatten
from harcore.classifiers.trees.forest import ForestConverter
from harcore.data.arrays import as_rows, require_same_columns
from harcore.data.channels import numbered_channels
from harcore.features.counts import checked_units
from harcore.features.estimator import Features
from harcore.features.front_end import FrontEnd, feature_set
from harcore.pipeline.extraction import as_windows
from harcore.pipeline.model import Model
from harcore.pipeline.precision import FLOAT32, precision_named
from harcore.training.agreement import checked_min_agreement, record_agreement, require_agreement
from harcore.training.conversion import Fitted, converter_for
from harcore.training.front_end import in_counts, peaks_of

_TIES = (
    "Tied distances are the cause, as is usual with whole-number features: scikit-learn picks "
    "among equally near rows in no stated order, and harcore takes the oldest. Fit a BoundedKNN, "
    "which compiles exactly."
)


def compile(
    estimator: Any,
    precision: str = "float32",
    calibration: Any = None,
    *,
    min_agreement: float | None = None,
    stop_margin: int | None = None,
    features: Features | None = None,
    window: int | None = None,
    step: int | None = None,
    unit_per_count: Any = None,
) -> Model:
    """Converts a fitted scikit-learn classifier. Neither it nor `calibration` is changed.

    Args:
        estimator: A classifier, a pipeline that ends in one, or a fitted search.
        precision: "float32" gives the same labels. "int16" and "int8" classify in integers.
        calibration: Typical input, as the estimator takes it. Integers need it to choose their
            scales, and the share that keep their label becomes `Model.agreement`.
        min_agreement: The least that share may be: by default 0.99, or 0.97 for int8.
        stop_margin: For a forest: stop the vote once a class leads by more than this many trees.
            That is quicker on a device, and may change a label.
        features: What gave the estimator's rows. With it, or with `Features` as the first step of
            a pipeline, the model also takes samples.
        window: The samples in each window that the rows came from, unless `features` knows.
        step: Samples from one window to the next: by default half a window.
        unit_per_count: What one of the sensor's counts is worth, as in `train`.

    Returns:
        A model that gives the estimator's labels, apart from ties within rounding.

    Raises:
        ValueError: A step cannot be matched, or too few labels are kept. The message says which.

    Examples:
        >>> from sklearn.svm import SVC
        >>> svc = SVC().fit([[0, 0], [0, 1], [5, 5], [5, 6]], ["sit", "sit", "run", "run"])
        >>> compile(svc).predict_one([4, 5])
        'run'
    """
    chosen, least = precision_named(precision), checked_min_agreement(min_agreement)
    least = chosen.min_agreement if least is None else least
    if calibration is None and chosen is not FLOAT32:
        raise ValueError(
            f"{precision} needs typical rows to choose its scales: give calibration=X."
        )
    steps, windows, rows = list(flatten(estimator)), None, calibration
    if type(steps[0]) is Features:
        if features is not None:
            raise ValueError("The pipeline begins with its own Features: leave out features.")
        features = steps.pop(0)
        if calibration is not None:
            windows, rows = as_windows(calibration), features.transform(calibration)
    names = getattr(steps[0], "feature_names_in_", None)
    names = None if names is None else names.tolist()
    require_same_columns(rows, names)
    rows = None if rows is None else as_rows(rows, "calibration")
    converter = converter_for(steps, rows)
    if stop_margin is not None:
        if not isinstance(converter, ForestConverter):
            raise ValueError("Only a forest has a stop_margin: leave it out.")
        converter.lead = min(
            whole_number("stop_margin", stop_margin, 1, _core.MAX_TREES), converter.lead
        )
    fitted = Fitted(converter, rows, names)
    if features is not None:
        front = _front_end(features, converter.affine.inputs, window, step, unit_per_count)
        if names is not None and set(names) == set(front.names):
            front = replace(front, select=tuple(names))
        if chosen is not FLOAT32:
            front = in_counts(front, None if windows is None else peaks_of(windows))
        fitted = Fitted(converter, rows, names or front.names, front, front.layout)
    elif any(option is not None for option in (window, step, unit_per_count)):
        raise ValueError("window, step and unit_per_count are for a model with features.")
    model = fitted.model(chosen)
    # scikit-learn warns of rows without the names that it was fitted with.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        tied = converter.share_lost_to_ties()
        if rows is None:
            require_agreement(1 - tied, least, chosen, "the training rows", _TIES)
            return model
        # A step with copy=False writes over its input.
        expected = estimator.predict(copy.deepcopy(calibration) if windows is None else calibration)
    labels = model.predict(rows if windows is None else model._features_of(windows))
    agreement = float(np.mean(labels == expected))
    cause = _TIES if tied else None
    require_agreement(agreement, least, chosen, f"the {len(rows):,} calibration rows", cause)
    record_agreement(model, agreement)
    return model


def _front_end(
    features: Features, inputs: int, window: int | None, step: int | None, unit_per_count: Any
) -> FrontEnd:
    if not isinstance(features, Features):
        raise ValueError(
            "features must know its channels, as harcore.Features(name, channels=...) does, "
            f"not be {features!r}."
        )
    size = getattr(features, "size_", None)
    if None not in (size, window) and size != window:
        raise ValueError(f"The features were fitted on windows of {size}: leave out window.")
    if size is None and window is None and features.name not in ("uci", "wisdm"):
        raise ValueError(
            "Give window=, the samples in each window that the estimator was fitted on."
        )
    usual = size or feature_set(features.name).window
    count = features._channel_count()
    front = features._front_end(
        *window_shape(usual if window is None else window, step, features.rate), count
    )
    if len(front.names) != inputs:
        raise ValueError(
            f"The estimator takes {inputs} features, but these are {len(front.names)}."
        )
    channels = numbered_channels(count) if features.channels is None else list(features.channels)
    return replace(front, sensor_units=checked_units(unit_per_count, channels))
