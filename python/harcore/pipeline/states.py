"""What a wearer has taught, as the bytes that a device saves and restores."""

from itertools import count
from typing import Any

import numpy as np

from harcore import _core
from harcore._core import NO_LABEL, Section
from harcore.data.labels import LabelTable
from harcore.pipeline.image import checksum_of, unpack, without_slack
from harcore.pipeline.model_spec import ModelSpec
from harcore.pipeline.stages.front_end import WindowState
from harcore.pipeline.stages.guarded import (
    ClassNames,
    FactorySpec,
    IdentitySpec,
    WearerState,
    name_of,
)
from harcore.pipeline.stages.knn import AdwinState, KnnSpec, KnnState, SamState
from harcore.pipeline.stages.placement import PlacementSpec, PlacementState

_LEARNED = (KnnState, AdwinState, SamState, WearerState, ClassNames, PlacementState)


def with_identity(spec: ModelSpec) -> ModelSpec:
    """Gives a model that learns an identity, which then lasts through learning and export."""
    if IdentitySpec in spec or not (KnnSpec in spec or PlacementSpec in spec):
        return spec
    return spec.with_(IdentitySpec(checksum_of(spec.without(WindowState).image())))


def names_of(labels: LabelTable, factory: FactorySpec) -> ClassNames:
    names = [b"" if c in labels.retired else name_of(label) for c, label in enumerate(labels.items)]
    return ClassNames.of(names, factory.renames)


def saved(engine: _core.Model, spec: ModelSpec, labels: LabelTable) -> bytes:
    if IdentitySpec not in spec:
        raise ValueError("This model has no state, as it neither learns nor has a placement.")
    named = spec.with_(names_of(labels, spec[FactorySpec])) if FactorySpec in spec else spec
    return engine.pack_state(named[IdentitySpec].word, _learned(named).sections)


def opened(state: bytes, model: ModelSpec, labels: LabelTable) -> tuple[ModelSpec, LabelTable]:
    """The state's specs with the model's numbers for their classes, and its labels from then on.

    Raises a ValueError that says what is wrong with "it".
    """
    if IdentitySpec not in model:
        raise ValueError("this model neither learns nor has a placement")
    sections = unpack(without_slack(state))
    identity = bytes(sections.pop(Section.METADATA, b""))
    if len(identity) != 4:
        raise ValueError("it is a whole model, which `load` opens")
    is_own = identity == model[IdentitySpec].content
    try:
        spec = _learned(model.constants().with_sections(sections))
    except ValueError:
        if is_own:
            raise
        spec = ModelSpec()
    if not (is_own or _shares_prototypes(spec.get(KnnState), model.get(KnnState))):
        raise ValueError(
            "it was saved by another model. Train with base= for a model that accepts its base's"
        )
    if WearerState in spec and FactorySpec in model:
        return _matched_by_name(spec, labels, model[FactorySpec])
    if KnnState in spec and KnnState in model:
        missing = range(len(labels), int(spec[KnnState].codes.max(initial=0)) + 1)
        _require_room(missing.stop, model[KnnSpec])
        if spec[KnnState].size > 0:
            return spec, _extended(labels, [(code, b"") for code in missing])
    if KnnSpec in model:
        raise ValueError("its contents are not a valid state")
    return spec, labels


def _learned(spec: ModelSpec) -> ModelSpec:
    return ModelSpec(*(own for own in spec if isinstance(own, _LEARNED)))


def _shares_prototypes(saved: KnnState | None, own: KnnState | None) -> bool:
    """Whether the two stores began as one.

    A state of format version 1 names its image, which also depends on the export's options and on
    what had been learned by then. But the prototypes that both still hold are then the same.
    """
    if saved is None or own is None:
        return False
    theirs, ours = saved.merged == 0, own.merged == 0
    _, a, b = np.intersect1d(saved.arrivals[theirs], own.arrivals[ours], return_indices=True)
    same_rows = np.array_equal(saved.rows[theirs][a], own.rows[ours][b])
    return len(a) > 0 and same_rows and np.array_equal(saved.codes[theirs][a], own.codes[ours][b])


def _require_room(classes: int, knn: KnnSpec) -> None:
    if classes > min(knn.capacity, _core.MAX_CLASSES):
        raise ValueError(f"it has {classes:,} classes, and the capacity is {knn.capacity:,}")


def _matched_by_name(
    spec: ModelSpec, labels: LabelTable, factory: FactorySpec
) -> tuple[ModelSpec, LabelTable]:
    """As on a device, the classes that the factory lacks follow its own, in their order."""
    wearer, listed = spec[WearerState], spec.get(ClassNames) or ClassNames.of([], 0)
    unnamed = int(wearer.codes.max(initial=0)) + 1 - len(listed.names)
    names, first = listed.names + [b""] * unnamed, factory.classes
    numbers = np.array(factory.classes_of(listed) + [NO_LABEL] * unnamed)
    added = np.flatnonzero(numbers >= first).tolist()
    _require_room(first + len(added), wearer.knn)
    numbers[added] = first + np.arange(len(added))
    table = _extended(LabelTable(labels.array[:first]), [(c, names[c]) for c in added])
    unused = [numbers[c] for c in added if not names[c] and c not in wearer.codes]
    # The stream may still refer to a class that the state lacks, so its number stays.
    table = table.followed_by(labels.items[len(table) :], retired=True).retiring(unused)
    return spec.without(ClassNames).with_(wearer.renumbered(numbers)), table


def _extended(labels: LabelTable, added: list[tuple[int, bytes]]) -> LabelTable:
    """Adds a label of the table's type for each class, given as its number and any name."""
    like, new = labels.items[0], list[Any]()
    named = [_label_from(name, like) for _, name in added]
    for (code, _), label in zip(added, named, strict=True):
        taken = {*labels.items, *new}
        if label is None or label in taken:
            is_text = isinstance(like, str | bytes)
            stand_ins = (_label_from(b"class %d" % n, like) if is_text else n for n in count(code))
            label = next(other for other in stand_ins if other not in {*taken, *named})
        new.append(label)
    return labels.followed_by(new)


def _label_from(name: bytes, like: Any) -> Any:
    """None if the name is empty, or the labels are numbers and it is not one."""
    if not name:
        return None
    if isinstance(like, str | bytes):
        return name if isinstance(like, bytes) else name.decode(errors="replace")
    whole = name.removesuffix(b".0")
    return int(whole) if whole.removeprefix(b"-").isdigit() else None
