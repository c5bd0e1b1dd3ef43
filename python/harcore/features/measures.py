"""The signals and measures of `wisdm` and `uci`, as a graph that shares what is asked for twice."""

from dataclasses import dataclass
from functools import cache

from harcore._core import Op


@dataclass(frozen=True, eq=False)
class Node:
    """A series or some registers. Make one with `node`, so that equal ones are the same object."""

    op: Op
    operands: tuple["Operand", ...]


@dataclass(frozen=True)
class Part:
    """One of the registers that a node writes."""

    whole: Node
    index: int


Operand = Node | Part | int


@cache
def node(op: Op, *operands: Operand) -> Node:
    return Node(op, operands)


ZERO, ONE = node(Op.CONSTANT, 0), node(Op.CONSTANT, 1)
#: As a centre, zero.
ORIGIN = node(Op.GATHER, ZERO, ZERO, ZERO)


def channel(index: int, lookahead: int = 0) -> Node:
    return node(Op.CHANNEL, index, lookahead)


def magnitude(*axes: Node) -> Node:
    return node(Op.MAGNITUDE, *axes)


def difference(x: Node) -> Node:
    return node(Op.DIFFERENCE, x)


def shrunk(x: Node, bits: int) -> Node:
    return node(Op.SHRINK, x, bits)


def spectrum(x: Node) -> Node:
    return node(Op.SPECTRUM, x)


def standardised(x: Node) -> Node:
    return node(Op.STANDARDISE, x, node(Op.CENTRE, x), std(x))


def total(*terms: Node | Part) -> Node:
    """Of up to three."""
    return node(Op.ADD, *(*terms, ZERO, ZERO)[:3])


def mean(x: Node) -> Node:
    centre = node(Op.CENTRE, x)
    return total(Part(centre, 0), Part(centre, 1))


def std(x: Node) -> Node:
    return node(Op.DEVIATION, x, node(Op.CENTRE, x))


def mad(x: Node) -> Node:
    return node(Op.MEAN_DISTANCE, x, node(Op.CENTRE, x))


def sma(*axes: Node) -> Node:
    return total(*(node(Op.MEAN_DISTANCE, x, ORIGIN) for x in axes))


def minimum(x: Node) -> Node:
    return node(Op.MINIMUM, x)


def maximum(x: Node) -> Node:
    return node(Op.MAXIMUM, x)


def energy(x: Node, front: int = 0, back: int = 0) -> Node:
    return node(Op.ENERGY, x, front, back)


def iqr(x: Node) -> Node:
    return node(Op.QUARTILE_RANGE, node(Op.SORT, x))


def entropy(x: Node) -> Node:
    return node(Op.ENTROPY, node(Op.SORT, x))


def skewness(x: Node) -> Node:
    return node(Op.THIRD_MOMENT, standardised(x))


def kurtosis(x: Node) -> Node:
    return node(Op.KURTOSIS, standardised(x))


def correlation(a: Node, b: Node) -> Node:
    return node(Op.CORRELATION, standardised(a), standardised(b))


def share_in_bin(x: Node, index: int) -> Node:
    return total(Part(node(Op.HISTOGRAM, x, minimum(x), maximum(x)), index))


def peak_interval(x: Node) -> Node:
    return node(Op.PEAK_INTERVAL, x, maximum(x))


def autoregression(x: Node, lag: int) -> Node:
    return total(Part(node(Op.BURG, x), lag - 1))


def peak_bin(x: Node) -> Node:
    return node(Op.PEAK_BIN, x)


def mean_bin(x: Node) -> Node:
    return node(Op.MEAN_BIN, x)


def angle(a: list[Node], b: list[Node]) -> Node:
    return node(Op.ANGLE, node(Op.GATHER, *a), node(Op.GATHER, *b))
