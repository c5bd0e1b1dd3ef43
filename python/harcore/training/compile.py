"""`harcore.compile`."""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, LinearSVC, NuSVC
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.validation import check_is_fitted

from harcore import _core
from harcore._base.arguments import one_of, whole_number, window_shape
from harcore.classifiers.converter import Converter
from harcore.classifiers.knn.converter import convert_bounded, convert_neighbours
from harcore.classifiers.knn.estimator import BoundedKNN
from harcore.classifiers.preprocessing import flatten, fold, refuse
from harcore.classifiers.svm.linear import LinearConverter
from harcore.classifiers.svm.rbf import RbfConverter
from harcore.classifiers.trees.forest import ForestConverter
from harcore.data.arrays import Floats, as_rows, require_same_columns
from harcore.data.labels import LabelTable
from harcore.features.affine import Affine, Reals
from harcore.features.counts import checked_units
from harcore.features.estimator import Features
from harcore.features.extraction import as_windows
from harcore.features.front_end import FrontEnd, feature_set
from harcore.pipeline.model import Model
from harcore.pipeline.sections import FLOAT32, PRECISIONS
from harcore.training.calibration import assemble, checked_agreement, convert, record_agreement
from harcore.training.front_end import behind, in_counts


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
    """Converts a fitted scikit-learn classifier, pipeline or search. The estimator is unchanged.

    Args:
        precision: "float32" gives the same labels. "int16" and "int8" classify in integers.
        calibration: Typical input, as the estimator takes it. Integers need it to choose their
            scales, and the share that keep their label becomes `Model.agreement`.
        min_agreement: A lower agreement raises ValueError: by default 0.99, or 0.97 for int8.
        stop_margin: For a forest: stop the vote once a class leads by more than this many trees.
            That is quicker on a device, and may change a label.
        features: What gave the estimator's rows. With it, or with `Features` as the first step of
            a pipeline, the model also takes samples; the next three are then as in `train`.
    """
    chosen = PRECISIONS[one_of("precision", precision, PRECISIONS)]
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
    sections, layout = convert(converter, chosen, rows), None
    if features is not None:
        front = _front_end(features, converter.affine.inputs, window, step, unit_per_count)
        if names is not None and set(names) == set(front.names):
            front = replace(front, select=tuple(names))
        front = front if chosen is FLOAT32 else in_counts(front, windows)
        sections, layout, names = behind(front, sections, rows), front.layout, names or front.names
    elif any(option is not None for option in (window, step, unit_per_count)):
        raise ValueError("window, step and unit_per_count are for a model with features.")
    model = assemble(converter, sections, feature_names=names, layout=layout)
    if rows is not None:
        labels = model.predict(rows if windows is None else model.features_of(windows))
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            expected = estimator.predict(calibration)
        agreement = checked_agreement(labels, expected, chosen, min_agreement, "calibration rows")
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
    count = features.channel_count()
    front = features.front_end(*window_shape(usual if window is None else window, step), count)
    if len(front.names) != inputs:
        raise ValueError(
            f"The estimator takes {inputs} features, but these are {len(front.names)}."
        )
    return replace(front, sensor_units=checked_units(unit_per_count, count))


def _convert_svc(svc: Any, affine: Affine, typical: Reals | None) -> Converter:
    if svc.kernel not in ("linear", "rbf"):
        raise refuse(svc, f"its kernel is {svc.kernel!r}, not 'linear' or 'rbf'")
    return (LinearConverter if svc.kernel == "linear" else RbfConverter)(svc, affine, typical)


#: Each takes the classifier, the stage before it, and a typical row of that stage's output.
CONVERTERS: dict[type, Callable[[Any, Affine, Reals | None], Converter]] = {
    SVC: _convert_svc,
    NuSVC: _convert_svc,
    LinearSVC: LinearConverter,
    LogisticRegression: LinearConverter,
    LinearDiscriminantAnalysis: LinearConverter,
    RandomForestClassifier: ForestConverter,
    ExtraTreesClassifier: ForestConverter,
    DecisionTreeClassifier: ForestConverter,
    KNeighborsClassifier: convert_neighbours,
    BoundedKNN: convert_bounded,
}


def converter_for(flattened: Iterable[Any], rows: Floats | None) -> Converter:
    *steps, classifier = flattened
    if type(classifier) not in CONVERTERS:
        supported = ", ".join(kind.__name__ for kind in CONVERTERS)
        unfitted_search = "fit it first; " if hasattr(classifier, "refit") else ""
        raise refuse(classifier, f"{unfitted_search}the classifier must be one of {supported}")
    try:
        check_is_fitted(classifier)
    except NotFittedError:
        raise refuse(classifier, "it is not fitted yet") from None
    inputs = next(s.n_features_in_ for s in [*steps, classifier] if hasattr(s, "n_features_in_"))
    affine = fold(steps, inputs)

    typical = None
    if rows is not None:
        if rows.shape[1] != inputs or len(rows) == 0:
            raise ValueError(f"calibration must have rows of {inputs} features, not {rows.shape}.")
        _core.check_features(rows, affine.fill is not None)
        typical = np.median(affine.apply(rows[:: len(rows) // 200 + 1]), axis=0)
    converter = CONVERTERS[type(classifier)](classifier, affine, typical)
    if not hasattr(converter, "labels"):
        converter.labels = LabelTable.empty().including(classifier.classes_)

    def transform(values: Any) -> Any:
        # Scalers round differently in float32, so this follows the type that they will be given.
        values = values.astype(np.float64 if rows is None else rows.dtype)
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            for step in steps:
                values = step.transform(values)
        return values

    if isinstance(converter, ForestConverter):
        converter.fold_scaling(transform)
    return converter
