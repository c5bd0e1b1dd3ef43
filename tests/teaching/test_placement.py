"""A sensor that is worn another way round."""

import numpy as np
import pytest

import harcore
from tests.made_up import tones
from tests.plain import PLAIN
from tests.teaching.wearers import HALF_TURN, MIRROR, turned


@pytest.fixture(scope="module")
def minute(doing):
    return np.concatenate([samples[200:630] for samples in doing.values()])


@pytest.mark.parametrize("matrix", [HALF_TURN, MIRROR], ids=["half turn", "mirror"])
def test_the_signs_undo_a_turn_exactly_in_a_stream_and_in_recordings(model, watch, minute, matrix):
    expected = model.push(minute).tolist(), model.latest
    model.reset()
    model.placement, samples = np.diag(matrix), turned(minute, matrix)
    assert (model.push(samples).tolist(), model.latest) == expected
    own = harcore.Recordings.from_arrays(
        [samples], rate=50, channels=watch.channels, units=watch.units
    )
    assert model.predict_recordings(own).labels.tolist() == expected[0]


def test_it_is_found_and_saved_and_outlasts_forget(image, model, minute):
    found = model.find_placement(turned(minute, HALF_TURN))
    # The model knows both arms, which differ in the sign of x.
    assert found[1:] == (-1, 1)
    model.forget()
    other = harcore.Model.from_bytes(image)
    other.restore(model.state())
    assert other.placement == harcore.Model.from_bytes(model.to_bytes()).placement == found
    assert model.find_placement(minute)[1:] == (1, 1)


def test_with_no_decision_stage_the_nearest_distance_finds_it(watch, minute):
    model = harcore.train(watch.select(subjects=range(2, 7)), **PLAIN)
    assert model.find_placement(turned(minute, HALF_TURN))[1:] == (-1, 1)


@pytest.mark.parametrize("present", [(1, 1, 1), (-1, -1, 1)])
def test_weak_evidence_keeps_the_present_one(model, minute, present):
    model.placement, random = present, np.random.default_rng(0)
    table = np.tile([0, 0, -1, 0, 0, 0], (3000, 1)) + random.normal(0, 0.002, (3000, 6))
    for samples in (table, random.normal(0, 3, (3000, 6)), minute[:100], minute[:0]):
        assert model.find_placement(samples) == present


def test_one_activity_does_not_turn_a_band_that_is_worn_rightly(model, watch):
    for recording in watch.select(subjects=[1, 7, 8, 9, 10]):
        assert model.find_placement(recording.samples) == (1, 1, 1)


def test_one_activity_that_is_plainly_upside_down_does(model, doing):
    assert model.find_placement(turned(doing["pendulum"], HALF_TURN))[1:] == (-1, 1)


@pytest.mark.parametrize(
    "options", [{}, {"classifier": "linear-svm"}, {"precision": "int16"}], ids=str
)
def test_each_device_gets_its_own(options):
    places = [f"{place}_acc_{axis}" for place in ("wrist", "ankle") for axis in "xyz"]

    def worn(seed):
        parts = zip(tones(seed=seed), tones(seed=seed + 1), strict=True)
        return [np.hstack([a.samples, b.samples, a.samples[:, :1]]) + 3 for a, b in parts]

    labels, subjects = ["run", "sit", "walk"] * 6, np.repeat(range(6), 3)
    data = harcore.Recordings.from_arrays(
        worn(0), labels, subjects, rate=32, channels=[*places, "pulse"]
    )
    model = harcore.train(data, **options)
    for signs in [(1, 1, 1, -1, 1, -1), (-1, -1, 1, 1, -1, -1)]:
        assert model.find_placement(np.concatenate(worn(5)[:4]) * [*signs, 1]) == signs


def test_channels_that_may_not_be_axes_have_no_placement():
    signals = [recording.samples for recording in tones()[:3]]
    model = harcore.train(harcore.Recordings.from_arrays(signals, list("abc"), rate=32), **PLAIN)
    assert model.placement == ()
    with pytest.raises(ValueError, match="3-axis sensor"):
        model.find_placement(signals[0])
