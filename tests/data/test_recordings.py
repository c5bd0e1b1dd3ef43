import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harcore
from harcore import Recordings
from harcore.data.gaps import unbroken_spans


def counting(length, first=0):
    return np.repeat(np.arange(first, first + length, dtype=np.float32)[:, None], 3, axis=1)


runs = st.lists(st.tuples(st.sampled_from(["a", "b", None]), st.integers(1, 25)), max_size=6)


@given(st.lists(runs, min_size=1, max_size=4), st.integers(1, 12), st.integers(1, 15))
def test_windows_are_exactly_those_on_the_grid_that_one_label_covers(layouts, size, step):
    labels = [
        ["a"] + [label for label, count in layout for _ in range(count)] for layout in layouts
    ]
    signals = [counting(len(own), 1000 * index) for index, own in enumerate(labels)]
    recordings = Recordings.from_arrays(signals, labels, range(len(labels)), rate=10)
    expected = [
        (index, start, own[start])
        for index, own in enumerate(labels)
        for start in range(0, len(own) - size + 1, step)
        if own[start] is not None and len(set(own[start : start + size])) == 1
    ]
    windows = recordings.windows(size, step)
    assert list(zip(windows.subjects, windows.starts, windows.y, strict=True)) == expected
    assert windows.X.shape == (len(expected), size, 3)
    for window, (index, start, _) in zip(np.asarray(windows.X), expected, strict=True):
        assert (window == signals[index][start : start + size]).all()
    assert [recording.labels.tolist() for recording in recordings] == labels


def test_windows_are_read_only_views():
    signals = [counting(50_000), counting(50_000)]
    recordings = Recordings.from_arrays(signals, ["a", "b"], rate=50)
    assert np.shares_memory(recordings[:1].windows(1000, 1).X, signals[0])
    extractor = harcore.Features()
    tracemalloc.start()
    windows = recordings.windows(1000, 1)
    features = extractor.transform(windows.X[windows.y == "b"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(features) == 49_001
    assert peak < 15e6  # A copy would take 1,176 MB.
    assert np.shares_memory(windows.X[-1], signals[1])
    assert not windows.X[0].flags.writeable
    assert signals[0].flags.writeable


@pytest.mark.parametrize(
    "key",
    [3, -1, slice(2, 9, 3), [5, 0], np.arange(18) % 2 == 0, (2, 1), (2, ..., 1), (..., 0), None,
     (slice(None), -1), ([1, 7], [0, 3]), ([1, 7], slice(2), 1), ([[0, 1], [2, 3]],), ()],
    ids=str,
)  # fmt: skip
def test_a_window_stack_indexes_like_an_array(key):
    stack = Recordings.from_arrays([counting(20), counting(20, 50)], rate=1).windows(4, 2).X
    array = np.stack([counting(4, first + s) for first in (0, 50) for s in range(0, 17, 2)])
    np.testing.assert_array_equal(stack[key], array[key], strict=True)
    assert (pickle.loads(pickle.dumps(stack)) * 2).sum() == 2 * stack.mean() * array.size


@pytest.mark.parametrize(
    "labels",
    [
        [1, 1, None, 2],
        [1, 1, np.nan, 2],
        np.ma.MaskedArray([1, 1, 1, 2], mask=[0, 0, 1, 0]),
        pd.Series([1, 1, None, 2], dtype="Int64"),
        ["a", "a", np.nan, "b"],
        pd.Series(["a", "a", None, "b"], dtype="string"),
        pd.Series(["a", "a", None, "b"], dtype="category"),
    ],
)
def test_every_kind_of_missing_label_leaves_a_sample_unlabelled(labels):
    windows = Recordings.from_arrays(counting(4), labels, rate=1).windows(1)
    assert windows.starts.tolist() == [0, 1, 3]
    assert windows.y.tolist() == [labels[0], labels[1], labels[3]]


def test_one_signal_needs_no_list():
    for signal in (counting(9), counting(9).tolist(), pd.DataFrame(counting(9))):
        recordings = Recordings.from_arrays(signal, "walk", "p1", rate=1)
        assert (len(recordings), recordings[0].subject) == (1, "p1")
        assert recordings.classes.tolist() == ["walk"]


def test_dataframes_are_aligned_by_column_name():
    frame = pd.DataFrame({"x": [1.0], "y": [2.0], "z": [3.0]})
    recordings = Recordings.from_arrays([frame, frame[["z", "x", "y"]]], rate=1)
    assert recordings.channels == ("x", "y", "z")
    assert recordings[1].samples.tolist() == [[1, 2, 3]]


def test_whole_number_labels_with_gaps_stay_whole_numbers():
    labels = pd.Series([1, 1, None, 2], dtype="Int64")
    assert Recordings.from_arrays(counting(4), labels, rate=1).classes.dtype.kind == "i"


def test_a_column_that_is_not_of_numbers_is_named_and_pandas_na_is_missing():
    frame = pd.DataFrame({"when": pd.to_datetime(["2024-01-01"] * 2), "x": [1.0, None]})
    with pytest.raises(ValueError, match="column 'when' is of type datetime"):
        Recordings.from_arrays(frame, rate=1)
    assert np.isnan(harcore.Table(frame[["x"]].convert_dtypes(), [0, 1]).X[1, 0])


def test_select(watch):
    chosen = watch.select(subjects=[2, 3], labels=["pendulum"], channels=["gyro_z", "acc_x"])
    assert (len(chosen), chosen.units) == (28, ("rad/s", "g"))
    assert set(chosen.windows().y) == {"pendulum"}
    assert (chosen[0].samples == watch.select(subjects=[2, 3])[0].samples[:, [5, 0]]).all()
    with pytest.raises(ValueError, match="no subject 11"):
        watch.select(subjects=[11])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"signals": []}, "no recordings"),
        ({"signals": [counting(5), counting(5)[:, :2]]}, "Recording 1 has 2 channels"),
        ({"signals": [counting(5), counting(5) * np.nan]}, "Recording 1: .*NaN at sample 0"),
        ({"signals": [np.zeros(5)] * 2}, "must be 2-D"),
        ({"labels": ["a"]}, "2 signals but 1 labels"),
        ({"labels": ["a", ["b"] * 4]}, "Recording 1 has 5 samples"),
        ({"labels": ["a", 1]}, "mix numbers and text"),
        ({"subjects": [1, None]}, "none missing"),
        ({"rate": 0}, "rate must be a positive number"),
        ({"channels": ["x", "x", "z"]}, "3 distinct names"),
        ({"units": ["g"]}, "each of the 3 channels"),
    ],
)
def test_bad_arrays_are_explained(arguments, message):
    with pytest.raises(ValueError, match=message):
        Recordings.from_arrays(**{"signals": [counting(5)] * 2, "rate": 50} | arguments)


