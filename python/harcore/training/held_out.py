"""Gives a fitted classifier its decision stage, by way of fits that each leave some people out."""

import warnings
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from harcore import _core
from harcore.classifiers.converter import Converter
from harcore.classifiers.knn.converter import KnnConverter
from harcore.data.arrays import Floats
from harcore.data.runs import begins_run
from harcore.data.windows import Indices
from harcore.features.affine import Reals
from harcore.pipeline.model import Model
from harcore.training.calibration import (
    Assessed,
    DecisionOptions,
    Fixed,
    assessing_spec,
    calibrate,
    inner_splits,
)
from harcore.training.conversion import Fitted
from harcore.training.familiarity import ClassSpread
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.rows import TrainingRows

#: The most rows for each of those fits, unless it is of the quick kNN.
_ROWS_FOR_A_SLOW_FIT = 2000


def fit_decision(
    fitted: Fitted,
    options: DecisionOptions,
    training: TrainingRows,
    rows: Indices,
    fit: Callable[[TrainingRows], Converter],
) -> Fitted:
    """`rows` are the whole training side, in time order, and `fit` fits the classifier."""
    matrix, front, labels = training.matrix, fitted.front_end, fitted.converter.labels
    assert front is not None
    assert matrix.layout is not None
    codes = labels.encode(matrix.y[rows])
    assert codes is not None
    is_knn = isinstance(fitted.converter, KnnConverter)
    costs = np.full((len(rows), len(labels)), _core.LARGEST_COST, np.int32)
    assessments, is_assessed = np.zeros((len(rows), 2), np.int32), np.zeros(len(rows), bool)

    of_strangers, splits = inner_splits(matrix.index, rows)
    for known, held in splits:
        part = training.within(known, len(training.X) if is_knn else _ROWS_FOR_A_SLOW_FIT)
        converter = _fit_if_possible(fit, part)
        if converter is not None:
            # A class that the fit lacks says nothing of how it does on its own classes.
            held = held[np.isin(matrix.y[held], converter.labels.classes)]
            places, columns = (
                rows.searchsorted(held),
                [labels.codes[c] for c in converter.labels.items],
            )
            own, assessments[places] = _assess(converter, _spread(converter, part), matrix.X[held])
            costs[places[:, None], columns], is_assessed[places] = own, True
    spread = _spread(fitted.converter, training)
    if not is_assessed.any():
        # With too few windows to hold any out, nothing can say what is unfamiliar.
        costs, assessments = _assess(fitted.converter, spread, matrix.X[rows])
        options, of_strangers, is_assessed[:] = replace(options, reject=0), False, True

    recordings = matrix.index.recording[rows].astype(np.int64)
    calibration = calibrate(
        options,
        Assessed(costs[is_assessed], assessments[is_assessed], recordings[is_assessed]),
        codes[is_assessed].astype(np.int64),
        spread,
        counts=np.bincount(codes, minlength=len(labels)),
        bouts=_median_bouts(matrix, rows, codes.astype(np.int64)),
        shape=(front.size, front.step, matrix.layout.rate),
        of_strangers=of_strangers,
        has_distance=is_knn,
    )
    return replace(fitted, calibration=calibration)


def _fit_if_possible(
    fit: Callable[[TrainingRows], Converter], part: TrainingRows
) -> Converter | None:
    """Part of the rows may be too few for a classifier that all of them suit."""
    if (part.y == part.y[:1]).all():
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return fit(part)
    except ValueError:
        return None


def _spread(converter: Converter, training: TrainingRows) -> ClassSpread:
    codes, classes = converter.labels.encode(training.y), len(converter.labels)
    assert codes is not None
    return ClassSpread.of(training.X, codes.astype(np.int64), classes, converter.affine.columns)


def _assess(converter: Converter, spread: ClassSpread, X: Floats) -> tuple[Fixed, Fixed]:
    spec = converter.for_trial().with_(assessing_spec(spread))
    return Model(spec, labels=converter.labels)._assess(X)


def _median_bouts(matrix: FeatureMatrix, rows: Indices, codes: Indices) -> Reals:
    """For each class, in samples."""
    assert matrix.bouts is not None
    lengths, recordings = matrix.bouts[rows], matrix.index.recording[rows]
    begins = begins_run(codes, lengths, recordings)
    return np.array(
        [np.median(lengths[begins & (codes == code)]) for code in range(codes.max() + 1)]
    )
