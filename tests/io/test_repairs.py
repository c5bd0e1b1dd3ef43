"""Repairs, trials and joins, which give the same whether a log comes whole or a line at a time."""

import numpy as np
import pytest

import harcore
from harcore.data.channels import Layout
from harcore.io.formats import text as text_module
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport
from harcore.io.sessions import find_sessions
from harcore.io.stream.state import ReadState
from tests.logs import lines, text

N = np.arange(80)
MS = 20 * N


@pytest.fixture(params=[None, 1, 60], ids=["whole", "by the line", "in short blocks"])
def blocks(request, monkeypatch):
    if request.param:
        monkeypatch.setattr(text_module, "_FIRST_BYTES", 4)
        monkeypatch.setattr(text_module, "BLOCK_BYTES", request.param)


def moved(begin, end, by):
    return MS + by * np.isin(N, range(begin, end))


#: The times in ms, each recording's start in ms and its length, and the tally.
TIMES = {
    "a stray": (moved(30, 31, 9000), [(0, 80)], {"rows_out_of_order": 1, "drop_outs": 1}),
    "8 strays": (moved(30, 38, 9000), [(0, 80)], {"rows_out_of_order": 8, "drop_outs": 1}),
    "too many for strays": (
        moved(30, 39, 9000),
        [(0, 30), (9600, 9), (780, 41)],
        {"gaps": 1, "clock_resets": 1},
    ),
    "strays close together": (
        moved(30, 31, 9000) + 9000 * (N == 33),
        [(0, 80)],
        {"rows_out_of_order": 2, "drop_outs": 2},
    ),
    "a few rows between gaps": (
        moved(30, 80, 1000) + 1000 * (N >= 33),
        [(0, 30), (1600, 3), (2660, 47)],
        {"gaps": 2},
    ),
    "a few rows between a gap and a reset": (
        np.r_[MS[:30], 5000, 5020, MS[:48]],
        [(0, 30), (5000, 2), (0, 48)],
        {"gaps": 1, "clock_resets": 1},
    ),
    "a gap near the end": (moved(77, 80, 1000), [(0, 77), (2540, 3)], {"gaps": 1}),
    "a wrap": ((65_000 + MS) % 2**16, [(65_000, 80)], {}),
    "a reset of over a wrap": (
        moved(0, 40, 70_000),
        [(70_000, 40), (800, 40)],
        {"clock_resets": 1},
    ),
    "a reset after a repeated row": (
        np.r_[MS[:40], MS[39], MS[:39] + 400],
        [(0, 40), (400, 39)],
        {"rows_out_of_order": 1, "clock_resets": 1},
    ),
    "a repeated row after a reset": (
        np.r_[MS[:40] + 400, MS[:9], MS[8:40]],
        [(400, 40), (0, 40)],
        {"rows_out_of_order": 1, "clock_resets": 1},
    ),
    "a few repeated rows": (
        np.sort(np.r_[MS, MS[[9, 29, 49, 69]]]),
        [(0, 80)],
        {"rows_out_of_order": 4},
    ),
    "a repeated row among few": (np.r_[MS[:5], MS[4:9]], [(0, 9)], {"rows_out_of_order": 1}),
    "packets": (N // 8 * 160, [(0, 80)], {}),
    "a gap between packets": (N // 8 * 160 + 5000 * (N >= 40), [(0, 40), (5800, 40)], {"gaps": 1}),
    "a gap after the first packet": (
        N // 8 * 160 + 5000 * (N >= 8),
        [(0, 8), (5160, 72)],
        {"gaps": 1},
    ),
    "a first packet that is short": (N[2:] // 8 * 160, [(40, 78)], {}),
    "two rows in the first second": (np.arange(48, 200) // 50 * 1000, [(960, 152)], {}),
}


@pytest.mark.parametrize("case", TIMES)
def test_a_faulty_clock_is_repaired(read, blocks, case):
    time, expected, tally = TIMES[case]
    recordings = read(text("ms,p", time, 0.5))
    assert (recordings.rate, recordings.tally) == (50, tally)
    assert [(round(r.start * 1000), len(r)) for r in recordings] == expected
    for r in recordings:
        assert r.time_of(np.array(len(r) - 1), 50) == pytest.approx(r.start + (len(r) - 1) / 50)


def test_samples_that_begin_late_in_a_packet_end_with_it(read, blocks):
    (recording,) = read(text("ms,p", N[2:] // 8 * 160, N[2:] / 2), rate=100)
    np.testing.assert_allclose(recording.samples[:, 0], np.arange(4, 159) / 4, atol=1e-5)


@pytest.mark.parametrize(
    "time",
    [np.cumsum(np.tile([12, 14, 36, 18], 20)), N // 8 * 160 + 120 * (N >= 40)],
    ids=["uneven", "in packets"],
)
def test_a_longer_step_in_an_uneven_log_is_no_drop_out(read, time):
    assert read(text("ms,p", time, 0.5)).tally == {}


def test_with_no_bridging_a_longer_step_in_an_uneven_log_is_a_gap(read):
    time = np.cumsum(np.tile([12, 14, 36, 18], 20))
    assert read(text("ms,p", time, 0.5), max_gap=0).tally == {"gaps": 20}


def test_a_clock_that_stops_is_refused(read):
    with pytest.raises(ValueError, match="stands still for over 100,000 rows"):
        read(text("ms,p", np.arange(6000) // 8 * 160, 0.5) + "200000,0.5\n" * 100_001)


@pytest.mark.parametrize(
    ("p_lacks", "q_lacks", "kept", "tally"),
    [
        ([30, 31, 32], [], [N], {"missing_values": 3}),
        (range(30, 40), range(38, 48), [N], {"missing_values": 20}),
        (range(30, 40), range(45, 48), [N], {"missing_values": 13}),
        ([0, 1], [], [N[2:]], {"incomplete_rows": 2}),
        ([78, 79], [], [N[:78]], {"incomplete_rows": 2}),
        (range(30, 50), [], [N[:30], N[50:]], {"incomplete_rows": 20, "gaps": 1}),
    ],
    ids=["a few", "overlapping", "close together", "the first", "the last", "too many"],
)
def test_missing_values_are_interpolated_or_left_out(read, blocks, p_lacks, q_lacks, kept, tally):
    columns = (np.where(np.isin(N, own), "", (N / 2).astype(str)) for own in (p_lacks, q_lacks))
    recordings = read(text("ms,emg1,emg2", MS, *columns))
    assert recordings.tally == tally
    for recording, rows in zip(recordings, kept, strict=True):
        np.testing.assert_allclose(recording.samples.T, [rows / 2] * 2, atol=1e-5)


@pytest.mark.parametrize(
    ("acc", "gyro", "kept", "unmatched"),
    [
        (N, N[20:60], [N[20:60]], 40),
        (N[20:60], N, [N[20:60]], 38),
        (np.r_[:20, 60:80], N, [N[:20], N[60:]], 38),
        (N, np.r_[:20, 60:80], [N[:20], N[60:]], 40),
        (np.r_[:20, 100:120], np.r_[:20, 50:70, 100:120], [N[:20], N[:20] + 100], 20),
    ],
    ids=range(5),
)
def test_sensors_are_joined_where_both_have_samples(write, blocks, acc, gyro, kept, unmatched):
    for name, rows in (("acc", acc), ("gyro", gyro)):
        write(f"{name}.csv", text("ms,x,y,z", 20 * rows, rows / 2, 0.5, 0.5))
    recordings = harcore.read(".")
    # A sample beside the last that is used may count as used.
    assert unmatched <= recordings.tally["unmatched_samples"] <= unmatched + 2
    for recording, rows in zip(recordings, kept, strict=True):
        np.testing.assert_array_equal(recording.samples[:, ::3].T, [rows / 2] * 2)


@pytest.mark.parametrize(("marked", "plain"), [("acc", "gyro"), ("gyro", "acc")])
def test_either_sensors_file_may_give_the_label_and_the_subject(write, marked, plain):
    write(f"{marked}.csv", text("ms,x,y,z,label,user", MS, 0.5, 0.5, 0.5, "walk", "ann"))
    write(f"{plain}.csv", text("ms,x,y,z", MS, 0.5, 0.5, 0.5))
    (recording,) = harcore.read(".")
    assert (set(recording.labels), recording.subject) == ({"walk"}, "ann")


def trials(*lengths, end="\n"):
    return "x,y,z\n" + "".join("0.1,0.2,0.9\n" * length + end for length in lengths)


@pytest.mark.parametrize(
    ("content", "options", "lengths"),
    [
        (trials(9, 9, 9, 9, end="\n\n"), {}, [9] * 4),
        (trials(20, 20, 20, 20, 20, 5, 20), {}, [20] * 5 + [25]),
        (
            text("trial,x,y,z", np.where(N % 40, "", (N // 40).astype(str)), 0.1, 0.2, 0.9),
            {},
            [40, 40],
        ),
        (text("trial,x,y,z", N // 40, 0.1, 0.2, 0.9).replace("\n1", "\n\n1", 1), {}, [40, 40]),
        (text("ms,p", MS, 0.5), {"take": 40}, [40, 40]),
        (
            "emg,hr\n" + "".join(f"{row}\n,70\n" for row in lines(N / 2, "")),
            {"take": 40, "channels": ["emg"]},
            [40, 40],
        ),
    ],
    ids=["two blank lines", "a stray one", "named once", "and a blank line", "takes", "sparse"],
)
def test_trials_end_where_they_should(read, blocks, content, options, lengths):
    assert list(map(len, read(content, rate=50, **options))) == lengths


@pytest.mark.parametrize(
    ("lengths", "expected"),
    [
        ((5100, 200, 200, 200), [5500, 200]),
        ((5100, 200, 300, 400), [6000]),
        ((5100, 50, 50, 50), [5250]),
        ((*[500] * 10, 150, 150, 150, 50, 500), [500] * 10 + [450, 550]),
    ],
    ids=["even", "uneven", "too short", "known already"],
)
def test_trials_that_the_first_rows_do_not_show_must_be_long_and_even(read, lengths, expected):
    assert list(map(len, read(trials(*lengths), rate=50))) == expected


def test_blank_lines_together_count_as_one_in_finding_the_trials(read, blocks, monkeypatch):
    monkeypatch.setattr(text_module, "HEAD_ROWS", 20)
    assert list(map(len, read(trials(30, 101, 101, 101, end="\n\n"), rate=50))) == [232, 101]


def test_the_first_take_has_the_rows_of_other_sensors_before_it(read):
    content = "emg,hr\n" + "".join(f",70\n{row}\n{row}\n" for row in lines(N / 2, ""))
    assert len(read(content, rate=50, take=160)[0]) == 158


def test_a_trial_that_is_expected_needs_no_second_to_show_it(write):
    layout, state = Layout(tuple("xyz"), (None,) * 3, 50.0), ReadState(ReadOptions(), ReadReport())
    (session,) = find_sessions(write("log.csv", trials(30, 70)), state, layout)
    assert [sum(map(len, run.chunks)) for run in session.runs(layout, 30)] == [30, 70]


@pytest.mark.parametrize(
    ("content", "tally"),
    [
        (text("ms,p", ["", *MS[1:]], 0.5), {"rows_without_time": 1}),
        (text("ms,p", MS, np.where(N == 9, 1e30, 0.5)), {"missing_values": 1}),
        (
            text("ms,sensor,x,y,z", N // 2 * 20, np.tile(["acc", "lux"], 40), 0.1, 0.2, 0.9),
            {"rows_of_other_sensors": 40},
        ),
        (
            text("ms,ax,ay,gx,gy", 10 * N, N // 2 % 7, 0.5, (N + 1) // 2 % 7, 0.5),
            {"repeating_rows": 40},
        ),
        (text("ms,p,label", MS, 0.5, np.where(N == 9, "0.5", "a")), {"bad_cells": 1}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_what_is_left_out_is_counted(read, blocks, content, tally):
    assert tally.items() <= read(content, skip_bad_rows=True).tally.items()