def test_short_drop_outs_are_bridged_and_long_ones_and_clock_jumps_split():
    samples, time = counting(30), np.arange(30) / 10
    samples[[0, 4, 5], 0] = samples[10:13, 1] = samples[20, 2] = np.nan
    time[20:] += 5
    spans = unbroken_spans(samples, time, rate=10, longest_bridge=2)
    assert spans == [slice(1, 10), slice(13, 20), slice(21, 30)]
    assert all((samples[span] == counting(30)[span]).all() for span in spans)


def test_the_first_of_some_unnamed_channels_can_be_selected():
    signal = np.arange(30.0).reshape(10, 3)
    chosen = Recordings.from_arrays(signal, rate=50).select(channels=["ch0", "ch1"])
    np.testing.assert_array_equal(chosen[0].samples, signal[:, :2])


def test_relabel_renames_merges_and_unlabels():
    labels = [["jog", "run", "0", "sit"], ["0"] * 4]
    before = harcore.Recordings.from_arrays(np.zeros((2, 4, 3)), labels, rate=50)
    after = before.relabel({"jog": "run", 0: None, "swim": "run"})
    assert [r.labels.tolist() for r in after] == [["run", "run", None, "sit"], [None] * 4]
    assert (after.stretches.end.tolist(), len(before.classes)) == ([2, 4], 4)
    assert after.notes == ("No such label to rename: swim.",)
    assert before.relabel({"jog": "sit", "sit": "jog"})[0].labels[0] == "sit"
    numbered = harcore.Recordings.from_arrays(np.zeros((2, 3)), [1, 2], rate=50)
    assert numbered.relabel({1: "walk"}).classes.tolist() == ["2", "walk"]
    assert numbered.relabel({1: None, 2: None}).classes.tolist() == []
    with pytest.raises(ValueError, match="no label 'Jog'"):
        before.relabel({"Jog": "run"})
