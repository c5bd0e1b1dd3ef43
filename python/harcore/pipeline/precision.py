"""The number types that a classifier can work in."""

from dataclasses import dataclass

from harcore._base.arguments import one_of
from harcore._core import NumberType


@dataclass(frozen=True)
class Precision:
    """A number type, and what a model may lose by using it.

    Attributes:
        largest: The largest magnitude of an integer; 0 for floats.
        min_agreement: The share of labels that `compile` must keep, unless told otherwise.
        max_loss: The accuracy that a trained model may lose against float32.
    """

    name: str
    number_type: NumberType
    dtype: str
    largest: int
    min_agreement: float
    max_loss: float


FLOAT32 = Precision("float32", NumberType.FLOAT32, "<f4", 0, 0.99, 0.0)
PRECISIONS = {
    "float32": FLOAT32,
    "int16": Precision("int16", NumberType.INT16, "<i2", 32767, 0.99, 0.01),
    "int8": Precision("int8", NumberType.INT8, "i1", 127, 0.97, 0.03),
}


def precision_named(name: object) -> Precision:
    return PRECISIONS[one_of("precision", name, PRECISIONS)]


def precision_of(number_type: NumberType) -> Precision:
    return PRECISIONS[number_type.name.lower()]
