"""What a wearer has taught survives a new model, and a new release."""

import json

import numpy as np
import pytest

import harcore
from harcore._core import Section
from harcore.pipeline.image import pack, unpack
from tests.made_up import tones
from tests.model.saved_models import FOLDER, signal
from tests.model.saved_states import AFTERWARDS, NO_LABEL
from tests.plain import PLAIN

ALL = ("run", "sit", "walk", "hop", "skip")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"precision": "int16", "unit_per_count": 0.001},
        {"precision": "int8", "features": "basic", "k": 3},
        {
            "precision": "int16",
            "features": harcore.Features(select=range(0, 60, 3)),
            "projection": 0,
        },
    ],
    ids=["float32", "int16", "int8 basic", "selected"],
)
def test_a_model_accepts_its_bases_states_and_matches_classes_by_name(options):
    data, wearer = tones(labels=ALL), tones(1, ALL, seed=1)
    base = harcore.train(data.relabel({"hop": None, "skip": None}), capacity=60, **options)
    for recording in wearer[::-1]:
        base.push(recording.samples, recording.labels[0])
        base.reset()
    base.placement = (-1, 1, 1)

    update = harcore.train(data.relabel({"sit": None, "skip": None}), base=base)
    assert (update.n_stored, update.classes_.tolist()) == (30, ["hop", "run", "walk"])
    assert harcore.score(update, wearer.select(labels=["hop", "run", "walk"])).accuracy > 0.7
    update.restore(base.state())
    for own, theirs in zip(update.stored(), base.stored(), strict=True):
        assert own[30:].tolist() == theirs[30:].tolist()
    for name in ("settings", "precision", "placement", "history", "unit_per_count", "last_taught"):
        assert getattr(update, name) == getattr(base, name)
    update.forget()
    assert update.classes_.tolist() == ["hop", "run", "walk"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"window": 50}, "Leave out window="),
        ({"precision": "int8"}, "Leave out precision="),
        ({"features": "basic"}, "not the base's features"),
        ({"classifier": "forest"}, "Leave out classifier="),
        ({"scheme": "adaptive"}, "scheme="),
        ({"capacity": 31}, "Use capacity=60"),
    ],
)
def test_what_would_strand_the_wearers_is_refused(options, message):
    base = harcore.train(tones(), capacity=60, **PLAIN)
    with pytest.raises(ValueError, match=message):
        harcore.train(tones(), base=base, **options)


def test_a_base_must_keep_its_wearers_rows_apart():
    with pytest.raises(ValueError, match="must be a guarded kNN"):
        harcore.train(tones(), base=harcore.train(tones(), scheme="adaptive", **PLAIN))


@pytest.mark.parametrize("other_export", [False, True])
@pytest.mark.parametrize("path", sorted(FOLDER.glob("v1-*.state")), ids=lambda path: path.stem)
def test_a_state_from_released_firmware_gives_the_labels_that_it_did(path, other_export):
    state, model = path.read_bytes(), harcore.load(path.with_suffix(".harcore"))
    if other_export:
        # An export's options change its checksum, which is all that such a state names.
        state = pack(unpack(state) | {Section.METADATA: bytes(4)}, version=1)
    model.reset()
    model.restore(state)
    numbers, found = [*model._labels.items, "class 4"], []
    assert numbers[3] == "class 3"
    for *source, taught in AFTERWARDS:
        label = None if taught == NO_LABEL else numbers[taught]
        found += model.push(np.float32(signal(*source, length=130)), label).tolist()
    expected = json.loads(path.with_suffix(".state.json").read_text())["restored"]
    assert [numbers.index(label) for label in found] == list(map(int, expected.split()))


def test_a_released_state_is_refused_by_another_released_model():
    model = harcore.load(FOLDER / "v1-knn-ss5-float32.harcore")
    for other in ("v1-knn-float32", "v1-knn-int16"):
        with pytest.raises(harcore.ModelFileError, match="another model"):
            model.restore((FOLDER / f"{other}.state").read_bytes())
