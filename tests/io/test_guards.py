"""A log on the other side of each of inference's conditions, which is read wrongly without it."""

import json
import re
import tomllib
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl
import pytest

import harcore
from harcore.data.channels import Layout
from harcore.io.options import ReadOptions
from harcore.io.read_report import ReadReport
from harcore.io.sessions import find_sessions, schema_text
from harcore.io.stream.state import ReadState
from tests.io.test_rules import (
    ACC,
    BOTH,
    CLOCK,
    GYRO,
    NOISE,
    SAMPLES,
    TIME,
    TURNS,
    N,
    each_line,
    two,
)
from tests.logs import lines, text

EPOCH = 1_700_000_000
XYZ, SIX = text("t,x,y,z", TIME, ACC), "ax,ay,az,gx,gy,gz"
BODY, TWICE = text("", TIME, ACC), TIME.repeat(2)
#: Each row renews one of two sensors.
EVENTS = np.arange(600) / 100, ACC.repeat(2, axis=0), np.roll(GYRO.repeat(2, axis=0), 1, axis=0)
RANDOM = np.random.default_rng(0).integers(0, 3, 600)
GROUPS = "t,x,y,z,x,y,z"


def in_turn(*rows):
    return "".join(row + "\n" for own in zip(*rows, strict=True) for row in own)


def commas(content):
    return content.replace(".", ",")


def sensors(*names, axes="xyz"):
    return " ".join(f"{name}_{axis}" for name in names for axis in axes)


def in_packets(arrival):
    """Milliseconds at 50 Hz, in packets of 4 and 8 by turns, whose rows keep `arrival`'s steps."""
    rows = np.arange(len(arrival))
    first = rows // 12 * 12 + (rows % 12 >= 4) * 4
    return first * 20 + arrival - arrival[first]


