import inspect

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harcore
from harcore import Recordings
from harcore.data.window_index import WindowIndex
from harcore.evaluation.splits import wearer_splits
from tests import real_data
from tests.made_up import tones


def splits_of(recordings, size, step):
    windows = recordings.windows(size, step)
    splits = wearer_splits(WindowIndex.of_windows(recordings, windows))
    return windows, splits[0].held_out, splits


def zeros(labels, subjects=None):
    return Recordings.from_arrays(
        [np.zeros((len(own), 3)) for own in labels], labels, subjects, rate=1
    )


runs = st.lists(st.tuples(st.integers(0, 2), st.integers(10, 60)), min_size=1, max_size=4)


@given(st.lists(runs, min_size=1, max_size=7), st.integers(0, 3), st.integers(1, 10))
def test_no_sample_is_ever_on_two_sides(layouts, people, step):
    labels = [[label for label, count in layout for _ in range(count)] for layout in layouts]
    subjects = np.arange(len(labels)) % people if people else None
    windows, kind, splits = splits_of(zeros(labels, subjects), 10, step)

    def samples(rows):
        return {(windows.recording[i], windows.starts[i] + t) for i in rows for t in range(10)}

    for split in splits:
        train, learn, test = map(samples, (split.train, split.personalise, split.test))
        assert test
        assert len(train | learn | test) == len(train) + len(learn) + len(test)
        if kind == "subject":
            assert split.name not in windows.subjects[split.train]
            assert set(windows.subjects[[*split.personalise, *split.test]]) == {split.name}


def test_a_long_stretch_is_cut_in_the_middle():
    windows, kind, splits = splits_of(zeros([[0] * 100, [1] * 100] * 2, [1, 1, 2, 2]), 20, 10)
    assert kind == "subject"
    assert windows.starts[splits[0].personalise].tolist() == [0, 10, 20, 30] * 2
    assert windows.starts[splits[0].test].tolist() == [50, 60, 70, 80] * 2


def test_a_first_recording_with_every_activity_personalises_and_the_rest_score():
    windows, _, splits = splits_of(zeros([[0] * 50 + [1] * 50] * 4, [1, 1, 1, 2]), 20, 10)
    assert set(windows.recording[splits[0].personalise]) == {0}
    assert set(windows.recording[splits[0].test]) == {1, 2}


def test_recordings_of_one_window_go_whole_to_the_earlier_or_later_half():
    recordings = zeros([[label] * 20 for label in [0, 0, 0, 0, 1, 1] * 2], [1] * 6 + [2] * 6)
    split = splits_of(recordings, 20, 10)[2][0]
    assert (split.personalise.tolist(), split.test.tolist()) == ([0, 1, 4], [2, 3, 5])


@pytest.mark.parametrize(("takes", "kind", "folds"), [(3, "recording", 3), (1, "block", 5)])
@pytest.mark.parametrize("subject", [None, "only"])
def test_without_subjects_every_class_stays_in_training(takes, kind, folds, subject):
    windows, found, splits = splits_of(zeros([[0] * 400, [1] * 400] * takes, subject), 20, 10)
    assert (found, len(splits)) == (kind, folds)
    assert all(set(windows.y[split.train]) == {0, 1} for split in splits)


def test_overlapping_rows_of_a_table_are_kept_apart():
    table = harcore.Table(np.zeros((16, 1)), [0, 1] * 8, [1] * 8 + [2] * 8, overlap=1)
    split = wearer_splits(WindowIndex.of_table(table))[0]
    assert (split.personalise.tolist(), split.test.tolist()) == ([0, 1, 2], [4, 5, 6, 7])


