"""Which files share a schema or a session, and which are left out."""

import numpy as np
import polars as pl
import pytest

import harcore
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport
from harcore.io.sessions import find_sessions
from harcore.io.stream.state import ReadState
from tests.io.test_rules import ACC, CLOCK, GYRO, NOISE, TIME, N
from tests.logs import text

MS, SIX = 20 * N, "t,ax,ay,az,gx,gy,gz"
XYZ = text("t,x,y,z", TIME, ACC)


def timed(time):
    return text("t,p", time, 0.5)


def sessions_of(source, **options):
    return find_sessions(source, ReadState(ReadOptions(**options), ReadReport()))


#: Two files whose first lines are alike, of which the second cannot be read as the first is.
UNLIKE = {
    "stated rates": [f"Sample rate: {rate} Hz\n" + text("emg", NOISE) for rate in (50, 25)],
    "a sparse sensor": [
        text("t,emg,hr", MS, NOISE, np.where(N % 2, "", "70")),
        text("t,emg,hr", 10 * N, NOISE, 70),
    ],
    "renewed sensors": [
        text(SIX, 10 * N, ACC[N // 2], GYRO[(N + 1) // 2]),
        text(SIX, MS, ACC[N // 2], GYRO),
    ],
    "a date": [timed(MS), timed(1_700_000_000_000 + MS)],
    "a slightly higher rate": [timed(MS), timed(19.8 * N)],
    "an uneven rate": [timed(MS), timed(MS + 7 * (N % 13 % 2))],
    "packets": [timed(N // 10 * 200), timed(MS)],
    "a finer unit": [timed(MS), timed(1000 * MS)],
    "a slower rate": [timed(TIME), timed(MS)],
    "a long file": [timed(MS), timed(20 * np.arange(30_000))],
}


@pytest.mark.parametrize("case", UNLIKE)
def test_a_file_is_read_in_a_folder_as_it_is_alone(write, case):
    names = [write(f"{n}.csv", content) for n, content in enumerate(UNLIKE[case])]
    found, (alone,) = sessions_of(".")[1], sessions_of(names[1])
    assert (found.rate, found.is_dated) == (alone.rate, alone.is_dated)
    together, (expected,) = harcore.read(".", 50), harcore.read(names[1], 50)
    np.testing.assert_array_equal(together[1].samples, expected.samples)


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (text("t,p,temp", 0, 0.5, NOISE), "does not advance"),
        (text("t,p,temp", MS + 2000 * (N % 2), 0.5, 7), "runs backwards"),
        (text("t,p,temp", MS, 0.5, 7).replace("\n40,0.5,7", "\n40,7"), "line 4: the row has fewer"),
    ],
    ids=range(3),
)
def test_a_file_is_refused_in_a_folder_as_it_is_alone(write, second, cause):
    write("0.csv", text("t,p,temp", MS, 0.5, 7))
    write("1.csv", second)
    with pytest.raises(ValueError, match=rf"1\.csv.*{cause}"):
        harcore.read(".")


def test_a_given_rate_serves_a_clock_with_too_few_ticks(read):
    assert len(read(text("t (s),p", [0] * 50 + [1] * 50, 0.5), rate=50)[0]) == 100


def test_a_clock_that_was_never_set_still_has_dates(write):
    moments = [f"2000-01-01 {own}" for own in CLOCK]
    frame = pl.DataFrame({"t": np.array(moments, "M8[ms]"), "p": 0.5})
    sessions = sessions_of([frame, write("a.csv", timed(moments)), write("b.csv", timed(CLOCK))])
    assert [session.is_dated for session in sessions] == [True, True, False]


def test_beside_a_sensor_only_signals_and_wide_files_with_no_header_are_logs(write):
    write("1.csv", XYZ)
    write("2.csv", text("", TIME, ACC))
    write("3.csv", text("", TIME, NOISE))
    write("light_jog.csv", XYZ)
    recordings = harcore.read(".")
    assert [r.name for r in recordings] == ["1.csv", "2.csv", "light_jog.csv"]
    assert "Files passed over: 3.csv." in recordings.notes


def test_one_axis_is_a_sensor_unless_its_file_names_a_meter(write):
    write("tilt.csv", text("t,x", TIME, NOISE))
    write("light.csv", text("t,x", TIME, NOISE))
    assert [r.name for r in harcore.read(".")] == ["tilt.csv"]


@pytest.mark.parametrize(
    ("names", "count", "channels"),
    [
        ("s/acc_0 s/acc_1 s/gyro_1", 1, 6),
        ("s/acc_0 s/gyro_0 s/acc_1 s/gyro_1 s/mag_1", 1, 9),
        ("a/acc b/acc b/gyro c/acc c/gyro", 2, 6),
        ("a/acc b/acc b/gyro", 2, 3),
    ],
    ids=["one file", "two files", "in a folder of its own", "as usual as the others"],
)
def test_files_that_lack_a_partner_are_left_out_or_set_the_channels(write, names, count, channels):
    for name in names.split():
        write(f"{name}.csv", XYZ)
    recordings = harcore.read(".")
    assert (len(recordings), len(recordings.channels)) == (count, channels)


def test_a_side_file_that_is_named_is_not_passed_over(write):
    names = [write("acc.csv", XYZ), write("other.csv", text("t,p", TIME, NOISE))]
    assert harcore.read(names).channels == ("acc_x", "acc_y", "acc_z", "p")


def test_dated_files_are_partners_only_if_they_began_together(write):
    for name, start in (("acc_a", 0), ("acc_b", 100), ("gyro_c", 100), ("gyro_d", 200)):
        write(f"{name}.csv", text("t,x,y,z", 1.7e9 + start + TIME, ACC))
    assert [r.name for r in harcore.read(".")] == ["acc_b.csv + gyro_c.csv"]


def test_devices_are_paired_by_the_rest_of_their_names(write):
    for name in ("left_1", "left_2", "right_2"):
        write(f"{name}.csv", XYZ)
    assert [r.name for r in harcore.read("{sensor}_*.csv")] == ["left_2.csv + right_2.csv"]


def test_a_subject_in_the_path_overrides_a_column(write):
    write("ann.csv", text("t,p,user", MS, 0.5, N // 150))
    assert [r.subject for r in harcore.read("{subject}.csv")] == ["ann"]
