"""An integer model is fitted to the integer features, and judged by its accuracy."""

import numpy as np
import pytest
from scipy.signal import butter, sosfilt, sosfilt_zi
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import harcore
from harcore.pipeline.precision import PRECISIONS
from harcore.training.agreement import loses_too_much

LOW_PASS = butter(3, 0.3, fs=50, output="sos")


def gravity_of(samples):
    acceleration = samples[:, :3].astype(float)
    start = sosfilt_zi(LOW_PASS)[:, :, None] * acceleration[0]
    smooth = sosfilt(LOW_PASS, acceleration, axis=0, zi=start)[0]
    return smooth / np.linalg.norm(smooth, axis=1, keepdims=True)


def with_gravity(samples):
    gravity = gravity_of(samples)
    return np.column_stack([samples[:, :3] - gravity, gravity, samples[:, 3:]])


def with_quaternion_and_constants(samples):
    x, y, z = gravity_of(samples).T
    tilt = np.column_stack([1 + z, -y, x, 0 * x])
    tilt /= np.linalg.norm(tilt, axis=1, keepdims=True)
    return np.column_stack([samples, tilt, np.full_like(x, 25), np.zeros_like(x)])


def coarsely_quantised(samples):
    return np.rint(with_gravity(samples) * 16) / 16


def changed(recordings, change):
    signals = [change(recording.samples) for recording in recordings]
    labels = [recording.labels[0] for recording in recordings]
    return harcore.Recordings.from_arrays(signals, labels, rate=50)


def accuracy(model, recordings):
    found = model.predict_recordings(recordings)
    return np.mean(found.labels == np.array([r.labels[0] for r in recordings])[found.recording])


@pytest.mark.parametrize(
    ("change", "classifier", "unit_per_count"),
    [
        *((with_gravity, name, None) for name in ("knn", "linear-svm", "rbf-svm", "forest")),
        (with_quaternion_and_constants, "linear-svm", None),
        (with_quaternion_and_constants, "rbf-svm", None),
        (coarsely_quantised, "rbf-svm", 1 / 16),
    ],
)
def test_int16_is_as_accurate_as_float32(watch, change, classifier, unit_per_count):
    known, new = (changed(watch[watch.subjects % 2 == side], change) for side in (0, 1))
    options = {"classifier": classifier, "unit_per_count": unit_per_count}
    # Each start gives other windows of the unseen wearers, over 5,000 in all.
    shifted = [changed(new, lambda samples, at=at: samples[at:]) for at in (0, 21, 42)]
    floats, integers = (
        np.mean([accuracy(model, each) for each in shifted])
        for model in (
            harcore.train(known, 128, precision=precision, **options)
            for precision in ("float32", "int16")
        )
    )
    assert floats > 0.75
    assert integers > floats - 0.005


@pytest.mark.parametrize("precision", ["float32", "int16"])
@pytest.mark.parametrize("length", [1, 9.80665])
def test_the_magnitude_of_gravity_is_flat(watch, precision, length):
    recordings = changed(watch[:20], lambda samples: gravity_of(samples) * length)
    model = harcore.train(recordings, 128, classifier="forest", precision=precision)
    features = model._features_of(recordings.windows(128).X)
    shape = ["|" in n and not n.startswith(("mean", "min", "max")) for n in model.feature_names]
    assert sum(shape) == 10
    assert not features[:, shape].any()


def test_one_count_of_a_coarse_sensor_is_not_flat():
    random = np.random.default_rng(0)
    slow, fast = (np.repeat(random.integers(2, size=(4000 // n, 3)), n, axis=0) for n in (8, 1))
    recordings = harcore.Recordings.from_arrays([slow + 16, fast + 16], ["slow", "fast"], rate=50)
    model = harcore.train(recordings, 64, precision="int16", unit_per_count=1)
    assert accuracy(model, recordings) == 1
    assert set(model.push_counts(fast + 16)) == {"fast"}


@pytest.mark.parametrize("precision", ["int16", "int8"])
@pytest.mark.parametrize("classifier", ["knn", "linear-svm", "rbf-svm", "forest"])
@pytest.mark.parametrize(("classes", "length"), [(2, 119), (5, 119), (5, 300), (10, 119), (10, 40)])
def test_ten_short_recordings_are_enough(watch, precision, classifier, classes, length):
    signals = [recording.samples[:length] for recording in watch[:10]]
    recordings = harcore.Recordings.from_arrays(signals, list(np.arange(10) % classes), rate=50)
    model = harcore.train(recordings, classifier=classifier, precision=precision)
    assert model.precision == precision
    # With one window of each class, none can be held out.
    assert model.agreement is None if length == 40 else 0 <= model.agreement <= 1


def test_a_model_that_integers_ruin_is_refused():
    random = np.random.default_rng(0)
    y = np.arange(600) % 2
    # The classes differ by far less than one step of a range that the first column sets.
    X = np.column_stack([np.arange(600) // 2 % 3 * 2e3, y + random.normal(0, 0.1, 600)])
    knn = make_pipeline(KNeighborsClassifier())
    with pytest.raises(ValueError, match=r"accuracy on 120 held-out windows falls from 100\.0% to"):
        harcore.train(harcore.Table(X, y), classifier=knn, precision="int8")
    assert harcore.train(harcore.Table(X, y), classifier=knn, precision="int16").agreement == 1


def test_low_agreement_alone_is_reported_and_not_refused():
    table = harcore.Table(np.random.default_rng(0).random((400, 300)), np.arange(400) % 4)
    model = harcore.train(table, classifier=harcore.BoundedKNN(k=60), precision="int8")
    assert model.agreement < 0.97


@pytest.mark.parametrize(
    ("lost", "windows", "precision", "refused"),
    [
        (5, 20, "int16", False),
        (6, 20, "int16", True),
        (10, 1000, "int16", False),
        (11, 1000, "int16", True),
        (30, 1000, "int8", False),
        (31, 1000, "int8", True),
    ],
)
def test_a_loss_must_be_large_both_as_a_share_and_in_windows(lost, windows, precision, refused):
    assert loses_too_much(lost, windows, PRECISIONS[precision]) == refused
