import inspect
import warnings
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

import harcore
from harcore import Recordings
from harcore.data.window_index import WindowIndex
from harcore.evaluation.bouts import Bouts
from harcore.evaluation.folds import bouts_of, in_windows
from harcore.evaluation.personalising import wearers_of_bouts
from harcore.evaluation.splits import new_wearer_splits, with_personalising
from harcore.training.feature_matrix import FeatureMatrix
from tests import real_data
from tests.made_up import routine, tones
from tests.plain import PLAIN
from tests.reference.scores import by_sample


def wearer_splits(index):
    return [with_personalising(index, split) for split in new_wearer_splits(index)]


def splits_of(recordings, size, step):
    windows = recordings.windows(size, step)
    splits = wearer_splits(WindowIndex.of_windows(recordings, windows))
    return windows, splits[0].held_out, splits


def zeros(labels, subjects=None):
    return Recordings.from_arrays(
        [np.zeros((len(own), 3)) for own in labels], labels, subjects, rate=1
    )


runs = st.lists(st.tuples(st.integers(0, 2), st.integers(10, 60)), min_size=1, max_size=4)


@given(st.lists(runs, min_size=1, max_size=7), st.integers(0, 3), st.integers(1, 14))
def test_no_sample_is_on_two_sides_and_every_labelled_one_is_scored_once(layouts, people, step):
    layouts = [[(0, 30), (1, 30)], *layouts]
    labels = [[label for label, count in layout for _ in range(count)] for layout in layouts]
    subjects = np.arange(len(labels)) % people if people else None
    # Each sample holds its own number, so it can be followed wherever it goes.
    numbers = np.split(np.arange(sum(map(len, labels))), np.cumsum(list(map(len, labels)))[:-1])
    data = Recordings.from_arrays([own[:, None] for own in numbers], labels, subjects, rate=1)
    with warnings.catch_warnings(action="ignore"):
        matrix, bouts = FeatureMatrix.of(data, 10, step, "standard", 1), bouts_of(data, 5)

    def labelled(stream):
        return [n for r in stream for n in r.samples[~r.labels.mask, 0].tolist()]

    def in_windows_that_label(stream):
        seen = set()
        for recording in stream:
            starts = np.arange(0, len(recording) - 9, step)
            for sample in np.flatnonzero(~recording.labels.mask):
                start = starts[np.abs(starts + 5 - sample - 0.25).argmin()]
                seen |= set(recording.samples[start : start + 10, 0].tolist())
        return seen

    scored = []
    for in_samples in new_wearer_splits(bouts.index):
        split = in_windows(bouts, in_samples, matrix.index, (10, step))
        trained = set(np.asarray(matrix.windows[split.train]).ravel().tolist())
        assert not trained & in_windows_that_label(split.stream)
        scored += labelled(split.stream)
        (wearer,) = wearers_of_bouts(bouts, in_samples, matrix)
        lessons = wearer.lessons.stretches
        taught = zip(wearer.lessons.recording, lessons.begin, lessons.end, strict=True)
        learned = {n for number, begin, end in taught for n in numbers[number][begin:end]}
        assert learned | set(labelled(wearer.split.stream)) <= set(labelled(split.stream))
        assert not learned & in_windows_that_label(wearer.split.stream)
    assert sorted(scored) == list(range(sum(map(len, labels))))


def parts_of(recordings):
    """The first wearer's earlier and later samples, and the classes that have only one bout."""
    bouts = Bouts(recordings)
    split = wearer_splits(bouts.index)[0]
    parts = (bouts.labelled(rows).stretches for rows in (split.personalise, split.test))
    spans = [list(zip(own.begin.tolist(), own.end.tolist(), strict=True)) for own in parts]
    return *spans, split.same_bout.tolist()


def test_whole_earlier_bouts_personalise_and_only_a_lone_bout_is_cut():
    labels = np.repeat([0, 1, 0, 2, 0, 1], 100)
    earlier, later, same_bout = parts_of(zeros([labels] * 2, [1, 2]))
    assert earlier == [(0, 100), (100, 200), (300, 350)]
    assert (later, same_bout) == ([(200, 300), (350, 400), (400, 500), (500, 600)], [2])


