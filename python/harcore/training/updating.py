"""Trains a model in an earlier one's feature space, so that its wearers' states still apply."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from harcore._base.arguments import window_shape
from harcore._core import INNER_LIMIT, NO_LABEL
from harcore.classifiers.knn.store import Inheritance
from harcore.data.labels import LabelTable, require_one_family
from harcore.features.affine import Affine
from harcore.features.counts import checked_units
from harcore.features.front_end import DEFAULT_SET, FrontEnd
from harcore.features.sets import FEATURE_SETS
from harcore.pipeline.decisions import default_unknown
from harcore.pipeline.extraction import extract, extractor_for
from harcore.pipeline.knn_settings import GUARDED
from harcore.pipeline.model import Model
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.precision import FLOAT32
from harcore.pipeline.stages.affine import AffineSpec, FixedAffineSpec
from harcore.pipeline.stages.front_end import WindowSpec
from harcore.pipeline.stages.guarded import FactorySpec, WearerState
from harcore.pipeline.stages.knn import KnnSpec
from harcore.pipeline.stages.spec import Array
from harcore.training.feature_matrix import FeatureMatrix
from harcore.training.recipe import Recipe

_WINDOWS_TO_COMPARE = 50


def inherited(base: object, classifier: object, given: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `Recipe.of`, with the base's for those that were left out."""
    if not isinstance(base, Model):
        raise ValueError(f"base must be a Model, not {type(base).__name__}: see load.")
    if base.settings is None or base.settings.scheme != GUARDED or base.window is None:
        raise ValueError(
            "A base must be a guarded kNN that was trained on recordings, as only that keeps its "
            "wearer's rows apart. Leave out base=."
        )
    if classifier != "knn" or given["scheme"] not in (None, GUARDED):
        raise ValueError("A model with a base is a guarded kNN. Leave out classifier= and scheme=.")
    if given["precision"] not in (FLOAT32.name, base.precision):
        raise ValueError(f"The base is in {base.precision}, which must stay. Leave out precision=.")
    for name in ("projection", "min_agreement"):
        if given[name] is not None:
            raise ValueError(f"The base's feature space is kept as it is. Leave out {name}=.")
    own = vars(base.settings) | {"history": base._history_samples}
    if base.unknown != default_unknown(base.classes_.tolist()):
        own["unknown"] = base.unknown
    return given | {name: value for name, value in own.items() if given[name] is None}


def train_on_base(
    base: Model,
    recipe: Recipe,
    data: Any,
    window: Any,
    step: Any,
    features: Any,
    n_jobs: int | None,
    unit_per_count: Any,
) -> Model:
    """Fits new prototypes and a new decision stage. Every stage before those is the base's."""
    knn, kept = recipe.classifier, base._constants
    asked = window or base.window, step or base.step
    if window_shape(*asked, base.rate) != (base.window, base.step):
        raise ValueError(
            f"The base's window of {base.window} and step of {base.step} must stay. "
            "Leave out window= and step=."
        )
    matrix = _matrix_of(base, data, features, n_jobs)
    front = matrix.front_end
    assert front is not None
    if matrix.feature_names != base.feature_names or not _gives_the_same(base, matrix):
        raise ValueError("These are not the base's features. Give features= as it was given then.")

    # A wearer may have filled all of the base's room, and must lose none of it.
    room, classes = kept[KnnSpec].capacity - kept[FactorySpec].size, len(np.unique(matrix.y))
    if knn.capacity - room < classes:
        raise ValueError(
            f"The base's wearers may have {room:,} rows, which leaves too few for {classes:,} "
            f"classes. Use capacity={room + max(classes, kept[FactorySpec].size)} or more."
        )
    labels = LabelTable(base._labels.array[: kept[FactorySpec].classes])
    require_one_family([labels.items[0], *matrix.y[:1].tolist()])
    knn = replace(knn, inheritance=Inheritance(_affine_of(kept, matrix), room, labels))
    in_floats = replace(recipe, classifier=knn, precision=FLOAT32)
    fitted = in_floats.fit_classifier(matrix, np.arange(len(matrix.y)))
    trial = fitted.converter.in_floats()
    search = replace(trial[KnnSpec], number_type=kept[KnnSpec].number_type)
    rows = trial[FactorySpec].rows
    if search.in_integers:
        limit = (kept.get(FixedAffineSpec) or kept[AffineSpec]).limit
        rows = np.rint(rows).clip(-limit, limit)
    numbers = [fitted.converter.labels.codes.get(label, NO_LABEL) for label in labels.items]
    spec = kept.stages("identity", "input", "features", "affine").with_(
        search,
        replace(trial[FactorySpec], knn=search, rows=rows).succeeding(kept[FactorySpec], numbers),
        WearerState.empty(search),
        fitted.decision(trial, front),
        fitted.stillness,
    )
    if units := checked_units(unit_per_count, front.channels, base.units):
        spec = spec.with_(spec[WindowSpec].taking_counts(units))
    return replace(fitted, layout=base.layout).described(spec)


