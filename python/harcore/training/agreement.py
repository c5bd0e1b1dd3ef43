"""What a model may lose by conversion: agreement with its float self, and accuracy."""

from dataclasses import replace
from numbers import Real

from harcore.pipeline.model import Model
from harcore.pipeline.precision import Precision

#: Two fits of one recipe differ by chance, so a loss of this few windows shows nothing.
_MOST_WINDOWS_LOST = 5


def checked_min_agreement(least: object) -> float | None:
    if least is not None and not (isinstance(least, Real) and 0 <= float(least) <= 1):
        raise ValueError(f"min_agreement must be from 0 to 1, not {least!r}.")
    return None if least is None else float(least)


def record_agreement(model: Model, agreement: float) -> None:
    assert model._source is not None
    model._source = replace(model._source, agreement=agreement)


def require_agreement(
    agreement: float, least: float, precision: Precision, rows: str, cause: str | None = None
) -> None:
    """`rows` says what it was measured on."""
    if agreement < least:
        raise ValueError(
            f"In {precision.name}, only {agreement:.1%} of {rows} keep their label, and "
            f"{least:.1%} must. {cause or remedies(precision)} Or lower min_agreement to accept it."
        )


def loses_too_much(lost: float, windows: int, precision: Precision) -> bool:
    """`lost` is how many more of the held-out windows float32 labelled rightly."""
    return lost > max(_MOST_WINDOWS_LOST, precision.max_loss * windows)


def remedies(precision: Precision) -> str:
    wider = {"int8": 'Use precision="int16". ', "int16": 'Use precision="float32". '}
    return (
        f"{wider.get(precision.name, '')}It may also help to scale the features, or to take a "
        "large offset off the channels."
    )
