"""Each way in which a score can flatter, against measures that are worked out sample by sample."""

import json

import numpy as np
import pytest
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB

import harcore
from harcore import Recordings
from harcore.evaluation.plots import draw_scores
from tests.made_up import routine, tones
from tests.reference.scores import by_sample, measures, measures_of

GESTURES = [("null", 70), ("wave", 45), ("null", 25), (None, 33), ("tap", 20), ("wave", 50)] * 6


def held_out_by_hand(data, *arguments, **options):
    """For each subject in turn, what a model of the others gives."""
    subjects = np.unique(data.subjects)
    return [
        by_sample(
            harcore.train(data[data.subjects != subject], *arguments, **options),
            data[data.subjects == subject],
        )
        for subject in subjects
    ]


def joined(*parts):
    return Recordings([recording for part in parts for recording in part], parts[0].layout)


def test_the_learning_curves_legend_is_below_every_curve(watch):
    figure = draw_scores(harcore.evaluate(watch[watch.subjects <= 3], 128, 64))
    figure.draw_without_rendering()
    axes = figure.axes[-1]
    lowest = min(line.get_window_extent().y0 for line in axes.lines)
    assert axes.get_legend().get_window_extent().y1 < lowest


@pytest.mark.parametrize(("window", "step"), [(32, 8), (33, 7), (20, 45)])
def test_every_labelled_moment_takes_the_nearest_window_or_counts_as_wrong(window, step):
    model = harcore.train(routine(GESTURES), window, step)
    data = joined(routine([("tap", 19)], 1), routine(GESTURES, 2, seed=1), routine([("a", 9)], 2))
    before, scores = model.to_bytes(), harcore.score(model, data)
    true, predicted = by_sample(model, data)
    assert measures_of(scores) == pytest.approx(measures(true, predicted))
    labels = scores.classes.tolist()
    assert (scores.confusion == metrics.confusion_matrix(true, predicted, labels=labels)).all()
    expected = metrics.precision_recall_fscore_support(
        true, predicted, labels=labels, zero_division=0
    )
    for own, *shares, samples in zip(scores.class_scores(), *expected, strict=True):
        assert [own.precision, own.recall, own.f1] == pytest.approx(shares)
        assert own.minutes * 60 * 32 == pytest.approx(samples)
        assert own.predicted_minutes * 60 * 32 == pytest.approx(np.sum(predicted == own.label))
    each = [measures(*by_sample(model, data.select(subjects=[s])))["f1"] for s in (0, 1)]
    assert list(scores.per_subject("f1").values()) == pytest.approx(each)
    assert scores.spread("f1") == pytest.approx(np.std(each, ddof=1))
    assert (scores.windowless_count, scores.untrained) == (19 + 2 * 9, {"a": ()})
    assert (model.to_bytes(), scores.by_window) == (before, False)


def test_brief_bouts_and_the_null_class_are_scored_with_each_folds_own_window():
    data = routine(lambda subject: [(label, n * (1 + subject)) for label, n in GESTURES])
    result, folds = harcore.evaluate(data), held_out_by_hand(data)
    assert measures_of(result.scores) == pytest.approx(measures(*np.hstack(folds)))
    assert result.classes.tolist() == ["null", "tap", "wave"]
    windows = [harcore.train(data[data.subjects != subject]).window for subject in range(3)]
    assert [fold.window for fold in result.folds] == windows
    assert f"Windows have {min(windows)} to {max(windows)} samples" in result.notes[0]


def test_accuracy_stands_beside_that_of_always_naming_the_commonest_class():
    data = routine([("rest", 970), ("fit", 30)] * 4, noise=30)
    result = harcore.evaluate(data, 32, classifier="linear-svm")
    assert result.scores.baseline_accuracy == 0.97 > result.scores.accuracy
    assert abs(result.scores.kappa) < 0.1
    assert "Always naming the commonest class would be at least as accurate." in result.notes
    assert repr(result).index("macro F1") < repr(result).index("accuracy")


def test_compare_pools_the_folds_and_names_a_class_that_one_could_not_learn():
    data = routine(lambda s: [("sit", 200), ("walk", 200), (["jump", "run", "run"][s], 200)] * 2)
    lda = LinearDiscriminantAnalysis()
    found = harcore.compare(data, families=[], estimators={"lda": lda}, precisions="float32")
    folds = held_out_by_hand(data, classifier=lda, reject=0)
    assert measures_of(found.best.scores) == pytest.approx(measures(*np.hstack(folds)))
    each = [measures(*fold)["f1"] for fold in folds]
    assert found.best.scores.per_fold("f1") == pytest.approx(each)
    assert found.best.f1 == found.best.scores.f1 < np.mean(each) - 0.05
    assert found.best.scores.untrained == {"jump": (1,)}
    assert "The training side has no window of 'jump' in 1 fold." in found.notes


def noise(bouts, subjects=3):
    """Each bout has a vigour of its own, and its label says nothing of it."""
    random = np.random.default_rng(0)
    count = 4 * bouts * subjects
    signals = random.normal(size=(count, 600, 3)) * random.lognormal(size=(count, 1, 3))
    return Recordings.from_arrays(
        signals, np.arange(count) % 4, np.arange(count) // (4 * bouts), rate=50
    )


