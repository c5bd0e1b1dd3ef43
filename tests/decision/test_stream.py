"""Smoothing, confidence and events agree with plain numpy, however the stream is fed."""

from dataclasses import astuple
from itertools import pairwise, product

import numpy as np
import pytest
from scipy.special import softmax

import harcore
from harcore import _core
from harcore.pipeline.decisions import ONE
from harcore.pipeline.stages.decision import DecisionSpec
from tests.made_up import routine

RECIPES = [{}, {"precision": "int16"}, {"precision": "int8"}, {"classifier": "linear-svm"}]


def fields(events):
    return [list(getattr(events, name)) for name in ("labels", "start", "end", "confidence")]


def test_labels_and_confidence_are_those_of_a_forward_pass(trained, day):
    model = trained(reject=0)
    rules, found = model._constants[DecisionSpec], model.predict_recordings(day)
    windows = np.lib.stride_tricks.sliding_window_view(day[0].samples, model.window, 0)
    X = harcore.Features().transform(windows[:: model.step].transpose(0, 2, 1))
    totals = model._assess(X)[0] + rules.priors.astype(float)
    for before, now in pairwise(totals):
        now += np.minimum(before - before.min(), rules.change)
    assert found.labels.tolist() == model.classes_[totals.argmin(axis=1)].tolist()
    chances = softmax(-totals / ONE * rules.sharpness / 256 * np.log(2), axis=1)
    np.testing.assert_allclose(found.confidence, chances.max(axis=1), atol=2e-3)
    assert (found.labels != model.predict(X)).any()


@pytest.mark.parametrize("seed", range(5))
def test_offline_finds_the_cheapest_of_all_paths(seed):
    costs = np.random.default_rng(seed).integers(0, 10**6, (7, 3), np.int32)
    paths, change = np.array(list(product(range(3), repeat=7))), 300_000
    totals = costs[np.arange(7), paths].sum(axis=1) + change * (np.diff(paths) != 0).sum(axis=1)
    windows = costs, np.zeros((7, 2), np.int32), np.zeros(7, np.int64)
    found = _core.smooth(*windows, np.zeros(3, np.int32), change, True)
    assert found.argmin(axis=1).tolist() == paths[totals.argmin()].tolist()


@pytest.mark.parametrize("recipe", RECIPES, ids=str)
def test_any_cuts_and_saves_give_what_the_whole_recording_does(trained, day, recipe):
    model, samples = trained(**recipe), day[0].samples
    expected, labels = model.predict_recordings(day), []
    assert model.latest is None
    cuts = np.sort(np.random.default_rng(0).integers(0, len(samples), 40))
    for part in np.split(samples, cuts):
        labels += model.push(part).tolist()
        if labels:
            at = len(labels) - 1
            assert astuple(model.latest)[1:] == (expected.confidence[at], expected.novelty[at])
        model = harcore.Model.from_bytes(model.to_bytes())
    model.reset()
    assert labels == expected.labels.tolist()
    assert fields(model.pop_events()) == fields(expected.events())
    assert len(model.pop_events()) == 0


def test_with_both_off_push_gives_the_classifiers_label(trained, day):
    model, samples = trained(reject=0, smoothing=0), day[0].samples
    windows = np.lib.stride_tricks.sliding_window_view(samples, model.window, 0)[:: model.step]
    X = harcore.Features().transform(windows.transpose(0, 2, 1))
    assert model.push(samples).tolist() == model.predict(X).tolist()


def test_smoothing_halves_the_changes_of_label(trained, watch):
    worn = watch[watch.subjects <= 3]
    rough, smooth = (trained(reject=0, smoothing=s).predict_recordings(worn) for s in (0, "auto"))
    changes = [np.count_nonzero(p.labels[1:] != p.labels[:-1]) - len(worn) for p in (rough, smooth)]
    assert changes[1] < changes[0] / 2


