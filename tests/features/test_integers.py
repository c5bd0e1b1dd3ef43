"""Features computed from 16-bit counts, with no floating point."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import harcore
from harcore import Features
from harcore._core import Section
from harcore.pipeline.extraction import extract, extractor_for
from harcore.training.front_end import in_counts, peaks_of
from tests.reference import features as reference

SETS = ["basic", "standard", "wisdm"]


def in_integers(name, windows):
    front = in_counts(
        Features(name)._front_end(windows.shape[1], 1, windows.shape[2]), peaks_of(windows)
    )
    return extract(extractor_for(front.spec()), windows, 1)


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("scales", [1, 1e-9, [1, 1e3, 1e-4, 1e7, 1e7, 1]], ids=str)
def test_they_stay_close_to_the_floats(isa, name, scales, watch):
    windows = np.asarray(watch[:40].windows().X) * np.float32(scales)
    expected = Features(name).transform(windows)
    errors = np.abs(in_integers(name, windows) - expected).mean(axis=0)
    assert (errors < 0.02 * expected.std(axis=0)).all()


@pytest.mark.parametrize("name", SETS)
@given(seed=st.integers(0, 99), size=st.sampled_from([16, 17, 125, 256, 16384]))
def test_full_range_counts_do_not_overflow(isa, name, seed, size):
    random = np.random.default_rng(seed)
    window = random.choice([-32768, 32767], (size, 3), p=[0.3, 0.7]).astype(np.float32)
    window[:, 2] = random.integers(32000, 32200, size)
    window[::3, :2] = 0  # so that the magnitude, which counts in twos, varies by far more
    front = Features(name)._front_end(size, 1, 3)
    front = in_counts(replace(front, sensor_units=(1.0,) * 3), None)
    found = extract(extractor_for(front.spec()), window[None], 1)[0]
    expected = Features(name).transform_one(window)
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=0.03)


def in_whole_counts(size, step, channels, name="standard"):
    front = replace(Features(name)._front_end(size, step, channels), own_units=(1.0,) * channels)
    return extractor_for(front.spec())


def extreme_signals(size):
    """Those that make each sum largest: squares, cubes, differences and each octave."""
    time = np.arange(size)
    high = [time // period % 2 for period in (1, 2, 32, size // 2)]
    high += [time % 5 == 0, time % 5 != 0, time == size // 3, time != 0, time < 0]
    return np.where(np.transpose(high), 32767, -32768).astype(np.float32)


def test_no_sum_overflows_in_the_longest_window(isa):
    window = extreme_signals(16384)
    names = Features().fit(window[None]).get_feature_names_out()
    # A magnitude of these varies by little more than its rounding.
    kept = ["|" not in name for name in names]
    found = extract(in_whole_counts(16384, 16384, 9), window[None], 1)[0]
    expected = np.asarray(reference.standard(window.astype(np.float64)))
    np.testing.assert_allclose(found[kept], expected[kept], rtol=3e-4, atol=5e-3)


def one_at_a_time(extractor, windows):
    return np.concatenate([extract(extractor, window[None], 1) for window in windows])


@pytest.mark.parametrize("name", ["basic", "standard"])
@given(
    seed=st.integers(0, 99),
    size=st.integers(1, 300),
    step=st.integers(1, 150),
    count=st.sampled_from([3, 7, 23, 30]),
)
def test_windows_measured_together_have_the_features_of_each_alone(
    isa, name, seed, size, step, count
):
    """A few windows share their sums, and more have a lane each."""
    random = np.random.default_rng(seed)
    samples = random.integers(-32768, 32768, (size + count * step, 6)) >> random.integers(0, 17, 6)
    samples = samples.astype(np.float32)
    starts = np.arange(count) * step
    together = in_whole_counts(size, step, 6, name).at((samples,), starts * 0, starts, 1)
    windows = [samples[start : start + size] for start in starts]
    assert (together == one_at_a_time(in_whole_counts(size, size, 6, name), windows)).all()


@pytest.mark.parametrize("size", [256, 511])
@pytest.mark.parametrize("units", [(1.0,) * 6, (1.0, 4.0, 2.0**16, 2.0**30, 1.0, 2.0)], ids=str)
def test_extreme_windows_have_the_same_features_in_lanes(isa, size, units):
    signals = extreme_signals(size)
    windows = np.stack([np.roll(signals, turn, axis=1)[:, :6] for turn in range(9)])
    windows *= np.float32(units)
    extractor = extractor_for(replace(Features()._front_end(size, size, 6), own_units=units).spec())
    assert (extract(extractor, windows, 1) == one_at_a_time(extractor, windows)).all()


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("precision", ["int16", "int8"])
def test_a_stream_of_counts_gives_the_labels_of_its_samples(name, precision, watch):
    unit = [1 / 1024] * 3 + [0.002, 0.001, 0.0011]
    model = harcore.train(
        watch, features=name, precision=precision, unit_per_count=unit, min_agreement=0.9
    )
    assert Section.AFFINE not in model._spec().sections
    counts = np.rint(np.concatenate([r.samples for r in watch[:30]]) / unit).astype(np.int16)
    twin = harcore.Model.from_bytes(model.to_bytes())
    np.testing.assert_allclose(twin.unit_per_count, unit, rtol=1e-7)
    assert (model.push_counts(counts) == twin.push(counts * np.array(unit))).mean() > 0.995


def test_a_float_model_takes_counts_too(watch):
    model = harcore.train(watch, unit_per_count=1 / 512)
    counts = np.rint(watch[0].samples * 512)
    labels = model.push_counts(counts)
    model.reset()
    assert (labels == model.push(counts / 512)).all()


@pytest.mark.parametrize("precision", ["float32", "int16"])
@pytest.mark.parametrize("middle", [SelectKBest(k=30), PCA(20, whiten=True)], ids=str)
def test_a_pipeline_that_begins_with_features_compiles_to_take_samples(precision, middle, watch):
    windows = watch[:60].windows(100, 30)
    pipeline = make_pipeline(Features(), StandardScaler(), middle, SVC()).fit(windows.X, windows.y)
    model = harcore.compile(pipeline, precision, windows.X, step=30)
    model = harcore.Model.from_bytes(model.to_bytes())
    assert (Section.FIXED_AFFINE in model._spec().sections) == (precision == "int16")
    assert (model.window, model.step, model.rate) == (100, 30, None)

    new = watch[60:].windows(100, 30).X
    labels = model.predict_recordings(watch[60:]).labels
    assert (labels == pipeline.predict(new)).mean() > 0.995
    assert (labels == model.predict(Features().transform(new))).mean() > 0.995
    pushed = model.push(watch[60].samples)
    assert (pushed == labels[: len(pushed)]).all()


def test_a_glitch_in_training_does_not_cost_the_resolution(watch):
    signals = [recording.samples.copy() for recording in watch]
    signals[3][200, 1] = 1e7
    recordings = harcore.Recordings.from_arrays(signals, list(watch.stretches.labels), rate=50)
    assert harcore.train(recordings, classifier="forest", precision="int16").agreement >= 0.99


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda w: harcore.train(w, unit_per_count=[1, 2]), "one for each of the 6 channels"),
        (lambda w: harcore.train(w, unit_per_count=0), "must be a positive number"),
        (lambda w: harcore.train(w, precision="int16", unit_per_count=1e-6), "more than 16 bits"),
        (lambda w: harcore.train(w).push_counts(np.ones((1, 6))), "give unit_per_count"),
        (lambda w: harcore.train(w, unit_per_count=1).push_counts([0.5] * 6), "whole numbers"),
        (lambda w: harcore.train(w, unit_per_count=1).push_counts([2**15] * 6), "whole numbers"),
    ],
)
def test_bad_counts_are_explained(call, message, watch):
    with pytest.raises(ValueError, match=message):
        call(watch)
