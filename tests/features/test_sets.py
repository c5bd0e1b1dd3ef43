"""The standard and wisdm sets, and what every set has in common."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.base import clone

import harcore
from harcore import Features
from harcore.pipeline.stages.front_end import FeaturesSpec
from harcore.pipeline.stages.sums import SumsSpec
from tests.reference import features as reference

SETS = ["basic", "standard", "wisdm", "uci"]
SEEDS = st.integers(0, 2**32 - 1)


def wandering(seed, size, channels):
    random = np.random.default_rng(seed)
    noise = random.normal(size=(size, channels)) + random.normal(size=(size, 1))
    return (noise + 0.3 * noise.cumsum(axis=0)).astype(np.float32)


@given(
    seed=SEEDS,
    size=st.integers(2, 300),
    channels=st.integers(1, 10),
    scale=st.sampled_from([1e-6, 1, 1e6]),
    flat=st.booleans(),
)
def test_standard_equals_its_definition(isa, seed, size, channels, scale, flat):
    window = wandering(seed, size, channels) * np.float32(scale)
    window[:, 0] = window[0, 0] if flat else window[:, 0]
    features = Features("standard").fit(window[None])
    names = features.get_feature_names_out().astype(str)
    actual, expected = features.transform_one(window), reference.standard(window)
    # A root magnifies the rounding of something near zero, so those are compared squared.
    rooted = np.strings.startswith(names, "octave") | np.strings.startswith(names, "root")
    sized = np.isin(
        [name.split("(")[0] for name in names], ["mean", "std", "root_std", "min", "max"]
    )
    errors = np.abs(np.where(rooted, actual**2 - expected**2, actual - expected))
    assert (errors < np.where(sized, 2e-6 * np.abs(window).max(), 1e-3)).all()


@given(
    seed=SEEDS, size=st.integers(1, 300), sensors=st.integers(1, 2), levels=st.sampled_from([1, 99])
)
def test_wisdm_equals_its_definition(isa, seed, size, sensors, levels):
    window = np.rint(wandering(seed, size, 3 * sensors) * levels)
    actual = Features("wisdm", rate=25).transform_one(window)
    np.testing.assert_allclose(actual, reference.wisdm(window, 25), rtol=2e-6, atol=1e-5 * levels)


def test_time_between_peaks_follows_the_published_rule():
    window = np.zeros((200, 3))
    window[[10, 30, 50, 70, 150], 0] = 10, 9.5, 9.2, 9.1, 8
    window[[10, 40, 100, 180], 1] = 10, 5, 4, 3
    found = Features("wisdm", select=[f"peak_interval(ch{i})" for i in range(3)]).transform_one(
        window
    )
    assert found.tolist() == [60 / 4 * 50, 90 / 3 * 50, 0]


@pytest.mark.parametrize("name", ["standard", "wisdm"])
@pytest.mark.parametrize("offset", [2**15, 2**23])
def test_a_tiny_signal_on_a_large_offset_keeps_its_shape(isa, name, offset):
    window = np.rint(wandering(0, 128, 6))
    features = Features(name).fit(window[None])
    names = features.get_feature_names_out()
    shape = [not (n.startswith(("mean", "min", "max", "peak")) or "|" in n) for n in names]
    plain, lifted = features.transform(np.stack([window, window + offset]))[:, shape]
    np.testing.assert_allclose(lifted, plain, rtol=1e-6, atol=1e-6)


@pytest.mark.parametrize("name", SETS)
@pytest.mark.parametrize("pattern", [[0], [1e15], [1e15, -1e15], [1e-40, 0, 0], [1e15] + [0] * 200])
def test_flat_and_saturated_signals_give_finite_features(isa, name, pattern):
    samples = np.resize(pattern, (6, 3000)).T
    features = Features(name, channels=list("abcdef"))
    found = features.sliding(samples, 128)
    assert np.isfinite(found).all()
    if pattern == [0]:
        assert not found[:, ["corr" in n for n in features.get_feature_names_out()]].any()


@pytest.mark.parametrize("name", SETS)
def test_bits_depend_on_neither_the_machine_nor_the_batch(isa, name, watch, monkeypatch):
    samples = np.concatenate([recording.samples for recording in watch[:9]])
    starts = np.random.default_rng(0).integers(len(samples) - 102, size=1500)
    found = Features(name).sliding(samples, 100, starts=starts, n_jobs=2)
    monkeypatch.setenv("HARCORE_ISA", "portable")
    for count in (1, 3, 5, 17, 1500):
        assert (Features(name).sliding(samples, 100, starts=starts[:count]) == found[:count]).all()


@pytest.mark.parametrize("name", SETS[1:])
@given(seed=SEEDS, count=st.integers(1, 30))
def test_a_selection_is_those_columns_of_the_whole(name, seed, count):
    samples, whole = wandering(0, 400, 6), Features(name, channels=list("abcdef"))
    names = whole.get_feature_names_out()
    columns = np.random.default_rng(seed).permutation(len(names))[:count]
    some = clone(whole).set_params(select=names[columns] if seed % 2 else columns)
    assert (some.sliding(samples) == whole.sliding(samples)[:, columns]).all()
    assert (some.get_feature_names_out() == names[columns]).all()


def test_a_selection_plans_only_what_it_needs():
    def planned(name, *select):
        return Features(name, select=select)._front_end(128, 64, 6).spec()

    sums = planned("standard", "max(ch4)", "octave2(ch4)", "corr(ch0,ch4)")[SumsSpec]
    assert (sums.signals[:, 1].tolist(), sums.pair_count) == ([3, 0], 1)
    assert planned("wisdm", "std(ch0)")[FeaturesSpec].step_count == 3


@pytest.mark.parametrize(
    ("name", "channels", "count"),
    [
        ("basic", 6, 20),
        ("standard", 1, 13),
        ("standard", 7, 145),
        ("wisdm", 3, 43),
        ("uci", 6, 561),
    ],
)
def test_every_feature_has_its_own_name(name, channels, count):
    features = Features(name, channels=list("abcdefg"[:channels]))
    assert len(set(features.get_feature_names_out())) == count
    assert features.sliding(np.ones((300, channels))).shape[1] == count


def test_a_stack_of_one_window_gives_the_same_row_in_the_container_asked_for():
    windows = np.random.default_rng(0).standard_normal((2, 30, 3), np.float32)
    features = Features("basic").fit(windows)
    expected = features.transform(windows)
    for row in (0, 1):
        np.testing.assert_array_equal(features.transform(windows[row, None]), expected[row, None])
    with pytest.raises(ValueError, match="3-D"):
        features.transform(windows[0])
    with config_context(transform_output="pandas"):
        assert isinstance(features.transform(windows[:1]), pd.DataFrame)
    features.set_output(transform="pandas")
    assert all(isinstance(features.transform(windows[:1]), pd.DataFrame) for _ in range(2))


def test_changed_parameters_apply_after_a_lone_window_and_after_pickling():
    window, features = wandering(0, 64, 3), Features()
    assert len(features.transform_one(window)) == 61
    assert len(pickle.loads(pickle.dumps(features)).transform_one(window)) == 61
    assert len(features.set_params(name="basic").transform_one(window)) == 10


def test_the_longest_window_is_measured_accurately():
    window = wandering(0, harcore._core.MAX_WINDOW, 3)
    found = Features().transform(np.stack([window] * 5))[-1]
    np.testing.assert_allclose(found, reference.standard(window), rtol=2e-3, atol=2e-3)


@pytest.mark.parametrize(
    ("features", "channels", "message"),
    [
        (Features("wisdm"), 4, "multiple of 3 channels"),
        (Features("uci"), 3, "six channels"),
        (Features("uci", units=["uT"] * 6), 6, "cannot be converted"),
        (Features("uci", rate=25, scale="published"), 6, "windows of 128 at 50 Hz"),
        (Features(scale="published"), 6, 'is for "uci"'),
        (Features(rate=-1), 6, "rate must be a positive"),
        (Features(select=["mean(x)"]), 6, r"select has 'mean\(x\)'.*such as 'mean\(ch0\)'"),
        (Features(select=[1, 1]), 6, "each only once"),
        (Features(select=[]), 6, "at least one"),
        (Features(), 900, "number of features must be from 1 to 16,384"),
    ],
)
def test_bad_options_are_explained(features, channels, message):
    with pytest.raises(ValueError, match=message):
        features.sliding(np.ones((300, channels)))


@pytest.mark.parametrize("name", SETS)
def test_a_bad_sample_is_named_with_its_place(name):
    samples = wandering(0, 3000, 6)
    samples[2000, 4] = np.nan
    with pytest.raises(ValueError, match="NaN at sample 2000, channel 4"):
        Features(name).sliding(samples)