@pytest.mark.parametrize(("gap", "same_bout"), [(3, [0]), (60, [])])
def test_a_drop_out_does_not_make_two_bouts_of_one(gap, same_bout):
    data = zeros([[0] * 100] * 3, [1, 1, 2])
    resumed = replace(data[1], start=100 + gap)
    assert parts_of(Recordings([data[0], resumed, data[2]], data.layout))[2] == same_bout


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
    data = watch.select(subjects=[1, 2, 3])
    result = harcore.evaluate(data, capacity=100)
    fold, model = result.folds[2], harcore.train(data[data.subjects != 3], capacity=100)
    wearer = data.select(subjects=[3])
    is_first = np.isin(range(14), np.unique(wearer.stretches.labels, return_index=True)[1])
    true, before = by_sample(model, wearer[~is_first])
    learned = 0
    for recording in wearer[is_first]:
        learned += len(model.push(recording.samples, label=recording.labels[0]))
        model.reset()
    after = by_sample(model, wearer[~is_first])[1]
    np.testing.assert_array_equal([fold.y, fold.predicted_before], [true, before])
    np.testing.assert_array_equal(fold.predicted_after, after)
    assert (fold.before, fold.after) == (np.mean(true == before), np.mean(true == after))
    assert (fold.personalised, fold.same_bout) == (learned, ())

    y, predicted = np.hstack([(f.y, f.predicted_after) for f in result.folds])
    assert (result.confusion() == confusion_matrix(y, predicted, labels=result.classes)).all()
    np.testing.assert_allclose(
        np.transpose([(s.precision, s.recall, s.f1) for s in result.class_scores()]),
        precision_recall_fscore_support(y, predicted, labels=result.classes)[:3],
    )


def test_the_learning_curve_runs_from_before_to_after_and_changes_neither(watch):
    data = watch.select(subjects=[1, 2, 3])
    stepped = harcore.evaluate(data, curve_steps=4)
    assert stepped.to_dict() == harcore.evaluate(data).to_dict()
    for fold in stepped.folds:
        assert (len(fold.curve), fold.curve[0], fold.curve[-1]) == (5, fold.before, fold.after)


def test_many_subjects_are_held_out_in_ten_groups_with_a_result_for_each():
    data = routine([("sit", 64), ("walk", 64)] * 2, subjects=31, noise=3)
    result = harcore.evaluate(data, 32, capacity=20)
    assert ([fold.name for fold in result.folds], result.scores.folds) == (list(range(31)), 10)
    model = harcore.train(data[data.subjects % 10 != 2], 32, capacity=20)
    for subject in (2, 12, 22):
        expected = np.mean(np.equal(*by_sample(model, data[[subject]])))
        assert result.scores.per_subject("accuracy")[subject] == expected
        # Nothing that the others in the group taught is carried over.
        later = by_sample(model, data[[subject]])[1][128:]
        assert (result.folds[subject].predicted_before == later).all()


def test_it_takes_every_argument_of_train():
    parameters = inspect.signature(harcore.train).parameters
    defaults = {name: parameter.default for name, parameter in parameters.items()}
    data = tones(3)
    given = harcore.evaluate(**defaults | {"data": data})
    assert given.to_dict() == harcore.evaluate(data).to_dict()
    with pytest.raises(ValueError, match="may have met"):
        harcore.evaluate(data, base=harcore.train(data))


def test_a_folds_model_is_the_one_that_train_gives_with_those_options():
    options = {"k": 1, "projection": 2, "precision": "int8", "unit_per_count": 0.01, "capacity": 20}
    data = tones(3)
    fold = harcore.evaluate(data, 32, 32, **options).folds[0]
    model = harcore.train(data.select(subjects=[1, 2]), 32, 32, **options)
    second_halves = by_sample(model, data.select(subjects=[0]))[1].reshape(3, 480)[:, 240:]
    assert (fold.predicted_before == second_halves.ravel()).all()
    assert (fold.predicted_before != harcore.evaluate(data, 32, 32).folds[0].predicted_before).any()


def test_min_agreement_is_checked_on_the_scored_windows_only_if_given():
    random = np.random.default_rng(0)
    table = harcore.Table(random.normal(size=(900, 9)), [0, 1, 2] * 300, np.repeat(range(3), 300))
    floats, integers = (
        np.concatenate(
            [
                harcore.train(table[table.subjects != s], precision=p).predict(
                    table.X[table.subjects == s]
                )
                for s in range(3)
            ]
        )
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
        (lambda: real_data.hapt().select(labels=real_data.uci_har().classes), 0.74, 0.81),
        (real_data.dsads, 0.68, 0.86),
        (real_data.wisdm, 0.55, 0.66),
    ],
    ids=["hapt", "dsads", "wisdm"],
)
def test_personalising_helps_on_real_data(data, before, after):
    papers = harcore.BoundedKNN(100, scheme="ss6")
    data = data()
    window = min(128, max(map(len, data))) if isinstance(data, Recordings) else None
    result = harcore.evaluate(data, window, features="basic", classifier=papers, **PLAIN)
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
    plain = {"scheme": "adaptive", "reject": 0, "smoothing": 0, "augment": False}
    expected = harcore.evaluate(watch, 128, **plain).after
    assert harcore.evaluate(table).after == pytest.approx(expected, abs=0.02)


def test_a_class_or_subject_with_no_window_is_named():
    with pytest.warns(UserWarning, match="left out") as caught:
        harcore.train(zeros([[0] * 50, [1] * 50, [2] * 9], ["a", "a", "b"]), window=20)
    assert ["[2]" in str(caught[0].message), "['b']" in str(caught[1].message)] == [True, True]


def test_too_little_data_is_explained():
    with pytest.raises(ValueError, match="Too little data"):
        harcore.evaluate(zeros([[0] * 20, [1] * 20]), window=20)