def test_learning_is_scored_on_other_bouts_or_else_is_said_to_be_for_the_same_one():
    options = {"capacity": 2000, "k": 1, "scheme": "fifo", "reject": 0}
    several, one = (harcore.evaluate(noise(bouts), 50, **options) for bouts in (6, 1))
    assert (several.after < 0.45, several.same_bout) == (True, ())
    assert (one.after > 0.45, one.same_bout) == (True, (0, 1, 2, 3))
    for result in (several, one):
        for shown in (repr(result), " ".join(result.notes), str(result.to_dict())):
            assert ("same bout" in shown) == (result is one)


@pytest.mark.parametrize("kept", [slice(None), slice(7, 500)], ids=["whole", "trimmed"])
def test_a_subject_whose_files_copy_anothers_is_not_scored_on_what_was_learned(kept):
    data = noise(3, subjects=2)
    first = data.select(subjects=[0])
    signals, labels = [r.samples[kept] for r in first], first.stretches.labels
    copied = joined(data, Recordings.from_arrays(signals, labels, 2, rate=50))
    result = harcore.evaluate(copied, 50)
    alone = harcore.evaluate(data, 50).scores.per_subject("accuracy")[0]
    assert result.scores.per_subject("accuracy")[0] == alone < 0.6
    assert result.scores.per_subject("accuracy")[2] < 0.6
    found = harcore.compare(copied, 50, families="forest", precisions="float32")
    assert found.best.accuracy < 0.6
    for notes in (result.notes, found.notes):
        assert "12 recordings had the same samples as another." in notes[-1]


def test_a_classifier_that_does_not_compile_is_scored_by_window_and_marked():
    data = tones(3)
    result = harcore.evaluate(data, 32, classifier=GaussianNB(), augment=False)
    windows = data.windows(32)
    X = harcore.Features(channels=data.channels, rate=32).transform(windows.X)
    predicted = np.concatenate(
        [
            GaussianNB().fit(X[~own], windows.y[~own]).predict(X[own])
            for own in windows.subjects == np.arange(3)[:, None]
        ]
    )
    expected = measures(windows.y, predicted)
    assert measures_of(result.scores) == pytest.approx(expected, abs=0.01)
    assert "Cannot compile GaussianNB" in result.host_only
    assert "by window, host-only" in repr(result)
    with pytest.raises(ValueError, match="Cannot compile GaussianNB"):
        harcore.evaluate(data, 32, classifier=GaussianNB(), precision="int16")

    found = harcore.compare(data, 32, families="linear-svm", estimators={"bayes": GaussianNB()})
    own = found["bayes float32"]
    assert (own.f1, own.violations) == (
        harcore.evaluate(data, 32, classifier=GaussianNB()).scores.f1,
        ("host only",),
    )
    assert "Scored by window, as they have no stream: 'bayes float32'." in found.notes
    assert "bayes" in found.to_html()


def test_tables_and_shuffled_windows_are_scored_by_window_and_say_so():
    random = np.random.default_rng(0)
    y = random.integers(3, size=300)
    table = harcore.Table(random.normal(size=(300, 2)) + y[:, None], y, np.arange(300) // 100)
    model = harcore.train(table[:100])
    scores = harcore.score(model, table[100:])
    assert measures_of(scores) == pytest.approx(measures(y[100:], model.predict(table.X[100:])))
    assert (scores.by_window, scores.minutes, scores.windows.sum()) == (True, None, 200)
    shuffled = harcore.compare(tones(2), 32, families="linear-svm", protocol="shuffled", folds=2)
    for notes in (harcore.evaluate(table).notes, shuffled.notes):
        assert "There is no stream to score, so each window counts once." in notes


@pytest.mark.parametrize("names", [("a", "b"), (3, 7), (b"a", b"b"), (False, True)])
def test_a_subject_with_no_window_counts_as_wrong_whatever_the_labels_are(names):
    signals = [recording.samples for recording in tones(3, labels="ab")]
    signals[4:] = [signal[:9] for signal in signals[4:]]
    data = Recordings.from_arrays(signals, names * 3, list("xxyyzz"), rate=32)
    with pytest.warns(UserWarning, match="no labelled window"):
        result = harcore.evaluate(data, 32)
    assert (result.folds[2].before, result.scores.per_subject("accuracy")["z"]) == (0, 0)
    assert result.scores.windowless_count == 18
    assert json.loads(json.dumps(result.to_dict()))["scores"]["f1"] == result.scores.f1 > 0.8
    assert draw_scores(result).axes[0].images[0].get_array().sum(axis=1).tolist() == pytest.approx(
        [1, 1]
    )


def test_what_cannot_be_scored_is_explained():
    model, samples = harcore.train(tones(2)), tones(1)[0].samples
    channels = {"rate": 32, "channels": model.channels}
    for given, data, words in [
        (model, Recordings.from_arrays(samples, **channels), "no labels to score"),
        (model, Recordings.from_arrays(samples, 3, **channels), "mix numbers and text"),
        (model, samples, "Expected Recordings"),
        (GaussianNB(), tones(1), "Expected a Model"),
    ]:
        with pytest.raises(ValueError, match=words):
            harcore.score(given, data)
