"""The measures that only a stream has, against ones worked out window by window."""

from itertools import groupby, pairwise

import numpy as np
import pytest

import harcore
from harcore import Recordings
from harcore.evaluation.plots import draw_scores
from tests.made_up import routine, tones
from tests.reference.scores import by_sample

SCRIPT = [("sit", 200), ("walk", 150), ("run", 90), ("sit", 120), ("run", 260), ("walk", 70)] * 2


def bouts_of(recording):
    runs = recording.stretches
    return list(zip(runs.labels.tolist(), runs.begin / 32, runs.end / 32, strict=True))


def events_right(model, data):
    """Those that are right, all of the events, and the bouts that should have one."""
    events = model.predict_recordings(data).events()
    waiting = [(n, *b) for n, r in enumerate(data) for b in bouts_of(r) if b[0] != model.unknown]
    bouts = len(waiting)
    for event in zip(events.recording, events.labels, events.start, events.end, strict=True):
        hits = [b for b in waiting if b[:2] == event[:2] and b[2] < event[3] and event[2] < b[3]]
        waiting = [bout for bout in waiting if bout not in hits[:1]]
    return bouts - len(waiting), len(events), bouts


@pytest.mark.parametrize("idle", ["sit", "null"])
@pytest.mark.parametrize("decision", [{"reject": 0.2}, {"reject": 0, "smoothing": 0}])
def test_unknown_changes_delay_and_events(idle, decision):
    data = routine(SCRIPT, subjects=5, noise=2.5).relabel({"sit": idle})
    model, test = harcore.train(data[:3], 32, 8, **decision), data[3:]
    scores, found = harcore.score(model, test), model.predict_recordings(test)
    true, predicted = by_sample(model, test)
    assert scores.unknown == pytest.approx(np.mean(predicted == model.unknown))
    assert scores.accuracy == pytest.approx(np.mean(predicted == true))
    assert (scores.unknown > 0) == (idle == "null" or decision["reject"] > 0)

    changes, delays = 0, []
    for number, recording in enumerate(test):
        labels, ends = (own[found.recording == number] for own in (found.labels, found.end))
        known = [label for label in labels if label in model.classes_]
        changes += sum(first != second for first, second in pairwise(known))
        runs = [list(run) for _, run in groupby(range(len(labels)), labels.__getitem__)]
        for label, begin, end in bouts_of(recording):
            # A window stands for the 8 samples at its middle, which begin 20 before its end.
            given = [
                ends[run[0]]
                for run in runs
                if labels[run[0]] == label != "null"
                and ends[run[0]] - 20 / 32 < end
                and ends[run[-1]] - 12 / 32 > begin
            ]
            delays += [max(given[0] - begin, 0)] if given else []
    assert scores.changes_per_minute == pytest.approx(changes / scores.minutes)
    assert scores.true_changes_per_minute == pytest.approx(22 / scores.minutes)
    assert scores.delay == pytest.approx(np.median(delays))
    right, events, bouts = events_right(model, test)
    assert 0 < scores.event_f1 == pytest.approx(2 * right / (events + bouts))


def test_looking_ahead_is_scored_if_it_is_asked_for():
    data = routine(SCRIPT, noise=2.5)
    model = harcore.train(data[:2], 32, 8, smoothing=3)
    expected = np.mean(np.equal(*by_sample(model, data[2:], offline=True)))
    assert harcore.score(model, data[2:], offline=True).accuracy == expected
    assert harcore.score(model, data[2:]).accuracy != expected


def test_false_and_missed_events_are_those_of_training_with_each_reject():
    data = routine(SCRIPT, noise=1.5)
    noise = np.random.default_rng(0).normal(size=(2, 1800, 3)) * [[[1.7]], [[2.6]]]
    background = Recordings.from_arrays(noise, rate=32, channels=data.channels)
    result = harcore.evaluate(data, 32, reject=0.07, background=background)
    found = {own.reject: own for own in result.background.trade_offs}
    for reject in (0, 0.07):
        models = [harcore.train(data[data.subjects != s], 32, reject=reject) for s in range(3)]
        false = np.mean([len(model.predict_recordings(background).events()) for model in models])
        right, _, bouts = np.sum([events_right(m, data[[s]]) for s, m in enumerate(models)], axis=0)
        assert found[reject].false_events_per_hour == pytest.approx(false * 32)
        assert found[reject].missed_events == pytest.approx(1 - right / bouts)
    assert result.false_events_per_hour == found[0.07].false_events_per_hour
    assert found[0].false_events_per_hour > found[0.3].false_events_per_hour
    line = draw_scores(result).axes[-1].lines[0]
    assert line.get_ydata().tolist() == [own.missed_events for own in found.values()]


def test_a_background_that_cannot_be_used_is_explained():
    data = tones(2)
    short = Recordings.from_arrays(data[0].samples[:9], rate=32, channels=data.channels)
    for given, background, words in [
        (data, short, "background is too short"),
        (data, data.select(channels=["acc_x"]), "background does not match"),
        (data, data[0].samples, "must be Recordings"),
        (harcore.Table(np.eye(4), [0, 1] * 2), data, "table has no stream"),
    ]:
        with pytest.raises(ValueError, match=words):
            harcore.evaluate(given, background=background)
