"""The kinds of classifier, and what `train`, `compile` and `compare` need to know of each."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from harcore._base.arguments import one_of
from harcore.classifiers.converter import Converter

#: Where each family is described. scikit-learn takes a second to import, so each is loaded on use.
FAMILIES = {
    "knn": "knn.family",
    "linear-svm": "svm.linear",
    "rbf-svm": "svm.rbf",
    "forest": "trees.forest",
    "boosted": "trees.boosted",
}

#: The values that each parameter may take.
Grid = Mapping[str, Sequence[Any]]


@dataclass(frozen=True)
class Size:
    """One of the models of a family that `compare` tries.

    Attributes:
        number: Ends its name, as in "forest-27".
        settings: What differs from the family's preset.
        grid: What quick tuning chooses among.
        features: If given, the features are standardised and this many are selected.
        most_rows: It is fitted to no more. Beyond the default, more cost time and teach little.
    """

    number: int
    description: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    grid: Grid = field(default_factory=dict)
    features: int | None = None
    most_rows: int = 50_000


@dataclass(frozen=True)
class Family:
    """A kind of classifier.

    Attributes:
        preset: Gives the unfitted classifier that the family's name stands for, everywhere.
        sizes: Takes the numbers of rows and features, and gives what `compare` tries.
        converters: For each scikit-learn class, what takes a fitted one and the `Preprocessing`
            before it, and gives its `Converter`.
        most_rows: The most windows that `train` fits the preset to.
    """

    preset: Callable[[], Any]
    sizes: Callable[[int, int], Iterable[Size]]
    converters: Mapping[type, Callable[[Any, Any], Converter]]
    most_rows: int = Size.most_rows


def family(name: object) -> Family:
    module = FAMILIES[one_of("classifier", name, FAMILIES)]
    described: Family = import_module(f"{__package__}.{module}").FAMILY
    return described
