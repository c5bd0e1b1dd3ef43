"""Streaming samples through a model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.preprocessing import MinMaxScaler

import harcore
from tests.plain import PLAIN
from tests.reference.features import basic
from tests.reference.knn import ReferenceKNN


def copy_of(model):
    return harcore.Model.from_bytes(model.to_bytes())


@settings(max_examples=25)
@given(
    shape=st.sampled_from([(128, 64), (50, 50), (30, 7), (20, 90), (16, 1), (1, 3)]),
    cuts=st.lists(st.integers(0, 900), max_size=40),
    label=st.sampled_from([None, "pendulum", "rowing"]),
)
def test_chunks_of_any_size_give_the_same_labels_and_model(isa, watch, shape, cuts, label):
    whole = harcore.train(watch[:12], *shape, capacity=40)
    chunked, samples = copy_of(whole), watch[20].samples[:900]
    expected = whole.push(samples, label)
    assert len(expected) == (900 - shape[0]) // shape[1] + 1
    pieces = []
    for chunk in np.split(samples, sorted(cuts)):
        pieces.append(chunked.push(chunk, label))
        chunked = copy_of(chunked) if len(chunk) % 2 else chunked
    assert np.concatenate(pieces).tolist() == expected.tolist()
    assert chunked.to_bytes() == whole.to_bytes()


@settings(max_examples=20)
@pytest.mark.parametrize("precision", ["float32", "int16"])
@pytest.mark.parametrize("features", ["basic", "standard", "wisdm", "uci"])
@given(cuts=st.lists(st.integers(0, 1500), max_size=30), step=st.sampled_from([1, 25, 70]))
def test_every_feature_set_streams_as_it_predicts_recordings(
    watch, features, precision, cuts, step
):
    options = {"features": features, "precision": precision, "min_agreement": 0}
    model = harcore.train(watch[:3], 40, step, capacity=30, **options)
    samples = np.concatenate([watch[20].samples[:700], watch[21].samples[:800]])
    expected = model.predict_recordings(harcore.Recordings.from_arrays(samples, rate=50)).labels
    pieces = []
    for chunk in np.split(samples, sorted(cuts)):
        pieces.append(model.push(chunk))
        model = copy_of(model) if len(chunk) % 2 else model
    assert np.concatenate(pieces).tolist() == expected.tolist()
    model.reset()
    assert model.push(samples).tolist() == expected.tolist()


def test_a_filtered_window_keeps_its_own_label_though_it_ends_two_samples_late(watch):
    model = harcore.train(
        watch[:4], window=100, step=50, capacity=1000, features="uci", scheme="adaptive"
    )
    samples = watch[5].samples
    assert len(model.push(samples[:150], label="a")) == 1  # covers the windows at 0 and 50
    model = copy_of(model)
    model.push(samples[150:299], label="b")  # covers 150, but not 200
    model.push(samples[299:301])
    model.push(samples[301:460], label="c")  # covers 350, but not 300
    assert [label for label in model.stored()[1] if len(label) == 1] == list("aabc")


def test_one_sample_at_a_time_in_any_form(watch, watch_model):
    samples, whole = watch[3].samples[:200], copy_of(watch_model)
    expected = whole.push(samples).tolist()
    frame = pd.DataFrame(samples, columns=watch.channels)
    mixed = frame.assign(note="a", time=pd.Timestamp(0), count=1).iloc[:, ::-1]
    for each in (
        samples,
        samples.tolist(),
        map(tuple, samples.tolist()),
        map(list, samples),
        samples.astype(float),
        samples[:, None],
        (row for _, row in mixed.iterrows()),
        *([table[i : i + 1] for i in range(len(table))] for table in (frame, mixed)),
    ):
        model = copy_of(watch_model)
        labels = np.concatenate([model.push(sample) for sample in each])
        assert labels.tolist() == expected
        assert model.to_bytes() == whole.to_bytes()


@pytest.mark.parametrize(
    ("value", "message"), [(np.nan, "NaN"), (10**400, "numbers"), ("1", "numbers"), (None, "NaN")]
)
def test_a_bad_value_in_a_lone_sample_is_refused(watch_model, value, message):
    sample, before = [0, 0.5, 1, 0, 0, value], watch_model.to_bytes()
    with pytest.raises(ValueError, match=message):
        watch_model.push(sample, label="new")
    if value != 10**400:
        with pytest.raises(ValueError, match=message):
            watch_model.push(pd.DataFrame([sample], columns=watch_model.channels), label="new")
    assert watch_model.to_bytes() == before


def test_no_labels_have_the_type_that_labels_would(watch_model):
    assert watch_model.push([0] * 6).dtype == watch_model.push(np.zeros((200, 6))).dtype
    watch_model.learn_one(np.zeros(watch_model.n_features_in_), "a longer name" * 9)
    assert watch_model.push([0] * 6).dtype == watch_model.push(np.zeros((200, 6))).dtype


@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_counts_one_at_a_time_in_any_form(watch, precision):
    first = harcore.train(watch[:4], 64, unit_per_count=0.002, precision=precision, **PLAIN)
    counts, whole = np.rint(watch[5].samples[:200] / 0.002), copy_of(first)
    counts[9, :2] = -(2**15), 2**15 - 1
    expected = whole.push_counts(counts, "new").tolist()
    kinds = ["i2", ">i2", "i4", "i8", "f4", "f8"]
    for each in (counts.tolist(), counts.astype(int).tolist(), *map(counts.astype, kinds)):
        model = copy_of(first)
        assert [label for one in each for label in model.push_counts(one, "new")] == expected
        assert model.to_bytes() == whole.to_bytes()

    for bad in (2**15, -(2**15) - 1, 2**16 + 1, 2**32, 0.5):
        for sample in ([0] * 5 + [bad], np.array([0] * 5 + [bad]), np.float32([0] * 5 + [bad])):
            with pytest.raises(ValueError, match="whole numbers"):
                model.push_counts(sample)
    assert model.to_bytes() == whole.to_bytes()


def test_the_pipeline_equals_its_parts_in_numpy(isa, watch):
    known, stream = watch[:10], watch[10].samples
    windows = known.windows(128, 128)
    knn = harcore.BoundedKNN(len(windows), scheme="ss6")
    model = harcore.train(known, 128, 128, features="basic", classifier=knn, **PLAIN)
    scaler = MinMaxScaler().fit([basic(window) for window in windows.X])
    oracle = ReferenceKNN(len(windows))
    for window, label in zip(windows.X, windows.y, strict=True):
        oracle.learn_one(scaler.transform([basic(window)])[0], label)

    expected = []
    for start in range(0, len(stream) - 127, 128):
        row = scaler.transform([basic(stream[start : start + 128])])[0]
        expected.append(oracle.predict_one(row))
        oracle.learn_one(row, "new")
    assert model.push(stream, label="new").tolist() == expected
    np.testing.assert_allclose(model.stored()[0], oracle.rows, atol=1e-5)
    assert model.stored()[1].tolist() == oracle.labels


def test_only_windows_that_one_label_covers_are_learned(watch):
    model = harcore.train(watch[:4], window=100, step=50, capacity=1000)
    samples = watch[5].samples
    model.push(samples[:199], label="a")  # covers the windows at 0 and 50
    model.push(samples[199:300], label="b")  # covers 200
    model.push(samples[:0], label="c")
    model.push(samples[300:350], label="b")  # continues, to cover 250
    model.push(samples[350:351])
    model.push(samples[351:499], label="b")  # covers none
    assert [label for label in model.stored()[1] if len(label) == 1] == list("aabb")


def test_reset_forgets_the_part_filled_window_and_nothing_else(watch, watch_model):
    watch_model.push(watch[0].samples, label="new")
    watch_model.push(watch[0].samples[:100])
    store = watch_model.stored()[0]
    watch_model.reset()
    assert (watch_model.stored()[0] == store).all()
    assert len(watch_model.push(watch[1].samples[:127])) == 0
    watch_model.reset()
    assert (
        watch_model.push(watch[2].samples) == watch_model.predict_recordings(watch[2:3]).labels
    ).all()


def test_predict_recordings_gives_times_and_leaves_the_stream_alone(watch, watch_model):
    watch_model.push(watch[0].samples[:100])
    before = watch_model.to_bytes()
    predictions = watch_model.predict_recordings(watch[:2], n_jobs=2)
    assert watch_model.to_bytes() == before
    second = predictions.recording == 1
    assert second.sum() == (len(watch[1]) - 128) // 64 + 1
    np.testing.assert_allclose(predictions.start[second][:2], [0, 1.28])
    np.testing.assert_allclose(predictions.end - predictions.start, 2.56)


def test_channels_are_matched_by_name_and_units_converted(watch, watch_model):
    samples = np.concatenate([recording.samples for recording in watch[:8]])
    expected = copy_of(watch_model).push(samples)
    frame = pd.DataFrame(samples, columns=watch.channels).assign(battery=1.0).iloc[:, ::-1]
    assert (watch_model.push(frame) == expected).all()

    units = [None] + ["deg/s"] * 3 + ["m/s^2"] * 3
    converted = frame * ([1] + [180 / np.pi] * 3 + [9.80665] * 3)
    recordings = harcore.Recordings.from_arrays(converted, rate=50, units=units)
    assert (watch_model.predict_recordings(recordings).labels == expected).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"rate": 0.01}, "sampled at 0.01 Hz, which is too far from 50 Hz"),
        ({"channels": list("abcdef")}, "lacks the channels acc_x"),
        ({"units": "uT"}, "acc_x is in uT, which cannot be converted to the model's g"),
    ],
)
def test_recordings_that_do_not_suit_the_model_are_refused(watch, watch_model, changes, message):
    recordings = harcore.Recordings.from_arrays(watch[0].samples, **{"rate": 50} | changes)
    with pytest.raises(ValueError, match=message):
        watch_model.predict_recordings(recordings)


def spoiled(value, dtype=np.float32):
    samples = np.zeros((1000, 6), dtype)
    samples[900, 4] = value
    return samples


@pytest.mark.parametrize("label", ["pendulum", "new"])
@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (spoiled(np.nan), "NaN at sample 900, channel 4"),
        (spoiled(np.inf, float), "infinity at sample 900, channel 4"),
        (spoiled(1e20), r"above 1e\+15 are not supported"),
        (np.zeros((6, 1000)), r"shape \(n, 6\), for the channels acc_x"),
        (np.zeros((2, 128, 6)), r"shape \(n, 6\)"),
        ("text", "must hold numbers"),
        (pd.DataFrame({"x": [0.0]}), "lacks the channels"),
    ],
)
def test_bad_samples_are_refused_and_change_nothing(watch, watch_model, samples, message, label):
    watch_model.push(watch[0].samples[:100], label="abduction")
    before = watch_model.to_bytes()
    with pytest.raises(ValueError, match=message):
        watch_model.push(samples, label=label)
    assert watch_model.to_bytes() == before


@pytest.mark.parametrize(
    ("label", "message"), [(3, "mix numbers and text"), (["a"] * 9, "one label")]
)
def test_a_bad_label_is_refused_and_changes_nothing(watch_model, label, message):
    before = watch_model.to_bytes()
    with pytest.raises(ValueError, match=message):
        watch_model.push(np.zeros((9, 6)), label=label)
    assert watch_model.to_bytes() == before
