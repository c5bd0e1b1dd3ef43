"""Writes the constant sections that cpp/include/harcore/model/ reads."""

import struct
from dataclasses import dataclass, replace

import numpy as np

from harcore import _core
from harcore._base.arguments import whole_number
from harcore._core import NumberType, Section, TieRule
from harcore.classifiers.knn.lsh import read_lsh
from harcore.classifiers.knn.settings import METRICS, SCHEMES, WEIGHTS, KnnSettings
from harcore.features.affine import Affine
from harcore.pipeline.encoding import Cursor, Sections, array, words


@dataclass(frozen=True)
class Precision:
    name: str
    code: NumberType
    dtype: str
    #: The largest magnitude of an integer; 0 for floats.
    largest: int
    #: The share of labels that a conversion must keep, unless told otherwise.
    min_agreement: float


FLOAT32 = Precision("float32", NumberType.FLOAT32, "<f4", 0, 0.99)
PRECISIONS = {
    "float32": FLOAT32,
    "int16": Precision("int16", NumberType.INT16, "<i2", 32767, 0.99),
    "int8": Precision("int8", NumberType.INT8, "i1", 127, 0.97),
}


#: The affine stage's optional arrays.
CENTRE_LOW, FILL, MATRIX = 1, 2, 4


def precision_of(code: int) -> Precision:
    return PRECISIONS[NumberType(code).name.lower()]


def affine_header(affine: Affine, precision: Precision, limit: int, parts: int) -> bytes:
    selected = len(affine.columns)
    header = words(precision.code, affine.inputs, selected, affine.outputs, limit, parts)
    return header + (array(affine.columns, "<u4") if selected < affine.inputs else b"")


def affine_section(affine: Affine, precision: Precision = FLOAT32, limit: int = 0) -> Sections:
    """An integer output saturates at `limit`."""
    for count in (affine.inputs, affine.outputs):
        whole_number("The number of features", count, 1, _core.MAX_FEATURES)
    if precision is FLOAT32 and affine.is_identity:
        return {}
    optional = {}
    low = affine.centre - np.frombuffer(array(affine.centre), "<f4")
    # Beside rounding to integers, a thousandth of a step is not worth its flash.
    negligible = 0 if precision is FLOAT32 or affine.matrix is not None else 1e-3
    if (np.abs(low * affine.scale) > negligible).any():
        optional[CENTRE_LOW] = array(low)
    if affine.fill is not None:
        optional[FILL] = array((affine.fill - affine.centre) * affine.scale)
    if affine.matrix is not None and affine.bias is not None:
        optional[MATRIX] = array(affine.matrix.T) + array([*affine.bias, affine.bound])
    header = affine_header(affine, precision, limit, sum(optional))
    scaling = array([affine.centre, affine.scale])
    return {Section.AFFINE: b"".join([header, scaling, *optional.values()])}


def read_affine(section: bytes) -> tuple[Affine, Precision, int]:
    """What `affine_section` took, but for the imputing."""
    cursor = Cursor(section)
    code, inputs, selected, outputs, limit, parts = cursor.words(6)
    columns = np.array(cursor.words(selected) if selected < inputs else range(inputs))
    centre, scale = cursor.array(2 * selected).reshape(2, -1).astype(np.float64)
    centre += cursor.array(selected) if parts & CENTRE_LOW else 0
    cursor.array(selected if parts & FILL else 0)
    affine = Affine(inputs, columns, centre, scale)
    if parts & MATRIX:
        matrix = cursor.array(outputs * selected).reshape(outputs, -1).T.astype(np.float64)
        bias = cursor.array(outputs).astype(np.float64)
        affine = replace(affine, matrix=matrix, bias=bias, bound=float(cursor.array(1)[0]))
    return affine, precision_of(code), limit


def knn_section(
    settings: KnnSettings,
    features: int,
    precision: Precision = FLOAT32,
    tie_rule: TieRule = TieRule.NEAREST_NEIGHBOUR,
) -> Sections:
    settings.check_fits(features)
    choices = (
        METRICS[settings.metric],
        WEIGHTS[settings.weights],
        tie_rule,
        *SCHEMES[settings.scheme],
    )
    return {Section.KNN: words(precision.code, features, settings.capacity, settings.k, *choices)}


def with_knn_settings(sections: Sections, settings: KnnSettings) -> Sections:
    code, features, *_, tie_rule, _, _ = struct.unpack("<9I", sections[Section.KNN])
    return knn_section(settings, features, precision_of(code), tie_rule)


def read_knn_settings(sections: Sections) -> KnnSettings | None:
    """From a section that the engine has accepted."""
    if Section.KNN not in sections:
        return None
    _, _, capacity, k, metric, weights, _, when, whom = struct.unpack("<9I", sections[Section.KNN])
    return KnnSettings(
        capacity,
        k,
        scheme={choices: name for name, choices in SCHEMES.items()}[when, whom],
        index=read_lsh(sections[Section.LSH]) if Section.LSH in sections else None,
        metric={code: name for name, code in METRICS.items()}[metric],
        weights={code: name for name, code in WEIGHTS.items()}[weights],
    )
