"""The window is chosen from the data, and takes the label of its centre."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harcore
from harcore.training.windows import choose_window, labelled_windows

RANDOM = np.random.default_rng(0)


def bouts(lengths, rate, repeats=6):
    """One recording in which each class lasts its own number of samples, over and over."""
    labels = np.tile(np.repeat(np.arange(len(lengths)), lengths), repeats)
    samples = RANDOM.normal(size=(len(labels), 3)) + labels[:, None]
    return harcore.Recordings.from_arrays(samples, labels, rate=rate)


@pytest.mark.parametrize(
    ("lengths", "rate", "window"),
    [
        ([100, 100], 50, 80),
        ([2000, 3000], 32, 96),
        ([10, 20], 20, 40),
        ([200] * 3 + [9000], 100, 160),
    ],
)
def test_the_window_suits_the_short_bouts_within_three_seconds(lengths, rate, window):
    size, step = choose_window(bouts(lengths, rate), "standard", None, None)
    assert size == pytest.approx(window, rel=0.1)
    assert step * 4 == size


def test_a_take_of_one_gesture_gives_five_windows():
    takes = harcore.Recordings.from_arrays(
        RANDOM.normal(size=(6, 119, 3)), list("aaabbb"), rate=119
    )
    size, step = choose_window(takes, "standard", None, None)
    assert len(labelled_windows(takes, size, step).y) == 6 * 5


def test_the_window_fits_every_class_but_ignores_a_stub():
    lengths, labels = [30, 33, 36, 4, 900, 900], list("aaaabb")
    signals = [RANDOM.normal(size=(length, 3)) for length in lengths]
    model = harcore.train(harcore.Recordings.from_arrays(signals, labels, rate=50))
    assert 27 <= model.window <= 30
    assert model.classes_.tolist() == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ({"window": 100}, (100, 50)),
        ({"window": "2s"}, (100, 50)),
        ({"window": "1.5 s", "step": "200ms"}, (75, 10)),
        ({"features": "uci"}, (128, 64)),
        ({"features": "wisdm"}, (200, 100)),
    ],
)
def test_a_given_window_keeps_the_half_step(watch, options, shape):
    model = harcore.train(watch[:8], **options)
    assert (model.window, model.step) == shape


@pytest.mark.parametrize(
    ("window", "message"), [("2", "such as 2s"), ("2 min", "such as 2s"), ("1ms", "less than one")]
)
def test_a_window_that_is_no_time_is_explained(watch, window, message):
    with pytest.raises(ValueError, match=message):
        harcore.train(watch[:8], window)


@given(seed=st.integers(0, 999), size=st.integers(1, 40), step=st.integers(1, 20))
def test_each_window_takes_the_label_of_its_centre(seed, size, step):
    random = np.random.default_rng(seed)
    labels = np.repeat(random.choice([np.nan, 0, 1, 2], 30), random.integers(1, 20, 30))
    recordings = harcore.Recordings.from_arrays(np.zeros((len(labels), 1)), labels, rate=50)
    starts = np.arange(0, len(labels) - size + 1, step)
    starts = starts[~np.isnan(labels[starts + size // 2])]
    windows = labelled_windows(recordings, size, step)
    assert windows.starts.tolist() == starts.tolist()
    assert windows.y.tolist() == labels[starts + size // 2].tolist()


def test_a_class_that_holds_no_centre_is_named_with_a_step_that_catches_it():
    labels = np.repeat(["sit", "fall", "lie"], [510, 7, 500])
    recordings = harcore.Recordings.from_arrays(RANDOM.normal(size=(1017, 3)), labels, rate=50)
    with pytest.warns(UserWarning, match=r"\['fall'\] are at the centre of no window.*step=7 "):
        assert len(harcore.train(recordings, 100).classes_) == 2
    assert len(harcore.train(recordings, 100, 7).classes_) == 3