#: The text, and the channels that it gives: 300 samples at 50 Hz, with no labels and no repairs.
CHANNELS = {
    # Separators
    "a footer of empty rows": (XYZ + ",,,\n" * 30, "x y z"),
    "one column and a closing semicolon": (
        commas(text("t;emg", TIME, NOISE, separator=";")),
        "emg",
    ),
    "decimal commas with no zero, after tabs": (
        commas(XYZ.replace(",", "\t")).replace("\t0,", "\t,"),
        "x y z",
    ),
    "dates with a space, between semicolons": (
        text("t;x;y;z", [f"2024-01-02 {t}" for t in CLOCK], ACC, separator=";"),
        "x y z",
    ),
    "an empty column between tabs": (
        text("t\tnote\tx\ty\tz", TIME, "", ACC, separator="\t"),
        "x y z",
    ),
    "a first key that spells a unit": (each_line("g = {} time = {}", NOISE, TIME), "g"),
    "a message among keys": (each_line("t:{} p:{}", TIME, NOISE) + "bat:3.7 sd:1.5\n", "p"),
    "a key of one letter after a word": (each_line("t={} emg={} y={}", TIME, ACC[:, :2]), "y emg"),
    # Headers
    "a very long line in the preamble": ("w" * 140_000 + "\n" + XYZ, "x y z"),
    "descriptions of some columns": (text("aika,p,q\nfoo,bar,", TIME, ACC[:, :2]), "p q"),
    "thousands beside points and counts": (
        text("t;x;y;z;lux", TIME, 250, 312, NOISE, "1,234", separator=";"),
        "x y z",
    ),
    "decimal commas beside a time with a point": (text("t;p", TIME, "0,5", separator=";"), "p"),
    "a heading in brackets": (text("t,p,[q]", TIME, ACC[:, :2]), "p q"),
    "a first row like pandas' numbers": ("t,p\n0,1\n" + text("", TIME[1:], NOISE[1:]), "p"),
    "three decimals after every comma": (
        text("t;p", [f"{t + 1:.3f}".replace(".", ",") for t in TIME], "9,810", separator=";"),
        "p",
    ),
    "three decimals beside counts": (
        text("t,p,q", [f"{t + 1:.3f}" for t in TIME], 100 + N % 7, 200 + N % 5),
        "p q",
    ),
    "whole numbers among fractions": (text("t,p", TIME, np.tile(["25", "2.5", "31"], 100)), "p"),
    "a preamble of short rows of numbers": ("1,2,3\n" * 3 + XYZ, "x y z"),
    "rows in comments": ("# 1,2,3,4\n" * 3 + XYZ, "x y z"),
    "a row of numbers above the header": ("1,2,3,4\n" + XYZ, "x y z"),
    "a number alone below the header": ("t,x,y,z\n42\n" + BODY, "x y z"),
    "a message in brackets, between spaces": ("[info] ready\n" + XYZ.replace(",", " "), "x y z"),
    "a time marks the header": ("time,p,q,r\nwhen,u,v,w\n" + BODY, "p q r"),
    "a label marks the header": (text("aika,p,label\nwhen,foo,bar", TIME, NOISE, ""), "p"),
    "descriptions below the header": (
        text(f"time,p\nfrom,{'the acceleration of the wrist ' * 3}x", TIME, NOISE),
        "p",
    ),
    "units do not mark the header": (text("aika,p,q\nms,raw,raw", 20 * N, ACC[:, :2]), "p q"),
    "a header with many closing commas": (text("t,p,,,,,", TIME, NOISE), "p"),
    "a padded title and no header": ("Export,,,\n" + BODY, "ch0 ch1 ch2"),
    "a title above columns with no name": (
        text("Serial,A,B,C,D\ntime,p,q,,", TIME, ACC, NOISE),
        "p q",
    ),
    "groups beside a column of labels": (
        text(f",acc,,,gyro,,,\n{GROUPS},emg", TIME, SAMPLES, NOISE),
        sensors("acc", "gyro") + " emg",
    ),
    "a column named in the row of groups": (
        text("time,acc,,,gyro,,,emg\n,x,y,z,x,y,z,", TIME, SAMPLES, NOISE),
        sensors("acc", "gyro") + " emg",
    ),
    "pandas' numbers beside its index": (text(",0,1,2,3", N, TIME, ACC), "ch0 ch1 ch2"),
    "decimal commas beside whole numbers": (
        commas(text("t;x;y;z", TIME, 250, 312, NOISE, separator=";")),
        "x y z",
    ),
    # Headings
    "a status": (text("t,p,battery", TIME, NOISE, NOISE), "p"),
    "axes in counts": (text("t,acc_no_x,acc_no_y,acc_no_z", TIME, ACC), sensors("acc_no")),
    "an index that ends in x": (text("t,p,index", TIME, NOISE, NOISE), "p"),
    "a sensor's counter": (text("t,p,acc_count", TIME, NOISE, NOISE), "p"),
    "total acceleration": (
        text("t,total_acc_x,total_acc_y,total_acc_z", TIME, ACC),
        sensors("total_acc"),
    ),
    "a number in brackets": (text("t,emg[1]", TIME, NOISE), "emg_1"),
    "two remarks": (text("t,emg (l) (a),emg (l) (b)", TIME, ACC[:, :2]), "emg_l_a emg_l_b"),
    "a unit in brackets and a letter like one": (text("t,x_t (g)", TIME, NOISE), "x_t"),
    "a letter like a unit after no axis": (text("t,probe_v", TIME, NOISE), "probe_v"),
    # Channels
    "a second column of labels": (text("t,p,label,target", TIME, NOISE, "", NOISE), "p"),
    "three axes of an unknown sensor": (
        text("t,foo_x,foo_y,foo_z,p", TIME, ACC, NOISE),
        sensors("foo"),
    ),
    "a sensor with no values": (text("t,x,y,z,mx,my,mz", TIME, ACC, ",,"), "x y z"),
    "a body signal that is text": (text("t,x,y,z,hr", TIME, ACC, "off"), "x y z"),
    "a steady body signal": (text("t,p,hr", TIME, NOISE, 70), "hr p"),
    "a steady fraction": (text("t,p,q", TIME, NOISE, 0.5), "p q"),
    "whole numbers that vary": (text("t,p,q", TIME, NOISE, RANDOM[:300]), "p q"),
    "a sensor that stands still": (text(f"t,{SIX}", TIME, ACC, "0,0,0"), SIX.replace(",", " ")),
    "coarse signals that change in turn": (
        text("t,p,q", TIME, N // 2 % 2 * 5, (N + 1) // 2 % 2 * 5),
        "p q",
    ),
    # Roles
    "a segment that changes with each row": (text("t,x,y,z,segment", TIME, ACC, N % 7), "x y z"),
    "marks with no header": (text("", TIME, ACC, TURNS), "ch0 ch1 ch2"),
    "words under a label's name": (text("t,x,y,z,label_a,label_b", TIME, ACC, "l", "r"), "x y z"),
    "an empty column of sensors": (text("t,sensor,x,y,z", TIME, "", ACC), "x y z"),
    "a signal beside shared times": (text("t,emg", N // 2 / 25, N % 2), "emg"),
    "few values beside shared times": (text("t,p", N // 2 / 25, RANDOM[:300] + N % 2 * 0), "p"),
    "many values beside shared times": (text("t,p", N // 2 / 25, N * 7 % 31), "p"),
    "one device after another": (text("t,node,p", TIME, np.repeat(list("abc"), 100), NOISE), "p"),
    "text like a time": (text("aika,p,lap", TIME, NOISE, "1-2"), "p"),
    # Sensors that rows name
    "rows that name their sensor and fill its columns": (
        f"t,sensor,{SIX}\n"
        + in_turn(lines(TIME, "acc", ACC, ",,"), lines(TIME, "gyro", ",,", GYRO)),
        SIX.replace(",", " "),
    ),
    "three values and a status": (
        text("t,sensor,v0,v1,v2,accuracy", TWICE, two("acc", "gyro"), BOTH, 3),
        sensors("acc", "gyro"),
    ),
    "three values with names": (
        text("t,sensor,p (g),q,r", TWICE, two("acc", "gyro"), BOTH),
        sensors("acc", "gyro", axes="pqr"),
    ),
    "two values with no names": (
        text("", TWICE, two("acc", "gyro"), BOTH[:, :2]),
        sensors("acc", "gyro", axes="34"),
    ),
    "devices with six channels": (
        text(f"t,node,{SIX}", TWICE, two("l", "r"), SAMPLES.repeat(2, axis=0)),
        sensors("l", "r", axes=SIX.split(",")),
    ),
    "numbers that tell shared times apart": (
        text("t,who,p", TWICE, two(1, 2), BOTH[:, 0]),
        "1_p 2_p",
    ),
    # Clocks
    "an empty column of time": (text("time,aika,p", "", TIME, NOISE), "p"),
    "whole seconds and no header": (text("", EPOCH + N // 50, ACC), "ch0 ch1 ch2"),
    "times that come every two seconds": (text("t,p", EPOCH + N // 100 * 2, NOISE), "p"),
    "an uptime as large as a date": (text("t,p", 1_500_000_000 + 20_000 * N, NOISE), "p"),
    "seconds and microseconds": (text("sec,usec,p", N // 50, N % 50 * 20_000, NOISE), "p"),
    "seconds and an empty fraction": (text("seconds,ms,p", TIME, "", NOISE), "p"),
    "minutes and seconds with fractions": (
        text("minute,second,p", (N + 2900) // 3000, (N + 2900) % 3000 / 50, NOISE),
        "p",
    ),
    "hours and minutes beside a clock": (text("hour,minute,t,p", 9, 7, TIME, NOISE), "p"),
    "a clock in doubt beside a sure one": (text("a_time,b_time,p", N, 20 * N, NOISE), "p"),
}

#: The same for logs with no clock, whose rate is given.
UNTIMED = {
    "one column and one closing comma": (text("emg", np.where(N == 9, "0.5,", "0.5")), "emg"),
    "one key": (each_line("emg:{}", NOISE), "emg"),
    "one column and a closing semicolon": (commas(text("emg;", NOISE, "", separator=";")), "emg"),
    "a first row like pandas' numbers": (
        "0,1,2\n" + text("", RANDOM[:299, None] + [5, 7, 9]),
        "ch0 ch1 ch2",
    ),
    "the time since the last row": (text("time_delta,p", 19 + RANDOM[:300], NOISE), "p"),
    "a value that climbs faster and faster": (text("", N**2 / 7, NOISE), "ch0 ch1"),
    "a value that climbs slower and slower": (text("", N**0.5 * 7, NOISE), "ch0 ch1"),
    "a value that climbs in rare steps": (text("", N // 30 * 2, NOISE), "ch0 ch1"),
    "a date and no time of day": (text("date,p", "2024-01-02", NOISE), "p"),
    "a clock that stands still": (text("t,p", 0, NOISE), "p"),
    "counters beside text": (text("p,q,note", 2 * N, 5, "ok"), "p q"),
    "an index in steps of two": (text("index,p", 10 * N, NOISE), "p"),
    "an index that skips": (text("index,p", N + (N > 99) * 2, NOISE), "p"),
    "a number for each packet": (text("packet,p", N // 7 * 3, NOISE), "p"),
    "a packet counter that starts again": (text("packet,p", N % 100, NOISE), "p"),
    "an empty packet counter": (text("packet,p", "", NOISE), "p"),
    "text that takes turns": (text("foot,p", two("l", "r")[:300], NOISE), "p"),
    "sensors that are renewed in turn": (
        text(SIX, EVENTS[1][:300], EVENTS[2][:300]),
        SIX.replace(",", " "),
    ),
    "many columns and no header": (
        text("", NOISE[:, None] + np.zeros(33)),
        " ".join(f"ch{n}" for n in range(33)),
    ),
}


@pytest.mark.parametrize(
    ("content", "channels", "rate"),
    [(*own, None) for own in CHANNELS.values()] + [(*own, 50) for own in UNTIMED.values()],
    ids=[*CHANNELS, *(f"no clock, {name}" for name in UNTIMED)],
)
def test_a_log_gives_its_channels_with_no_repair(read, content, channels, rate):
    recordings = read(content, rate=rate)
    assert (recordings.channels, recordings.rate) == (tuple(channels.split()), 50)
    assert (list(map(len, recordings)), len(recordings.classes)) == ([300], 0)
    assert set(recordings.tally) <= {"text_lines"}


LOST, BURSTS = N[N % 10 != 5], np.arange(700)
#: The text, its rate, and its recordings' lengths.
CLOCKS = {
    "a slow sensor loses a sample": (text("t,p", np.delete(N, 99) / 2, NOISE[1:]), 2, [300]),
    "a tenth of the samples are lost": (text("t,p", LOST / 40, NOISE[LOST]), 40, [300]),
    "milliseconds are too coarse": (
        text("millis,p", np.rint(N / 0.7).astype(int), NOISE),
        700,
        [299],
    ),
    "packets in a long log": (text("t,p", np.arange(3000) // 10 * 200, 0.5), 50, [3000]),
    "short takes far apart": (text("t,p", BURSTS / 50 + BURSTS // 70 * 600, 0.5), 50, [70] * 10),
    "a slow sensor's coarse times": (text("t,p", EPOCH + N // 20 * 2, NOISE), 10, [300]),
    "a packet counter below a stated rate": (
        "Sample rate: 40 Hz\n" + text("packet,p", LOST, NOISE[LOST]),
        40,
        [300],
    ),
    "shorter takes far apart": (text("t (s),p", TIME + N // 30 * 600, 0.5), 50, [30] * 10),
    "a few packets": (text("t (s),p", N[:32] // 8 / 6, 0.5), 48, [32]),
    "packets and a reset": (text("t,p", N // 10 * 200 + (N < 150) * 10**7, 0.5), 50, [150, 150]),
    "a clock with as few values as a column of sensors": (
        text("t,p", N[:60] % 20 * 20, NOISE[:60]),
        50,
        [20] * 3,
    ),
    "a late row in a short log": (text("t,p", TIME[:17] - (N[:17] == 8) * 0.18, 0.5), 50, [17]),
    "a late row among five": (
        "Sample rate: 400 Hz\n" + text("ms,p", [20, 22, 3, 28, 30], 0.5),
        400,
        [5],
    ),
    "two stray rows in a short log": (
        text("t,p", N[:45] / 10 - np.isin(N[:45], (23, 26)) * 9, 0.5),
        10,
        [45],
    ),
    "a gap in a short log": (text("t,p", TIME[:45] + (N[:45] >= 20) * 9, 0.5), 50, [20, 25]),
    "gaps between uneven takes": (
        text("t,p", TIME[:90] + np.searchsorted([19, 29, 69], N[:90]) * 90, 0.5),
        50,
        [20, 10, 40, 20],
    ),
    "dated takes a minute apart": (text("t,p", EPOCH + TIME + N // 20 * 60, 0.5), 50, [20] * 15),
    "a few packets in milliseconds": (
        text("t,p", N[:40] // 8 * 160 + N[:40] % 8 / 5, 0.5),
        50,
        [40],
    ),
    "packets two seconds apart": (text("t (s),p", N // 20 * 2 + N % 20 / 5000, 0.5), 10, [300]),
    "many packets of two sizes": (text("t,p", in_packets(N[:292] / 5), 0.5), 50, [292]),
    "a few uneven packets": (text("t,p", in_packets(np.cumsum(1 + N[:40] % 3) / 9), 0.5), 50, [40]),
    "a reset among three rows": (text("t (s),p", [9, 0, 0.02], 0.5), 50, [1, 2]),
    "a short log whose clock stands still": (
        "Sample rate: 50 Hz\n" + text("t,p", 0, NOISE[:17]),
        50,
        [17],
    ),
    "several resets": (text("t,p", N % 100 / 50, NOISE), 50, [100] * 3),
    "no first time": (text("t,p", ["", *(EPOCH * 1000 + N[1:])], NOISE), 1000, [299]),
    "devices that seldom change": (
        text("t,node,p", np.arange(3000) / 50, np.tile(np.repeat(["a", "b"], 300), 5), 0.5),
        50,
        [3000],
    ),
    "a unit marks the time": (text("aika (ms),p", N, NOISE), 1000, [300]),
    "epoch milliseconds and no header": (text("", EPOCH * 1000 + N, NOISE), 1000, [300]),
    "seconds and a few milliseconds": (text("sec,ms,p", N // 25, N % 25 * 40, NOISE), 25, [300]),
    "one run after another": (
        text("t,run,p", np.tile(TIME, 2), np.repeat(["a", "b"], 300), BOTH[:, 0]),
        50,
        [300, 300],
    ),
    "devices with numbers take turns": (
        text("t,node,p", TWICE + two(0, 0.001), two(1, 2), BOTH[:, 0]),
        50,
        [299],
    ),
    "rows of two widths": (
        "t,sensor,x,y,z\n"
        + in_turn(*(lines(TIME + d, "acc", ACC) for d in (0, 0.01)), lines(TIME, "gps", "7.5,2.5")),
        100,
        [600],
    ),
    "a sparse sensor beside renewed ones": (
        text(f"t,{SIX},hr", *EVENTS, np.where(np.arange(600) % 2, "", "70")),
        100,
        [599],
    ),
}


@pytest.mark.parametrize("case", CLOCKS)
def test_a_clock_gives_its_rate(read, case):
    content, rate, lengths = CLOCKS[case]
    recordings = read(content)
    assert (recordings.rate, list(map(len, recordings))) == (rate, lengths)


DATE = "2024-01-02"
REFUSALS = {
    "a short row near the end": (XYZ + "6.0,0.1,0.2\n6.02,0.1,0.2,0.3\n", "has fewer cells"),
    "a short row above a footer": (
        XYZ + "6.0,0.1,0.2\n" + "file 1\n" * 2 + "bye\n" * 3,
        "has fewer cells",
    ),
    "too many names": (text(f"t,{SIX}", TIME, ACC), "has 7 names, but the rows have 4"),
    "a name too few": (text("x,y,z", TIME, ACC), "has 3 names, but the rows have 4"),
    "two times and a name too few": (text("t,x,y,z", CLOCK, CLOCK, ACC), "has 4 names"),
    "a date and many names too few": (text("x,y,z", DATE, CLOCK, SAMPLES), "has 3 names"),
    "a date and too many names": (text(f"d,t,{SIX}", DATE, CLOCK, ACC), "has 8 names"),
    "counts with points for thousands": (
        text("t;p", 20 * N, np.tile(["812", "1.116", "-165"], 100), separator=";"),
        "1.116 may have a mark of thousands or decimals",
    ),
    "a time with points for thousands": (
        text("ms;p", [f"{20 * n:,}".replace(",", ".") for n in N], "0,5", separator=";"),
        "may have a mark of thousands or decimals",
    ),
    "a comma for thousands in one row": (
        text("t;p", 20 * N, np.where(N == 9, "1,116", "5"), separator=";"),
        "'1,116' may have a mark of thousands",
    ),
    "a count as large as a date": (text("t,p", EPOCH * 10**6 + N, NOISE), "do not show its unit"),
    "a time in minutes": (text("t,p", TIME / 60, NOISE), "do not show its unit"),
    "a time in thousands from the start": (
        text("t (ms);p", [f"{120 + t:.3f}" for t in TIME], "0,5", separator=";"),
        "120.000, may have a mark of thousands",
    ),
    "a time that is soon in thousands": (
        text("t;p", [f"{20 * n:,}".replace(",", ".") for n in range(600)], "0,5", separator=";"),
        "may have a mark of thousands",
    ),
    "names that repeat below a title": (
        text(f"Export,,,,,,\n{GROUPS}", TIME, SAMPLES),
        "Several columns are called x",
    ),
    "a sensor whose values are text": (
        text(f"t,{SIX}", TIME, ACC, "1 dps,2 dps,3 dps"),
        "'1 dps' is not a number",
    ),
    "dates and times in different rows": (
        text("date,time,p", np.where(N % 2, DATE, ""), np.where(N % 2, "", CLOCK), NOISE),
        "no row with both a date and a time",
    ),
    "a first time that is spoiled": (text("t,p", ["soon", *CLOCK[1:]], NOISE), "line 2, column t"),
    "an index and no header": (text("", N, ACC), "no time column"),
    "a packet counter and no rate": (text("packet,p", N, NOISE), "no time column"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_a_log_is_refused_with_its_true_cause(read, case):
    content, cause = REFUSALS[case]
    with pytest.raises(ValueError, match=re.escape(cause)):
        read(content)


@pytest.mark.parametrize(
    ("content", "unit"),
    [
        (XYZ.replace(",", " ").replace("z\n", "z\n(s) (g) (g) (g)\n"), "g"),
        (text("t (s) x (g) y (g) z (g)", TIME, ACC, separator=" "), "g"),
        ("t,x (g),y (g),z (g)\ns,-,-,-\n" + BODY, "g"),
        ("t,x,y,z\N{FULLWIDTH LEFT PARENTHESIS}g\N{FULLWIDTH RIGHT PARENTHESIS}\n" + BODY, "g"),
        ("Range,g\n" + XYZ, None),
        ("Range,16,g,on\n" + XYZ, None),
    ],
    ids=["spaces", "after spaces", "dashes", "full width", "too short", "with a number"],
)
def test_units_come_from_brackets_or_from_a_whole_row_of_them(read, content, unit):
    assert read(content).units == (unit,) * 3


@pytest.mark.parametrize(
    ("content", "notes"),
    [
        ("Offsets,a,b,c,0,1,2,3\n" + XYZ, []),
        (XYZ.replace("\n", ",\n"), []),
        (text("t,x,y,z,note", TIME, ACC, ""), ["Columns left out: note."]),
        (text("", TIME, ACC, "ok"), ["Columns left out: 5."]),
        (text("", TIME, ACC, 20 * N), ["Columns left out: 5."]),
        (
            text("t,p,q", TIME, NOISE, np.where(N % 10 == 5, "", "0.5")),
            ["30 missing values interpolated."],
        ),
        (
            text("t,p,q", TIME, NOISE, np.where(N < 100, "", "0.5")),
            ["100 rows with missing values left out."],
        ),
        ("x,y,z\nNaN,NaN,NaN\n" + text("", ACC), ["1 row with missing values left out."]),
    ],
    ids=range(8),
)
def test_the_notes_tell_what_was_left_out_and_no_more(read, content, notes):
    assert list(read(content, rate=50).notes) == notes


@pytest.mark.parametrize(
    ("content", "classes"),
    [
        (text("t,p,class,label", TIME, NOISE, "a", "b"), ["b"]),
        (text("t,p,label", TIME, NOISE, "走路"), ["走路"]),
        (text("t,p,label_a,label_b", TIME, NOISE, N % 2, 1 - N % 2), ["a", "b"]),
        (text("t,p,walk,sit,valid", TIME, NOISE, TURNS, 1), ["sit", "walk"]),
        (text("t,emg,walk,sit", TIME, 1, TURNS), ["sit", "walk"]),
    ],
    ids=["the best name", "Unicode", "quick turns", "beside a status", "beside a signal"],
)
def test_labels_are_found_and_are_no_channels(read, content, classes):
    recordings = read(content)
    assert (recordings.classes.tolist(), len(recordings.channels)) == (classes, 1)


def test_labels_that_look_garbled_are_read_if_their_encoding_is_named(read):
    content = text("t,p,label", TIME, NOISE, "½¾").encode("cp1252")
    assert read(content, encoding="cp1252").classes.tolist() == ["½¾"]


def test_labels_come_only_from_where_they_were_asked_for(write):
    write("a/acc.csv", text("t,x,y,z,label_a,label_b", TIME, ACC, TURNS))
    write("a/gyro.csv", text("t,x,y,z,doing", TIME, GYRO, "walk"))
    assert harcore.read("a", label="doing").classes.tolist() == ["walk"]
    write("sit.csv", text("t,x,y,z,label", TIME, ACC, "walk"))
    assert harcore.read("{label}.csv").notes == ("Columns left out: label.",)


@pytest.mark.parametrize(
    ("content", "shape"),
    [
        ("1.5,2.5,3.5\n", (1, 3)),
        (text(",".join("p" * n for n in range(1, 34)), np.ones((1, 33))), (1, 33)),
        ("1.5,2.5\n2.5,1.5\nend,of log\n", (2, 2)),
    ],
    ids=["one row", "one wide row", "a footer"],
)
def test_a_very_short_log_is_read(read, content, shape):
    assert read(content, rate=50, skip_bad_rows=True)[0].samples.shape == shape


@pytest.mark.parametrize(
    "rival",
    [N // 150 * 3.0, N // 10 / 5, (TIME + RANDOM[:300] * 0.007).round(3)],
    ids=["two values", "packets", "uneven"],
)
def test_the_steadier_of_two_clocks_is_used(read, rival):
    assert read(text("a_time (s),b_time,p", rival, 100 + TIME, NOISE))[0].start == 100


def test_a_given_rate_settles_only_a_unit_that_is_open(read):
    assert len(read(text("t,p", 250 * N, NOISE), rate=4000)[0]) == 300
    assert len(read(text("t,p", EPOCH * 1000 + N, NOISE), rate=100)[0]) == 30
    assert len(read(text("packet,p", 2 * 10**9 + N, NOISE), rate=50)[0]) == 300


@pytest.mark.parametrize(("length", "count"), [(4, 60), (7, 3)])
def test_blank_lines_that_come_often_end_no_trial(read, length, count):
    assert len(read("x,y,z\n" + ("0.1,0.2,0.9\n" * length + "\n") * count, rate=50)) == 1


def test_a_part_of_the_time_has_no_second_role(write):
    content = text("sec,usec,p", N // 50, N % 50 * 20_000, NOISE)
    (log,) = tomllib.loads(schema_text(write("log.csv", content), ReadOptions()))["log"]
    assert [column["role"] for column in log["columns"]] == ["time", "time", "channel"]


def test_empty_columns_between_tabs_keep_their_numbers(read):
    content = text("", TIME, "", "", ACC, separator="\t")
    np.testing.assert_array_equal(read(content, channels=[4, 5, 6])[0].samples, ACC)


def test_text_is_no_channel_even_if_asked_for(read):
    with pytest.raises(ValueError, match="no column of numbers 'note'"):
        read(text("t,p,note", TIME, NOISE, "ok"), channels=["note"])


def test_with_no_clock_the_rate_is_the_busiest_sensors(read):
    slow, fast = lines(ACC[:150], ",,"), lines(",,", GYRO)
    recordings = read(f"{SIX}\n" + in_turn(fast[::2], slow, fast[1::2]), rate=50)
    np.testing.assert_array_equal(recordings[0].samples[:, 3:], GYRO[:299])


@pytest.mark.parametrize(
    ("header", "values", "channels"),
    [
        ("", ACC, sensors("left")),
        ("", ACC[:, :2], "left_2 left_3"),
        ("t,v0,v1", ACC[:, :2], "left_v0 left_v1"),
    ],
)
def test_a_device_in_the_path_names_its_values(write, header, values, channels):
    write("left.csv", text(header, TIME, values))
    assert harcore.read("{sensor}.csv").channels == tuple(channels.split())


@pytest.mark.parametrize("separator", [",", "\t", " "])
def test_a_plain_logs_schema_says_only_what_is_needed(write, separator):
    content = text("a_time,b_time,p,q", TIME, TIME, ACC[:, :2]).replace(",", separator)
    (log,) = tomllib.loads(schema_text(write("log.csv", content), ReadOptions()))["log"]
    assert [column["role"] for column in log["columns"]] == ["time", "ignore", "channel", "channel"]
    assert (set(log["columns"][2]), log["dialect"]["rewrites"]) == (
        {"number", "heading", "role", "name"},
        [],
    )


def test_typed_columns_of_any_kind_may_stand_beside_the_channels():
    frame = pl.DataFrame({"since": (20 * N).astype("m8[ms]"), "p": NOISE})
    pause = pl.duration(seconds=1)
    others = {"raw": b"\xff", "parts": pl.lit([1, 2]), "on": pl.lit(None, pl.Boolean)}
    recordings = harcore.read(frame.with_columns(pause=pause, **others))
    assert (recordings.channels, recordings.rate) == (("p",), 50)


def test_a_sample_of_the_surroundings_alone_is_read(write):
    payload = {"interval_ms": 20, "sensors": [{"name": "temp"}], "values": NOISE.tolist()}
    assert harcore.read(write("a.json", json.dumps({"payload": payload}))).channels == ("temp",)


def test_a_device_in_the_path_names_a_typed_formats_channels(write):
    payload = {"interval_ms": 20, "sensors": [{"name": "emg"}], "values": NOISE.tolist()}
    write("left.json", json.dumps({"payload": payload}))
    assert harcore.read("{sensor}.json").channels == ("left_emg",)


def test_with_no_clock_a_column_that_stops_leaves_the_rate_to_the_full_ones(read):
    content = text("emg,hr,temp", NOISE, np.where(N % 2, "", "70"), np.where(N < 20, "21.5", ""))
    np.testing.assert_allclose(read(content, rate=50)[0].samples[:, 0], NOISE[:299], atol=1e-6)


@pytest.mark.parametrize(
    "content",
    [
        text("born,date,time,p", "1990-05-06", DATE, CLOCK, NOISE),
        text("t,p", [f"{DATE} {t}AM" for t in CLOCK], NOISE),
        "Date format: M/d/yyyy\n" + text("date,time,p", "1/2/2024", CLOCK, NOISE),
        "Date format: d/M/yyyy\n" + text("date,time,p", "2/1/2024", CLOCK, NOISE),
    ],
    ids=["the nearest of two", "no space before AM", "month first", "day first"],
)
def test_the_date_is_the_right_one(read, content):
    assert read(content)[0].start == np.datetime64(f"{DATE}T10:00:00").astype(int)


def test_a_named_clock_is_used_in_place_of_one_in_parts(read):
    content = text("sec,usec,up,p", N // 50, N % 50 * 20_000, 7 + TIME, NOISE)
    assert read(content, time="up")[0].start == 7


@pytest.mark.parametrize("label", ["-", 4])
def test_a_label_is_not_taken_from_a_column_that_was_not_named(read, label):
    with pytest.raises(ValueError, match=f"no column {label!r} for label="):
        read(text("t,p,", TIME, NOISE, "a"), label=label)


def test_only_axes_change_their_sign(write):
    write("Metadata.csv", "platform\nios\n")
    write("log.csv", text("t,x,y,z,acc_abs", TIME, ACC, 1))
    assert harcore.read("log.csv", channels=["acc_abs"])[0].samples[0, 0] == 1


def for_model(name, layout):
    (session,) = find_sessions(name, ReadState(ReadOptions(), ReadReport()), layout)
    return np.vstack([chunk.samples for run in session.runs(layout) for chunk in run.chunks])


def test_an_older_model_gets_the_signs_and_the_rows_as_they_were_logged(write):
    write("Metadata.csv", "platform\nios\n")
    layout = Layout(tuple(SIX.split(",")), (None,) * 6, 100.0, as_logged=True)
    samples = for_model(write("log.csv", text(f"t,{SIX}", *EVENTS)), layout)
    np.testing.assert_array_equal(samples, np.hstack(EVENTS[1:]))


@pytest.mark.parametrize(("time", "rate"), [(0, 50.0), (250 * N, 4000.0)], ids=["still", "fast"])
def test_a_models_rate_settles_a_clock(write, time, rate):
    name, layout = (
        write("log.csv", text("t,x,y,z", time, ACC)),
        Layout(tuple("xyz"), (None,) * 3, rate),
    )
    np.testing.assert_array_equal(for_model(name, layout), ACC)


@pytest.mark.parametrize("pattern", ["%Y-%m-%d %H:%M:%S.%f", "%m/%d/%Y %I:%M:%S.%f %p"])
def test_a_date_and_time_between_spaces_do_not_shift_a_last_column_of_labels(read, pattern):
    start = datetime(2024, 1, 31, 12, 59, 58, tzinfo=UTC)
    when = [(start + timedelta(seconds=t)).strftime(pattern) for t in TIME]
    recordings = read(text("time x y z label", when, 1, 2, N % 3, "walk", separator=" "))
    (recording,) = recordings
    assert (recordings.classes.tolist(), recording.start) == (["walk"], start.timestamp())
    np.testing.assert_array_equal(recording.samples[:3], [[1, 2, 0], [1, 2, 1], [1, 2, 2]])


def test_a_named_date_and_time_keep_their_names_beside_an_unnamed_column(read):
    recordings = read(text("date,heure,x,y,z", "2024-01-31", CLOCK, ACC, "ok"))
    np.testing.assert_allclose(recordings[0].samples, ACC, atol=1e-6)
