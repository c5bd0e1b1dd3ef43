import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import harcore
from harcore.data.window_index import WindowIndex
from harcore.evaluation.splits import Protocol, validation_splits
from tests.made_up import tones


def cut(recordings, size=32, step=16):
    windows = recordings.windows(size, step)
    return windows, WindowIndex.of_windows(recordings, windows)


def samples_of(windows, rows):
    return {
        (windows.recording[r], windows.starts[r] + i) for r in rows for i in range(windows.size)
    }


@given(
    st.sampled_from(["subject", "holdout", "kfold"]),
    st.integers(1, 5),
    st.integers(2, 6),
    st.integers(3, 40),
)
def test_no_sample_is_on_both_sides_even_when_tuning(name, subjects, folds, step):
    windows, index = cut(tones(subjects, samples=200), 20, step)
    splits = Protocol(name, folds).splits(index)
    for outer in splits:
        assert not samples_of(windows, outer.train) & samples_of(windows, outer.test)
    for inner in validation_splits(index, outer.train):
        assert {*inner.train, *inner.test} <= set(outer.train)
        assert not samples_of(windows, inner.train) & samples_of(windows, inner.test)
    if name != "holdout":
        assert sorted(np.concatenate([p.test for p in splits])) == list(range(len(windows)))


@pytest.mark.parametrize(("folds", "sizes"), [(10, [1] * 7), (3, [3, 2, 2])])
def test_subjects_are_held_out_whole(folds, sizes):
    windows, index = cut(tones(7))
    splits = Protocol("subject", folds).splits(index)
    held = [set(windows.subjects[split.test]) for split in splits]
    assert (splits[0].held_out, list(map(len, held))) == ("subject", sizes)
    for split, own in zip(splits, held, strict=True):
        assert set(windows.subjects[split.train]) == set(range(7)) - own


def test_a_hold_out_is_three_subjects_in_ten_or_the_publishers_rows():
    windows, index = cut(tones(10))
    held = [Protocol("holdout", seed=seed).splits(index)[0].test for seed in (0, 1)]
    first, second = (set(windows.subjects[rows]) for rows in held)
    assert len(first) == len(second) == 3
    assert first != second
    table = harcore.Table(np.eye(8), [0, 1] * 4, is_test=[0, 0, 1, 1, 0, 0, 0, 1])
    (split,) = Protocol("holdout").splits(WindowIndex.of_table(table))
    assert split.held_out == "published"
    assert (list(split.test), list(split.train)) == ([2, 3, 7], [0, 1, 4, 5, 6])


def test_k_fold_takes_a_block_of_every_subjects_every_class():
    windows, index = cut(tones(3))
    for split in Protocol("kfold", 4).splits(index):
        for recording in range(9):
            starts = windows.starts[split.test][windows.recording[split.test] == recording]
            assert set(np.diff(starts)) == {16}


def test_only_shuffling_leaks():
    windows, index = cut(tones(2))
    first, *rest = Protocol("shuffled", 5).splits(index)
    assert (len(rest), len(first.train) + len(first.test)) == (4, len(windows))
    leaked = samples_of(windows, first.train) & samples_of(windows, first.test)
    assert len(leaked) > len(samples_of(windows, first.test)) / 2
