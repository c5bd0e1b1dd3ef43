"""Still or unfamiliar motion is unknown, and confidence is true to new wearers."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import harcore
from tests.made_up import routine, tones


def shaken(seed=0):
    """Motion like no exercise."""
    return np.sin(np.arange(2000)[:, None] * 1.3 + np.random.default_rng(seed).normal(size=6)) * 2


@pytest.mark.parametrize(
    "recipe",
    [{}, {"precision": "int16"}, {"classifier": "linear-svm"}, {"classifier": "rbf-svm"}],
    ids=str,
)
def test_a_table_any_way_up_and_foreign_motion_are_unknown(trained, recipe):
    model, random = trained(**recipe), np.random.default_rng(0)
    downs = Rotation.random(20, random_state=0).apply([0, 0, 1])
    for samples in [
        shaken(),
        *(random.normal([*down, 0, 0, 0], 0.004, (400, 6)) for down in downs),
    ]:
        assert set(model.push(samples)) == {"unknown"}
        model.reset()
    assert model.unknown not in model.classes_
    assert len(model.pop_events()) == 0


def test_the_activity_after_a_table_is_known_again(trained, day):
    model = trained()
    found = model.predict_recordings(day)
    after = (found.start > 56) & (found.end < 70)
    assert set(found.labels[(found.start > 45) & (found.end < 55)]) == {"unknown"}
    assert "unknown" not in found.labels[after]


def unseen(watch, **options):
    """Each window's label, confidence and true label, from a model that had not met its wearer."""
    parts = []
    for group in range(4):
        held = watch.subjects % 4 == group
        found = harcore.train(watch[~held], **options).predict_recordings(watch[held])
        parts.append(
            (found.labels, found.confidence, watch[held].stretches.labels[found.recording])
        )
    return map(np.concatenate, zip(*parts, strict=True))


@pytest.mark.parametrize("reject", [0, 0.02, 0.2])
def test_reject_is_about_the_share_that_new_wearers_lose(watch, reject):
    labels, _, _ = unseen(watch, reject=reject)
    assert np.mean(labels == "unknown") == pytest.approx(reject, rel=0.5)


def test_confidence_foretells_how_often_a_new_wearer_is_read_rightly(watch):
    labels, confidence, true = unseen(watch, reject=0)
    right, doubtful = labels == true, confidence < 0.8
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.03)
    assert right[doubtful].mean() < right[~doubtful].mean() - 0.15


def test_what_the_wearer_teaches_is_familiar(trained):
    model = trained()
    assert set(model.push(shaken()[:1000], "shaking")) == {"unknown"}
    model.reset()
    assert set(model.push(shaken())) == {"shaking"}


def test_a_model_of_one_subject_still_knows_another(watch):
    model = harcore.train(watch[watch.subjects == 4])
    labels = model.predict_recordings(watch[watch.subjects == 5]).labels
    assert np.mean(labels == "unknown") < 0.25


def test_signals_that_repeat_exactly_stay_known_with_a_little_noise():
    script = [("a", 800), ("b", 800)]
    model = harcore.train(routine(script, subjects=1, noise=0))
    assert "unknown" not in model.push(routine(script[:1], 1, noise=0)[0].samples.round(3))


@pytest.mark.parametrize(
    ("labels", "given", "unknown"),
    [
        (("a", "b"), None, "unknown"),
        (("a", "Null"), None, "Null"),
        (("a", "b"), "b", "b"),
        ((3, 5), None, -1),
        ((-1, 1), 0, 0),
    ],
)
def test_unknown_is_of_the_classes_kind_or_their_null_class(labels, given, unknown):
    model = harcore.train(tones(labels=labels), unknown=given)
    model = harcore.Model.from_bytes(model.to_bytes())
    found = model.push(np.zeros((300, 3)))
    model.reset()
    assert model.unknown == unknown
    assert set(found.tolist()) == {unknown}
    assert model.classes_.tolist() == sorted(labels)
    assert len(model.pop_events()) == 0


@pytest.mark.parametrize(
    ("labels", "given", "message"), [((-1, 1), None, "it is a class"), (("a", "b"), 0, "same kind")]
)
def test_an_ambiguous_unknown_is_refused(labels, given, message):
    with pytest.raises(ValueError, match=message):
        harcore.train(tones(labels=labels), unknown=given)


def test_unknown_cannot_be_confirmed_as_an_activity(trained, watch):
    model = trained()
    shown = model.push(np.concatenate([watch[0].samples, np.zeros((250, 6))]))[-1]
    for typed in (shown, shown.title()):
        with pytest.raises(ValueError, match="cannot be confirmed"):
            model.learn_last(typed)
    assert shown == "unknown"
    assert shown not in model.classes_