def _matrix_of(base: Model, data: Any, features: Any, n_jobs: int | None) -> FeatureMatrix:
    """The features as the base's own front end gives them, which may be in integers."""
    if isinstance(features, str) and features == DEFAULT_SET:
        features = _features_like(base)
    matrix = FeatureMatrix.of(base._conform(data), base.window, base.step, features, n_jobs)
    counts = base._constants[WindowSpec].counts_per_unit
    if counts is None or matrix.front_end is None or matrix.windows is None:
        return matrix
    front = replace(matrix.front_end, own_units=tuple((1 / counts.astype(float)).tolist()))
    X = extract(extractor_for(front.spec()), matrix.windows, 1)
    return replace(matrix, X=X, front_end=front)


def _gives_the_same(base: Model, matrix: FeatureMatrix) -> bool:
    """Whether the base's front end agrees on the features that it uses."""
    assert matrix.windows is not None
    some = slice(None, None, len(matrix.y) // _WINDOWS_TO_COMPARE + 1)
    used = _affine_of(base._constants, matrix).columns
    own, theirs = matrix.X[some, used], base._features_of(matrix.windows[some])[:, used]
    return bool(np.allclose(own, theirs, rtol=1e-3, atol=1e-2 * own.std(axis=0)))


def _features_like(base: Model) -> Any:
    """A model keeps its features' names, but not their set's."""
    assert base.layout is not None
    wanted, window = base.feature_names or (), base._constants[WindowSpec]
    offered = {}
    for name in FEATURE_SETS:
        with suppress(ValueError):
            offered[name] = FrontEnd(name, window.size, window.step, base.layout.channels).names
    if whole := [name for name, names in offered.items() if names == wanted]:
        return whole[0]
    # Imported here because scikit-learn takes a second, and a whole set does without it.
    from harcore.features.estimator import Features

    part = (Features(n, select=wanted) for n, names in offered.items() if {*wanted} <= {*names})
    return next(part, DEFAULT_SET)


def _affine_of(spec: ModelSpec, matrix: FeatureMatrix) -> Affine:
    """What takes rows of features to the base's stored rows, apart from rounding."""
    fixed = spec.get(FixedAffineSpec)
    if fixed is None:
        stage = spec.get(AffineSpec)
        return Affine.identity(spec[KnnSpec].features) if stage is None else Affine.of(stage)
    assert matrix.front_end is not None
    units, (centre, gain) = matrix.front_end.feature_units[fixed.kept], _as_reals(fixed.scaling)
    scaling = Affine(fixed.inputs, fixed.kept, centre * units, gain / units)
    if fixed.matrix is None or fixed.finishing is None:
        return scaling
    centre, gain = _as_reals(fixed.finishing)
    return replace(scaling, matrix=fixed.matrix.T * gain, bias=-centre * gain, bound=INNER_LIMIT)


def _as_reals(rescales: Array) -> tuple[Array, Array]:
    """Their centres and gains."""
    return rescales[:, 0].astype(float), np.ldexp(rescales[:, 1].astype(float), -rescales[:, 2])
