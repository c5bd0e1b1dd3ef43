"""Bringing recordings to a model's channels, units and rate."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import resample_poly

import harcore
from harcore import Recordings
from harcore.data.resampling import Chunk, SampleRate, resampled
from tests import real_data
from tests.logs import CHANNELS, motion


def tone(frequency, rate, seconds=20):
    return np.sin(2 * np.pi * frequency * np.arange(int(seconds * rate)) / rate)[:, None]


def at_rate(signal, own, rate, labels=None):
    recordings = Recordings.from_arrays(signal, labels, rate=own)
    return recordings.converted_to(replace(recordings.layout, rate=rate))[0]


@pytest.mark.parametrize("own", [60, 100, 104, 119, 200, 1000])
def test_lowering_the_rate_keeps_what_fits_and_removes_what_would_alias(own):
    kept = at_rate(tone(3, own), own, 50).samples
    np.testing.assert_allclose(kept[15:-15], tone(3, 50)[15 : len(kept) - 15], atol=0.015)
    assert len(kept) in (999, 1000)
    for frequency in (26, 29):
        assert np.abs(at_rate(tone(frequency, own), own, 50).samples[15:-15]).max() < 0.01


def test_raising_the_rate_interpolates_and_keeps_the_labels_in_place():
    recording = at_rate(tone(0.5, 25), 25, 50, ["a"] * 100 + [None] * 300 + ["b"] * 100)
    np.testing.assert_allclose(recording.samples, tone(0.5, 50)[:999], atol=0.003)
    assert recording.labels.tolist() == ["a"] * 200 + [None] * 600 + ["b"] * 199


@given(
    cuts=st.lists(st.integers(1, 499), unique=True, max_size=12),
    rate=st.sampled_from([12.5, 20, 50, 50.2, 70]),
    jitter=st.sampled_from([0.05, None]),
)
def test_how_a_signal_is_cut_into_pieces_changes_nothing(cuts, rate, jitter):
    random = np.random.default_rng(0)
    steps = np.where(
        np.arange(500) < 350, random.choice([1, 1, 1, 1, 3], 500), random.uniform(0.3, 2, 500)
    )
    time = np.cumsum(steps) / 50
    whole = Chunk(time, motion(time).astype(np.float32), np.arange(500, dtype=np.int32) // 90)
    edges = [0, *sorted(cuts), 500]
    chunks = [whole[begin:end] for begin, end in pairwise(edges)]
    expected, found = (
        Chunk.joined(list(resampled(p, SampleRate(50, jitter), rate))) for p in ([whole], chunks)
    )
    np.testing.assert_array_equal(found.samples, expected.samples)
    np.testing.assert_array_equal(found.labels, expected.labels)


def test_a_model_takes_recordings_at_another_rate(watch, watch_model):
    signals = [resample_poly(r.samples, 12, 5, padtype="line") for r in watch[:14]]
    faster = watch_model.predict_recordings(Recordings.from_arrays(signals, rate=120))
    expected = watch_model.predict_recordings(watch[:14])
    np.testing.assert_allclose(faster.start, expected.start, atol=1e-9)
    assert (faster.labels == expected.labels).mean() > 0.98


@pytest.mark.parametrize(
    "names",
    [
        "aX aY aZ gX gY gZ",
        "Accelerometer_x Accelerometer_y Accelerometer_z "
        "rotationRate.x rotationRate.y rotationRate.z",
        "x y z XGyro YGyro ZGyro",
    ],
)
def test_other_spellings_of_the_channels_are_matched(watch, names):
    other = Recordings.from_arrays(watch[0].samples[:, ::-1], rate=50, channels=names.split()[::-1])
    np.testing.assert_array_equal(other.converted_to(watch.layout)[0].samples, watch[0].samples)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ("lin_acc_x lin_acc_y lin_acc_z gx gy gz", "lacks the channels acc_x"),
        ("ax ay az gfx gfy gfz gx gy gz", "acc_x is ambiguous: ax, gfx"),
    ],
)
def test_a_channel_that_means_something_else_is_not_matched(watch, names, message):
    other = Recordings.from_arrays(
        np.ones((9, len(names.split()))), rate=50, channels=names.split()
    )
    with pytest.raises(ValueError, match=message):
        other.converted_to(watch.layout)


@pytest.mark.parametrize(
    ("factors", "sensor"),
    [((9.81, 1), "acc"), ((1 / 9.81, 1), "acc"), ((1, 57.3), "gyro"), ((1, 1 / 57.3), "gyro")],
)
def test_values_in_another_unit_are_refused_by_a_saved_model(watch, watch_model, factors, sensor):
    signals = [recording.samples * np.repeat(factors, 3) for recording in watch[:7]]
    model = harcore.Model.from_bytes(watch_model.to_bytes())
    with pytest.raises(
        ValueError, match=f"{sensor}_x, {sensor}_y, {sensor}_z are about .* another unit"
    ):
        model.predict_recordings(Recordings.from_arrays(signals, rate=50, channels=CHANNELS))


def test_gravity_tells_a_model_its_own_unit(watch):
    unitless = Recordings.from_arrays(watch[0].samples, rate=50, channels=CHANNELS)
    in_ms2 = Recordings.from_arrays(
        watch[0].samples * np.repeat([9.80665, 1], 3), rate=50, units=["m/s^2"] * 3 + [None] * 3
    )
    np.testing.assert_allclose(
        in_ms2.converted_to(unitless.layout)[0].samples, watch[0].samples, atol=1e-6
    )


def test_no_activity_of_a_new_wearer_is_taken_for_another_unit():
    hapt = real_data.hapt()
    layout = hapt.select(subjects=[1, 2]).layout
    assert len(layout.scales) == 2
    for recording in hapt[10::5]:
        for begin, end in zip(recording.stretches.begin, recording.stretches.end, strict=True):
            Recordings.from_arrays(recording.samples[begin:end], rate=50).converted_to(layout)