def test_a_fold_equals_training_and_pushing_by_hand(watch):
    fold = harcore.evaluate(watch, capacity=100).folds[2]
    model = harcore.train(watch[watch.subjects != 3], capacity=100)
    wearer = watch.select(subjects=[3])

    def second_halves():
        predictions = model.predict_recordings(wearer)
        middles = np.array([len(recording) // 2 for recording in wearer])
        return predictions.labels[
            (predictions.start * 50).round() >= middles[predictions.recording]
        ]

    assert (fold.predicted_before == second_halves()).all()
    for recording in wearer:
        model.reset()
        model.push(recording.samples[: len(recording) // 2], label=recording.labels[0])
    assert (fold.predicted_after == second_halves()).all()


def test_it_takes_every_argument_of_train():
    parameters = inspect.signature(harcore.train).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    data = tones(3)
    given = harcore.evaluate(**defaults | {"data": data})
    assert given.to_dict() == harcore.evaluate(data).to_dict()


def test_a_folds_model_is_the_one_that_train_gives_with_those_options():
    options = {"k": 1, "projection": 2, "precision": "int8", "unit_per_count": 0.01, "capacity": 20}
    data = tones(3)
    fold = harcore.evaluate(data, 32, 32, **options).folds[0]
    model = harcore.train(data.select(subjects=[1, 2]), 32, 32, **options)
    found = model.predict_recordings(data.select(subjects=[0]))
    assert (fold.predicted_before == found.labels[found.start * 32 >= 240]).all()
    assert (fold.predicted_before != harcore.evaluate(data, 32, 32).folds[0].predicted_before).any()


def test_min_agreement_is_checked_on_the_scored_windows_only_if_given():
    random = np.random.default_rng(0)
    table = harcore.Table(random.normal(size=(900, 9)), [0, 1, 2] * 300, np.repeat(range(3), 300))
    floats, integers = (
        np.concatenate([f.predicted_before for f in harcore.evaluate(table, precision=p).folds])
        for p in ("float32", "int8")
    )
    with pytest.raises(ValueError, match=f"only {np.mean(floats == integers):.1%} of the scored"):
        harcore.evaluate(table, precision="int8", min_agreement=1)


def test_labels_that_carry_no_signal_score_at_chance():
    random = np.random.default_rng(0)
    walks = random.normal(size=(4, 6000, 3))
    labels = np.repeat(random.integers(2, size=(4, 30)), 200, axis=1)
    result = harcore.evaluate(Recordings.from_arrays(walks, labels, rate=50), 64, 2, capacity=8000)
    assert 0.35 < result.before < 0.65
    assert 0.35 < result.after < 0.65


@pytest.mark.parametrize(
    ("data", "before", "after"),
    [
        (harcore.datasets.load_watch, 0.62, 0.90),
        (lambda: real_data.hapt().select(labels=real_data.uci_har().classes), 0.74, 0.81),
        (real_data.dsads, 0.68, 0.86),
        (real_data.wisdm, 0.55, 0.70),
    ],
    ids=["watch", "hapt", "dsads", "wisdm"],
)
def test_personalising_helps_on_real_data(data, before, after):
    papers = harcore.BoundedKNN(100, scheme="ss6")
    data = data()
    window = min(128, max(map(len, data))) if isinstance(data, Recordings) else None
    result = harcore.evaluate(data, window, features="basic", classifier=papers)
    assert result.split == "subject"
    assert before < result.before < result.after - 0.03
    assert after < result.after


@pytest.mark.parametrize("subjects", [None, np.repeat([1, 2, 3, 4], 10)])
def test_ready_cut_windows_that_overlap_do_not_leak(subjects):
    noise = np.random.default_rng(0).normal(size=(40, 1000, 3))
    cut = Recordings.from_arrays(noise, np.arange(40) % 4, subjects, rate=50).windows(128, 8)
    result = harcore.evaluate(
        Recordings.from_arrays(cut.X, cut.y, cut.subjects, rate=50), capacity=5000
    )
    assert max(result.before, result.after) < 0.35


def test_shuffled_ready_cut_windows_are_put_back_in_place():
    signal = np.random.default_rng(0).normal(size=(500, 3))
    starts = np.random.default_rng(0).permutation(np.arange(0, 480, 7))
    recordings = Recordings.from_arrays([signal[s : s + 20] for s in starts], 0, rate=1)
    position = WindowIndex.of_windows(recordings, recordings.windows(20)).position
    assert (position - position.min() == starts).all()


def test_a_table_that_knows_its_recordings_scores_as_they_do(watch):
    windows = watch.windows()
    X = harcore.Features().transform(windows.X)
    table = harcore.Table(X, windows.y, windows.subjects, overlap=1, recording=windows.recording)
    assert harcore.evaluate(table).after == pytest.approx(harcore.evaluate(watch).after, abs=0.02)


def test_a_class_or_subject_with_no_window_is_named():
    with pytest.warns(UserWarning, match="left out") as caught:
        harcore.train(zeros([[0] * 50, [1] * 50, [2] * 9], ["a", "a", "b"]), window=20)
    assert ["[2]" in str(caught[0].message), "['b']" in str(caught[1].message)] == [True, True]


def test_too_little_data_is_explained():
    with pytest.raises(ValueError, match="Too little data"):
        harcore.evaluate(zeros([[0] * 20, [1] * 20]), window=20)
