"""A case for each of inference's smaller rules, which is read wrongly without it."""

import numpy as np
import polars as pl
import pytest

import harcore
from harcore.io.options import ReadOptions
from harcore.io.sessions import schema_text
from tests.logs import lines, motion, text

N = np.arange(300)
TIME = N / 50
SAMPLES = motion(TIME).astype(np.float32)
ACC, GYRO = SAMPLES[:, :3], SAMPLES[:, 3:]
NOISE = np.random.default_rng(0).normal(size=300).round(3)
CLOCK = [f"10:00:{t:06.3f}" for t in TIME]
TURNS = np.column_stack([N < 100, N >= 100]).astype(int)
BOTH = SAMPLES.reshape(-1, 3)


def each_line(pattern, *columns):
    return "".join(pattern.format(*row.split(",")) + "\n" for row in lines(*columns))


def two(first, second):
    return np.tile([first, second], 300)


#: The text, and the channels that it gives: 300 samples at 50 Hz, with no labels.
CASES = {
    "rows in brackets": (each_line("[{}, {}, {}, {}]", TIME, ACC), "ch0 ch1 ch2"),
    "tabs that align": (
        each_line("{}\t\t{}\t{}\t\t{}", TIME, ACC).join(["t\t\tx\ty\t\tz\n", ""]),
        "x y z",
    ),
    "a zone in letters": (text("t,x,y,z", [f"2024-01-02 {t} UTC" for t in CLOCK], ACC), "x y z"),
    "two tabs on every line": (
        text("t\t\tx\t\ty\t\tz", TIME, ACC, separator="\t\t").replace("t\t\tx\t\t", "t\t\tx\t"),
        "x y z",
    ),
    "keys of two sensors": (
        each_line("t={} acc_x={} y={} z={} gyro_x={} y={} z={}", TIME, SAMPLES),
        "acc_x acc_y acc_z gyro_x gyro_y gyro_z",
    ),
    "a dated second clock": (text("a_time,b_time,x,y,z", N // 10 / 5, 20 * N, ACC), "x y z"),
    "units between spaces": (text("t (s) x (g) y (g) z (g)", TIME, ACC, separator=" "), "x y z"),
    "keys after a monitor's time": (each_line("{} -> x:{} y:{} z:{}", CLOCK, ACC), "x y z"),
    "keys that share a sensor": (
        each_line("t={} acc_x={} y={} z={}", TIME, ACC),
        "acc_x acc_y acc_z",
    ),
    "keys of another sensor": (
        each_line("t={} acc x={} y={} z={} heat={} q={}", TIME, ACC, NOISE, NOISE),
        "acc_x acc_y acc_z",
    ),
    "messages with keys": (text("t,x,y,z", TIME, ACC) + "# bat=3 sd=1\n" * 3, "x y z"),
    "thousands beside points": (text("t;x;y;z;lux", TIME, ACC, "1,234", separator=";"), "x y z"),
    "units that tell sensors apart": (
        text("t,x_g,y_g,z_g,x_dps,y_dps,z_dps", TIME, SAMPLES),
        "acc_x acc_y acc_z gyro_x gyro_y gyro_z",
    ),
    "a row of units that tells sensors apart": (
        text("t,x,y,z,x,y,z\ns,dps,dps,dps,g,g,g", TIME, GYRO, ACC),
        "acc_x acc_y acc_z gyro_x gyro_y gyro_z",
    ),
    "a class called y": (text("t,gx,gy,gz,y", TIME, GYRO, N // 100), "gx gy gz"),
    "a second column for an axis": (text("t,ax,ay,az,acc_y", TIME, ACC, NOISE), "ax ay az"),
    "a setting above one column": ("Sample rate: 50 Hz\n" + text("reading", NOISE), "reading"),
    "settings and no heading": ("Gain: 2\nSample rate 50 Hz\n" + text("", NOISE), "ch0"),
    "milliseconds as a fraction": (text("time (1/1000 s),x,y,z", 20 * N, ACC), "x y z"),
    "remarks that tell names apart": (
        text("t,emg (left),emg (right)", TIME, ACC[:, :2]),
        "emg_left emg_right",
    ),
    "a remark and a row of units": (
        text("t,emg (left),emg (right)\ns,mV,mV", TIME, ACC[:, :2]),
        "emg_left emg_right",
    ),
    "a sensor that climbs": (text("t,flex,p", TIME, N * 2.5, NOISE), "flex p"),
    "only counters": (text("t,p,q", TIME, N * 2, 3), "p q"),
    "an angle of orientation": (text("t,x,y,z,orientation", TIME, ACC, NOISE), "x y z orientation"),
    "a body signal's remark": (text("t,emg (c)", TIME, NOISE), "emg"),
    "a sensor's own time": (text("t,x,y,z,acc_x_time", TIME, ACC, 7), "x y z"),
    "a column with no name": (text("t,p,", TIME, NOISE, NOISE), "p"),
    "signals that take quick turns": (text("t,p,q", TIME, N % 2, 1 - N % 2), "p q"),
    "marks that never change": (text("t,x,y,z,on,off", TIME, ACC, 1, 0), "x y z"),
    "one sensor that rows name": (text("t,what,x,y,z", TIME, "GYRO", ACC), "gyro_x gyro_y gyro_z"),
    "one that needs no name": (text("t,what,p,q,r,s", TIME, "ACC", ACC, NOISE), "p q r s"),
    "a sensor among others": (
        text(
            "t,type,x,y,z",
            np.arange(600) / 50,
            np.repeat(["acc", "lux"], 300),
            BOTH[::2].repeat(2, 0),
        ),
        "acc_x acc_y acc_z",
    ),
    "devices that take turns": (
        text("t,node,p", TIME.repeat(2) + two(0, 0.001), two("a", "b"), BOTH[:, 0]),
        "a_p b_p",
    ),
    "one time in two units": (text("seconds,millis,x,y,z", TIME, 20 * N, ACC), "x y z"),
    "seconds alone": (
        text("seconds,x,y,z", 1000 * TIME, ACC).replace("seconds", "seconds (ms)"),
        "x y z",
    ),
    "a steadier second clock": (text("time,tick,x,y,z", (N // 10) / 5, 20 * N + 7, ACC), "x y z"),
    "a date and no time of day": (text("date,t,x,y,z", "2024-01-02", TIME, ACC), "x y z"),
    "a first row that is spoiled": ("t,x,y,z\n# a,b\n" + text("", TIME, ACC), "x y z"),
    "sensors renewed together": (
        text("t,ax,ay,az,gx,gy,gz", TIME, ACC, GYRO[N // 8 * 8]),
        "ax ay az gx gy gz",
    ),
    "sensors that are nearly still": (
        text("t,ax,ay,az,gx,gy,gz", TIME, ACC[N // 8 * 8], GYRO[(N + 4) // 8 * 8 - 8]),
        "ax ay az gx gy gz",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_log_gives_its_channels(read, case):
    content, channels = CASES[case]
    recordings = read(content)
    assert (recordings.channels, recordings.rate) == (tuple(channels.split()), 50)
    assert (len(recordings), len(recordings.classes)) == (1, 0)
    assert len(recordings[0]) in ((299, 300) if "turns" in case else (300,))


@pytest.mark.parametrize(
    ("dates", "first"),
    [
        (["03.04.2024"], "2024-04-03"),
        (["04/04/2024"], "2024-04-04"),
        (["03/04/2024", "04/04/2024"], "2024-04-03"),
        (["03/04/2024", "03/05/2024"], "2024-03-04"),
    ],
)
def test_the_order_of_a_date_shows_in_its_dots_or_in_what_changes(read, dates, first):
    when = np.char.add(np.repeat(dates, 300 // len(dates)), np.char.add(" ", CLOCK))
    assert read(text("t,x,y,z", when, ACC))[0].start == np.datetime64(f"{first}T10:00:00").astype(
        int
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (text("t,x,y,z,user", TIME, ACC, N % 2), {}, "subjects in column user take turns"),
        ("t,x,y,z\n0,a,b,c\n" + text("", TIME, ACC), {}, "line 2, column x"),
        (text("", np.ones((3, 5000))), {}, "over 4,096 columns"),
        (
            text("t,x,y,z", TIME, ACC),
            {"schema": "[[log]]\ncolumns=[{role='channel'}]"},
            "needs a .log.dialect",
        ),
        (text("t,x,y,z", [0] * 9 + [1] * 9, ACC[:18]), {}, "too few samples"),
    ],
    ids=range(5),
)
def test_a_doubt_stops_reading(read, content, options, message):
    with pytest.raises(ValueError, match=message):
        read(content, **options)


def test_a_time_column_is_chosen_or_ignored_as_asked(read):
    content = text("a_time,acc_x_time,x,y,z", 10 * N, 20 * N, ACC)
    assert read(content, time="acc_x_time").rate == 50
    assert read(content, time=False, rate=7).channels == ("x", "y", "z")
    assert read(text("a_time,b_time,x,y,z", 20 * N, 1.7e9 + TIME, ACC))[0].start == 1.7e9
    minutes = [f"2024-01-02 10:{n // 5:02}" for n in N]
    assert read(text("t,x,y,z", minutes, ACC))[0].start == np.datetime64(
        "2024-01-02T10:00:00"
    ).astype(int)


def test_a_comma_is_a_decimal_mark_only_where_no_point_is(read):
    with pytest.raises(ValueError, match=r"no column of numbers|is not a number"):
        read(text("t;x;y;z;lux", TIME, ACC, "1,234", separator=";"), channels=["lux"])
    assert read("emg\n" + "0,5\n-1,25\n7\n8\n9\n" * 9, rate=50)[0].samples[1, 0] == -1.25


def test_a_few_rows_or_counters_alone_show_no_clock(read):
    assert read(text("p,q", [1, 3, 5, 7, 9], NOISE[:5]), rate=50).channels == ("p", "q")
    assert read(text("p,q", 2 * N, 5), rate=50).channels == ("p", "q")
    few = np.array([[0, 0], [1, 0], [1, 1], [2, 1]]).repeat(3, axis=1)
    assert len(read(text("t,ax,ay,az,gx,gy,gz", TIME[:4], few))[0]) == 4


def test_the_clock_is_judged_on_one_sensors_rows(read):
    time = np.column_stack([TIME, TIME - 0.5]).ravel().round(2)
    assert read(text("t,sensor,x,y,z", time, two("acc", "gyro"), BOTH)).rate == 50


def test_options_and_paths_do_not_compete(write):
    write("walk.csv", text("t,x,y,z,label_a,label_b", TIME, ACC, TURNS))
    ranges = write("ranges.txt", "start,end,label\n0,1,sit\n")
    for rival in ({"label": 5}, {"annotations": ranges}):
        with pytest.raises(ValueError, match="but not both"):
            harcore.read("{label}.csv", **rival)
    assert "label_a" in harcore.read("{label}.csv").notes[0]
    assert "label_a" in harcore.read("walk.csv", annotations=ranges).notes[1]
    assert "label_b" in harcore.read("walk.csv", label=5).notes[0]
    assert harcore.read(".", annotations=ranges).notes[2:] == ()


def test_a_column_is_found_by_its_very_heading_or_by_another_spelling(read):
    content = text("t,x,y,z,Doing,doing,Who Is", TIME, ACC, "a", "b", "ann")
    recordings = read(content, label="doing", subject="who_is")
    assert (recordings.classes.tolist(), recordings[0].subject) == (["b"], "ann")


def test_typed_columns_that_are_not_numbers_are_no_channels():
    when = (1_700_000_000_000 + 20 * N).astype("M8[ms]")
    frame = pl.DataFrame({"when": when, "p": NOISE, "ok": N % 3 == 0})
    assert (harcore.read(frame).channels, harcore.read(frame)[0].start) == (("p",), 1.7e9)
    with pytest.raises(ValueError, match="DataFrame 1 has no rows"):
        harcore.read([frame, frame.clear()])
    with pytest.raises(ValueError, match="fewer columns than the schema"):
        harcore.read(frame[:, :1], schema=schema_text(frame, ReadOptions()))


def test_trials_may_be_long_uneven_or_begun_late(read):
    def lengths(*trials):
        rows = ("0.1,0.2,0.9\n" * length + "\n" for length in trials)
        return list(map(len, read("x,y,z\n" + "".join(rows), rate=50)))

    assert lengths(3000, 3000, 3000, 3000) == [6000, 3000, 3000]
    assert lengths(100, 100, 100, 95, 100) == [100, 100, 100, 95, 100]
    assert lengths(40, 100, 100, 100) == [40, 100, 100, 100]
    assert lengths(*[2] * 60) == [120]


def test_with_no_bridging_one_lost_sample_is_a_gap(read):
    assert len(read(text("t,x,y,z", np.delete(TIME, 99), ACC[1:]), max_gap=0)) == 2


def test_files_are_paired_in_order_only_if_nothing_else_pairs_them(write):
    for name in ("acc_a", "acc_b", "gyro_c", "gyro_d"):
        write(f"four/{name}.csv", text("t,x,y,z", TIME, ACC))
    assert [r.samples.shape for r in harcore.read("four")] == [(300, 6)] * 2
    for name, late in (("acc_a", 0), ("gyro_b", 20)):
        write(
            f"two/{name}.csv", text("t,x,y,z", 1.7e9 + np.arange(50 * late, 1200) / 50, 0.1, 0.2, 1)
        )
    assert harcore.read("two")[0].samples.shape == (200, 6)


def test_a_sensor_in_the_pattern_is_not_named_twice(write):
    for name in ("acc", "gyro"):
        write(f"{name}.csv", text("t,x,y,z", TIME, ACC))
    assert harcore.read("{sensor}.csv").channels[::3] == ("acc_x", "gyro_x")


def test_a_side_file_is_read_if_it_is_asked_for_and_a_damaged_log_stops_a_folder(write):
    write("acc.csv", text("t,x,y,z", TIME, ACC))
    write("heat.csv", text("t,temp", TIME, NOISE))
    assert harcore.read(".", channels={"up": "acc_z", "warm": "temp"}).channels == ("up", "warm")
    write("more.csv.gz", b"\x1f\x8b\x08")
    with pytest.raises(ValueError, match="damaged"):
        harcore.read(".")


def test_layouts_with_like_names_are_told_apart_by_their_paths(write):
    write("a/log1.csv", text("t,x,y,z,label", TIME, ACC, "走路").encode("gbk"))
    write("b/log2.csv", text("t;x;y;z", TIME, ACC, separator=";"))
    schema = schema_text(".", ReadOptions(units="g"))
    assert ('files = ["a/log1.csv"]' in schema, schema.count("In doubt")) == (True, 1)
    assert harcore.read(".", schema=schema.replace("cp1252", "gbk")).classes.tolist() == ["走路"]
    assert "files" not in schema_text("b", ReadOptions())
    with pytest.raises(ValueError, match="is empty"):
        schema_text(write("c.csv", ""), ReadOptions())


def test_a_label_with_a_line_break_does_not_shift_later_files(write):
    for number, label in enumerate(("a", '"b\nb"', "c")):
        write(
            f"{number}.csv",
            text(
                "t,x,y,z,label",
                TIME,
                ACC,
                np.where(N == 9, label, label[1 if len(label) > 1 else 0]),
            ),
        )
    assert [(len(r), r.labels[0]) for r in harcore.read(".")] == [(300, own) for own in "abc"]
