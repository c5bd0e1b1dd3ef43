"""A schema says all that inference decided, and reading by one guesses nothing."""

import re

import numpy as np
import pytest

import harcore
from harcore.io.options import ReadOptions
from harcore.io.sessions import schema_text
from tests.io import test_columns, test_text
from tests.logs import CHANNELS, motion, plain_log, text

N = np.arange(300)
ACC = motion(N / 50)[:, :3].astype(np.float32)
FORMS = test_text.FORMS | {name: form[0] for name, form in test_columns.FORMS.items()}


def printed(source="log.csv", **options):
    return schema_text(source, ReadOptions(**options))


def assert_same(own, other):
    assert (own.channels, own.units, own.rate) == (other.channels, other.units, other.rate)
    for first, second in zip(own, other, strict=True):
        np.testing.assert_array_equal(first.samples, second.samples)
        assert (first.start, first.labels.tolist()) == (second.start, second.labels.tolist())


@pytest.mark.parametrize("form", FORMS)
def test_a_printed_schema_reads_as_inference_does(read, form):
    assert_same(read(FORMS[form]), harcore.read("log.csv", schema=printed()))


def test_a_schema_holds_the_options_that_it_was_printed_with(read):
    options = {"rate": 50, "channels": {"acc_x": 2, "acc_y": 3}, "units": "g", "label": 4}
    expected = read(text("", ACC, N // 100), **options)
    assert_same(expected, harcore.read("log.csv", schema=printed(**options)))


def test_each_layout_in_a_folder_has_its_own_schema(write):
    for take in (1, 2):
        write(f"logs/acc_{take}.csv", text("t,x,y,z", N / 50, ACC))
        write(f"logs/gyro_{take}.csv", text("t;x;y;z", N / 50, 2 * ACC, separator=";"))
    write("logs/notes.csv", "who,age\n1,30\n2,31\n")
    schema = printed("logs")
    assert re.findall("files = (.*)", schema) == ['["acc_*.csv"]', '["gyro_*.csv"]']
    assert_same(
        harcore.read("logs"), harcore.read("logs", schema=write("s.toml", schema.encode("utf-16")))
    )


def test_edits_are_followed(read):
    read(text("t,x,y,z,foo", N / 50, ACC, N // 150))
    schema = printed().replace('"acc"', '"gyro"').replace('axis = "x"', 'axis = "x", scale = -2')
    schema = schema.replace('"foo", role = "extra"', '"foo", role = "label"')
    recordings = harcore.read("log.csv", schema=schema.replace('unit = "s"', 'unit = "min"'))
    assert (recordings.channels, recordings.classes.tolist()) == (CHANNELS[3:], [0, 1])
    assert recordings.rate == pytest.approx(50 / 60, rel=1e-3)
    np.testing.assert_array_equal(recordings[0].samples, ACC * [-2, 1, 1])


def test_a_log_that_inference_cannot_read_is_read_by_a_schema(read):
    times = [f"day 034 of 2024, 10h00m{n / 50:06.3f}" for n in N]
    with pytest.raises(ValueError, match="harcore inspect --schema"):
        read("junk\n" + text("", times, np.char.add(ACC.astype(str), "g"), separator=" :: "))
    assert "In doubt" in printed()
    schema = """[[log]]
    columns = [{role = "time"}, {role = "channel", sensor = "acc", axis = "x", unit = "g"},
        {role = "channel", name = "acc_y"}, {role = "channel", heading = "Acc Z"}]
    dialect = {separator = " :: ", header_lines = 1, rewrites = [['(\\d)g', '${1}']]}
    clock = {format = "day %j of %Y, %Hh%Mm%S.%f"}"""
    recordings = harcore.read("log.csv", schema=schema)
    assert (recordings.channels, recordings.rate) == (CHANNELS[:3], 50)
    assert recordings[0].start == np.datetime64("2024-02-03T10:00:00").astype(int)
    np.testing.assert_array_equal(recordings[0].samples, ACC)


def test_a_schema_in_doubt_is_still_printed_and_can_be_settled(read):
    with pytest.raises(ValueError, match=r"do not show its unit.*schema="):
        read(text("time,x,y,z", N, ACC))
    assert "# In doubt: the time in column time goes up in steps of 1" in printed()
    assert (
        harcore.read("log.csv", schema=printed().replace('unit = "s"', 'unit = "ms"')).rate == 1000
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[[log]]", "[[log]", "not a valid schema.*line"),
        ("[[log]]", "rate = 5\n[[log]]", r"must be in \[\[log\]\]"),
        ("separator", "seperator", "Unknown key 'seperator'"),
        ("header_lines = 1", 'header_lines = "1"', "header_lines must be of type int"),
        ('"channel"', '"signal"', "Unknown role 'signal'"),
        ('"channel"', '"ignore"', "No column has the role"),
        ('unit = "s"', 'unit = "weeks"', "Unknown unit 'weeks'"),
        (', unit = "s"', "", "Give the time in column time a unit"),
        ('"utf-8"', '"klingon"', "unknown encoding"),
        ("rewrites = []", 'rewrites = [["(", ""]]', "not a valid schema"),
        ("rate = 0.0", "rate = -1", "rate must be a positive"),
        ('format = ""', 'format = "%Q"', "%Q"),
        ('separator = ","', 'separator = ";"', "no rows that fit the schema"),
    ],
)
def test_a_bad_schema_is_explained(read, old, new, message):
    read(plain_log())
    with pytest.raises(ValueError, match=message):
        harcore.read("log.csv", schema=printed().replace(old, new))


def test_a_schema_is_not_applied_to_columns_in_another_order(read):
    read(text("t,x,y,z", N / 50, ACC))
    schema = printed()
    assert read(text("a,b,c,d", N / 50, ACC), schema=schema).channels == ("x", "y", "z")
    with pytest.raises(ValueError, match="in another order"):
        read(text("t,z,y,x", N / 50, ACC), schema=schema)
    with pytest.raises(ValueError, match="either schema= or label="):
        harcore.read("log.csv", schema=schema, label=2)
