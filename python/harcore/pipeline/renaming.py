"""Gives a class another name, or merges two, in every stage that knows of them."""

from dataclasses import replace
from typing import Any

import numpy as np

from harcore._core import UNIT_GAIN, UNKNOWN
from harcore.data.labels import LabelTable
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.decision import DecisionSpec, DecisionState, StillnessSpec
from harcore.pipeline.stages.front_end import WindowState
from harcore.pipeline.stages.guarded import (
    ClassNames,
    FactorySpec,
    HistoryState,
    IdentitySpec,
    WearerState,
)
from harcore.pipeline.stages.knn import KnnSpec, KnnState
from harcore.pipeline.stages.spec import Array


def renamed(
    spec: ModelSpec, labels: LabelTable, old: int, new: Any, unknown: Any
) -> tuple[ModelSpec, LabelTable]:
    """`old` is a code, and `unknown` the model's label for unknown motion from now on."""
    labels.renaming(old, new)  # Checks the label.
    kept, gone = sorted([old, labels.codes.get(new, old)])
    factory = spec.get(FactorySpec)
    trained = len(labels) if factory is None else factory.classes
    if gone != kept and KnnSpec not in spec:
        raise ValueError(
            f"Only a kNN can merge two classes, and {new!r} is one already. Merge them in the "
            "data with relabel, and train again."
        )
    if gone != kept and len(labels.codes) == 2:
        raise ValueError("That would leave one class, and two are needed.")
    labels, numbers = labels.renaming(kept, new), np.arange(len(labels))
    if gone != kept and gone >= trained:
        # No stage but the wearer's store has an entry for it, so the stream can carry on. Its
        # unread events may still have this number, which therefore takes the new name too.
        numbers[gone], labels = kept, labels.retiring([gone]).renaming(gone, new)
        spec = spec.with_(spec[WearerState].renumbered(numbers))
    elif gone != kept:
        numbers -= numbers > gone
        numbers[gone], trained = kept, trained - 1
        labels = LabelTable(np.delete(labels.array, gone), numbers[labels.retired])
        spec = _merged(spec, numbers, kept, gone)
    if factory is not None:
        rows = factory.knn, factory.rows, numbers[factory.codes]
        named = FactorySpec.of(*rows, labels.items[:trained], factory.history)
        spec = spec.with_(named.succeeding(factory, numbers[: factory.classes].tolist()))
    if decision := spec.get(DecisionSpec):
        code = labels.codes.get(unknown, UNKNOWN)
        spec = spec.with_(replace(decision, unknown=code if code < decision.classes else UNKNOWN))
    return spec.without(ClassNames), labels


def _merged(spec: ModelSpec, numbers: Array, kept: int, gone: int) -> ModelSpec:
    """The stream starts again, as its state holds the classes by their old numbers."""
    spec = spec.without(WindowState, DecisionState, HistoryState)
    if store := spec.get(KnnState):
        # Its states have no names, so the earlier ones no longer fit.
        spec = spec.without(IdentitySpec).with_(replace(store, codes=numbers[store.codes]))
    if wearer := spec.get(WearerState):
        spec = spec.with_(wearer.renumbered(numbers))

    def joined(table: Array, row: Any = None) -> Array:
        """By default the lesser entry stands: the commoner, briefer or stiller class's."""
        table = table.copy()
        table[kept] = table[[kept, gone]].min() if row is None else row
        return np.delete(table, gone, axis=0)

    if (still := spec.get(StillnessSpec)) and gone < still.classes:
        spec = spec.with_(replace(still, classes=still.classes - 1, floors=joined(still.floors)))
    if (decision := spec.get(DecisionSpec)) and gone < decision.classes:
        means, gains = _pooled(decision.means[[kept, gone]], decision.gains[[kept, gone]])
        decision = replace(
            decision,
            classes=decision.classes - 1,
            priors=joined(decision.priors),
            shortest_events=joined(decision.shortest_events),
            means=joined(decision.means, means),
            gains=joined(decision.gains, gains),
        )
    return spec.with_(decision)


def _pooled(means: Array, gains: Array) -> tuple[Array, Array]:
    """The spread of two classes together, in equal parts. Means are in twos of steps."""
    variance = np.mean((UNIT_GAIN / gains.clip(min=1).astype(float)) ** 2, axis=0)
    variance += np.var(2.0 * means, axis=0)
    pooled = np.rint(UNIT_GAIN / np.sqrt(variance)).clip(1, 255)
    return np.rint(means.mean(axis=0)), pooled * gains.all(axis=0)
