"""Builds models from a converter, and picks the integer one that strays least."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._base.blas import one_thread
from harcore.classifiers.converter import Converter
from harcore.classifiers.ranges import candidate_ranges
from harcore.data.arrays import Floats
from harcore.pipeline.encoding import Sections
from harcore.pipeline.model import Model
from harcore.pipeline.sections import FLOAT32, Precision

#: Rows on which candidates are compared, and the most scores that all of those may have.
_TRIAL_ROWS = 1000
_TRIAL_SCORES = 2_000_000


@one_thread()
def convert(converter: Converter, precision: Precision, rows: Floats | None) -> Sections:
    """`rows` are needed for integers."""
    if precision is FLOAT32:
        return converter.in_floats()
    assert rows is not None
    reference = assemble(converter, converter.in_floats())
    rows = reference.checked_rows(rows)
    count = min(len(rows), _TRIAL_ROWS, max(_TRIAL_SCORES // reference.scores(rows[:1]).size, 20))
    trial = rows[np.linspace(0, len(rows) - 1, count).astype(np.intp)]
    expected = reference.scores(trial)

    def straying(sections: Sections) -> float:
        # Scores matter on a scale of 1, and an outlier that saturates must not outweigh the rest.
        errors = assemble(converter, sections).scores(trial) - expected
        return float(np.minimum(np.abs(errors), 1).mean())

    candidates = candidate_ranges(converter.affine.apply(rows))
    return min((converter.in_integers(precision, ranges) for ranges in candidates), key=straying)


def assemble(converter: Converter, sections: Sections, **description: Any) -> Model:
    return Model(sections, labels=converter.labels, origin=converter.origin, **description)


def record_agreement(model: Model, agreement: float) -> None:
    assert model.origin is not None
    model.origin = replace(model.origin, agreement=agreement)


def checked_agreement(
    labels: NDArray[Any],
    expected: NDArray[Any],
    precision: Precision,
    least: float | None,
    rows: str,
) -> float:
    """The share of labels that are as expected. Raises if it is below the least allowed."""
    least = precision.min_agreement if least is None else least
    if not (isinstance(least, int | float) and 0 <= least <= 1):
        raise ValueError(f"min_agreement must be from 0 to 1, not {least!r}.")
    agreement = float(np.mean(labels == expected))
    if agreement < least:
        wider = {"int8": 'Use precision="int16", put', "int16": 'Use precision="float32", put'}
        raise ValueError(
            f"In {precision.name}, only {agreement:.1%} of the {len(labels):,} {rows} keep their "
            f"label, and {least:.1%} must. {wider.get(precision.name, 'Put')} a StandardScaler "
            "before a classifier that has none, take any large offset off the channels, or lower "
            "min_agreement to accept this."
        )
    return agreement