@pytest.mark.parametrize("offline", [False, True])
def test_each_bout_is_one_event_with_its_times(offline):
    script = [("a", 640), ("b", 480), ("c", 800), ("b", 320)]
    data = routine(script, subjects=5, noise=0.3)
    model = harcore.train(data[:4], reject=0)
    events = model.predict_recordings(data[4:], offline=offline).events()
    assert events.labels.tolist() == list("abcb")
    edges = np.cumsum([0] + [samples for _, samples in script]) / data.rate
    np.testing.assert_allclose([events.start, events.end], [edges[:-1], edges[1:]], atol=1.6)
    assert (events.confidence > 0.8).all()


def test_only_the_last_64_events_are_kept():
    model = harcore.train(routine([("a", 200), ("b", 200)] * 3, noise=0.3), reject=0)
    long = routine([("a", 200), ("b", 200)] * 40, subjects=1, noise=0.3)
    expected = model.predict_recordings(long).events()
    model.push(long[0].samples)
    model.reset()
    assert len(expected) == 80
    assert fields(model.pop_events()) == [column[-64:] for column in fields(expected)]


def still(samples, random):
    return random.normal([0, 0, 1], 0.01, (samples, 3))


def gesture(kind, random):
    phase = np.linspace(0, np.pi, 100)[:, None]
    at = (phase * random.uniform(1, 1.2) - random.uniform(0, 0.3)).clip(0, np.pi)
    swing = np.sin(at) * np.sin(at * (3 + 4 * kind) + np.arange(3) * kind)
    return swing * random.uniform(0.8, 1.2) + still(100, random)


def as_takes(signals, labels=None):
    names = {"rate": 100, "channels": ["acc_x", "acc_y", "acc_z"], "units": "g"}
    return harcore.Recordings.from_arrays(signals, labels, **names)


def model_of_takes(random, window=None):
    kinds = np.tile([0, 1, 2], 12)
    return harcore.train(as_takes([gesture(kind, random) for kind in kinds], kinds), window)


def test_takes_train_a_model_that_fires_once_for_each_gesture():
    random = np.random.default_rng(0)
    shown, model = random.integers(0, 3, 10), model_of_takes(random)
    model.push(np.concatenate([p for k in shown for p in (gesture(k, random), still(300, random))]))
    assert model.pop_events().labels.tolist() == shown.tolist()


@pytest.mark.parametrize("window", [None, 90, 100])
def test_a_take_by_itself_is_one_event_and_a_still_one_is_none(window):
    random = np.random.default_rng(0)
    shown, model = random.integers(0, 3, 10), model_of_takes(random, window)
    takes = [gesture(kind, random) for kind in shown]
    events = model.predict_recordings(as_takes([*takes, still(100, random)])).events()
    assert (events.labels.tolist(), events.recording.tolist()) == (shown.tolist(), [*range(10)])
    for take in takes:
        model.push(take)
        model = harcore.Model.from_bytes(model.to_bytes())
        model.reset()
    assert fields(model.pop_events()) == fields(events)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [("abbba", "b"), ("aab", "a"), ("aaaaabbbb", "a"), ("ab" * 5, "b"), ("ab" * 5 + "a", "")],
)
def test_only_a_brief_stream_that_has_no_other_event_gives_its_longest_run(labels, expected):
    model = model_of_takes(np.random.default_rng(0))
    assert set(model._constants[DecisionSpec].shortest_events) == {5}
    costs = np.int32([[label != own for own in "abc"] for label in labels]) * _core.LARGEST_COST
    moving = np.tile(np.int32([0, 10 * ONE]), (len(labels), 1))
    _, events = _core.decide(model._engine, costs, moving, np.zeros(len(labels), np.int64), False)
    assert "".join("abc"[code] for code in events[:, 0]) == expected


@pytest.mark.parametrize(
    "options", [{"reject": 1}, {"reject": "some"}, {"smoothing": -1}, {"smoothing": "much"}]
)
def test_a_bad_setting_is_refused(watch, options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        harcore.train(watch[:8], **options)
