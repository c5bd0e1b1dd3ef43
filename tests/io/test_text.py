"""However a log was saved, it reads as the clean one does."""

import gzip
import re

import numpy as np
import pytest

from tests.logs import CHANNELS, lines, motion, plain_log, text

TIME = np.arange(400) / 50
SAMPLES = motion(TIME).astype(np.float32)
CLEAN = plain_log()
HEADER, BODY = CLEAN.split("\n", 1)


def with_line(number, line, replacing=0):
    rows = CLEAN.splitlines()
    rows[number - 1 : number - 1 + replacing] = [line]
    return "\n".join(rows) + "\n"


def with_cell(number, column, cell):
    cells = CLEAN.splitlines()[number - 1].split(",")
    cells[column] = cell
    return with_line(number, ",".join(cells), replacing=1)


FORMS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": re.sub(r"[^,\n]+,?", lambda m: m[0].strip(",").rjust(10), CLEAN),
    "two tabs": CLEAN.replace(",", "\t\t"),
    "comma and space": CLEAN.replace(",", ", "),
    "padded": CLEAN.replace(",", " , "),
    "comma and tab": CLEAN.replace(",", ",\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and tabs": CLEAN.replace(",", "\t").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CLEAN),
    "typographic minus": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "Windows": ("© Gerät 3\n" + CLEAN).encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CRCRLF": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.rstrip(),
    "zeros after the end": CLEAN + "\0" * 300,
    "preamble": 'Device,7\nRange,16,g\n"Notes, if any"\n\n' + CLEAN,
    "padded preamble": "Export 2024-01-02,,,,,,\nSerial,12,,,,,\n,,,,,,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "commented header": "# made by a logger\n# " + CLEAN,
    "units row": with_line(2, "s,g,g,g,rad/s,rad/s,rad/s"),
    "units row of dashes": with_line(2, "-,-,-,-,-,-,-"),
    "group row": ",acc,,,gyro,,\ntime,x,y,z,x,y,z\n" + BODY,
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows only": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "closing semicolons": CLEAN.replace("\n", ";\n"),
    "blank lines": "\n" + with_line(9, "\n  ") + "\n\n",
    "rows of separators": CLEAN + ",,,,,,\n,,,,,,\n",
    "messages": "Booting 1.2\n" + with_line(50, "# battery 80%\nSD card flushed") + "Done\n",
    "a full row in a comment": with_line(50, "#" + BODY.splitlines()[0]),
    "repeated header": with_line(100, HEADER),
    "case and spaces": " Time , ACC X,Acc-Y ,acc_z,Gyro.X,GYRO_Y,gyro z\n" + BODY,
    "columns reversed": "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.splitlines()),
    "row names": text(HEADER, np.arange(1, 401), TIME, SAMPLES),
    "index": text("," + HEADER, np.arange(400), TIME, SAMPLES),
    "keys": "\n".join(
        " ".join(
            f"{key}:{cell}" for key, cell in zip(HEADER.split(","), row.split(","), strict=True)
        )
        for row in BODY.splitlines()
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_ordinary_variety_reads_as_the_clean_file(read, form):
    recordings = read(FORMS[form])
    assert (recordings.channels, recordings.rate, len(recordings)) == (CHANNELS, 50, 1)
    assert set(recordings.tally) <= {"text_lines"}
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_units_and_labels_survive_the_encoding(read, encoding):
    header = "t,ax (m/s²),ay (m/s²),az (m/s²),gx [°/s],gy [°/s],gz [°/s],Activity"
    recordings = read(text(header, TIME, SAMPLES, "vélo").encode(encoding))
    assert recordings.units == ("m/s^2",) * 3 + ("deg/s",) * 3
    assert recordings.classes.tolist() == ["vélo"]


def test_another_code_page_can_be_named(read):
    content = text(HEADER + ",label", TIME, SAMPLES, "歩く").encode("cp932")
    assert read(content, encoding="cp932").classes.tolist() == ["歩く"]


def test_a_log_with_no_header_has_numbered_channels_and_may_have_a_clock(read):
    assert read(text("", SAMPLES), rate=50).channels == tuple(f"ch{n}" for n in range(6))
    recordings = read(text("", np.arange(400), 7000 + 20 * np.arange(400), SAMPLES, 3))
    assert (recordings.rate, recordings[0].start) == (50, 7)
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)
    assert read(text("0,1,2,3,4,5", SAMPLES), rate=50)[0].samples.shape == (400, 6)


def test_columns_with_no_header_are_named_or_chosen_by_number(read):
    content = text("", 33, "Jogging", 49105962326000 + 20_000_000 * np.arange(400), SAMPLES[:, :3])
    recordings = read(content.replace("\n", ";\n"), channels=["x", "y", "z"], subject=1, label=2)
    assert (recordings.channels, recordings.rate) == (("x", "y", "z"), 50)
    assert (recordings[0].subject, recordings.classes.tolist()) == (33, ["Jogging"])
    np.testing.assert_array_equal(read(content, channels=[6, 4])[0].samples, SAMPLES[:, [2, 0]])


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_log_of_very_few_rows_is_read(read, count):
    assert len(read(text("x,y,z", SAMPLES[:count, :3]), rate=50)[0]) == count


def test_one_column_is_a_log(read):
    recordings = read(text("emg", SAMPLES[:, 0]), rate=50)
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES[:, :1])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "log.csv is empty"),
        (HEADER + "\n", "log.csv has no rows of numbers"),
        (with_cell(2, 2, "oops"), "log.csv, line 2, column acc_y: 'oops' is not a number"),
        (with_cell(301, 6, "#DIV/0!"), "line 301, column gyro_z: '#DIV/0!'"),
        (
            "Title\n\n" + with_cell(7, 1, "1.2.3").replace("\n0.02", "\n\n0.02"),
            "line 10, column acc_x",
        ),
        (with_cell(2, 0, "#DIV/0!"), "line 2, column time: '#DIV/0!'"),
        (with_cell(9, 0, "soon"), "line 9, column time: 'soon'"),
        (with_cell(9, 3, "inf"), "line 9, column acc_z: 'inf' is too large"),
        (with_cell(9, 3, "1,2"), "line 9: the row has more cells"),
        (with_cell(9, 6, "1,,2"), "line 9: the row has more cells"),
        (with_line(9, "a,b,c,d,e,f,g"), "line 9, column time: 'a'"),
        (with_line(9, "0.14,1,2,3", replacing=1), "line 9: the row has fewer cells"),
        (HEADER + "\n" + BODY.replace(".", ","), "the header has 7 names, but the rows have 14"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-40], "damaged or cut short"),
        (bytes(range(256)) * 20, "not delimited text or Parquet"),
        ("1," * 600_000, "a line of over 1 MB"),
        (text("x;y;z", ["16,384"] * 40, 250, 312, separator=";"), "thousands or decimals"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_text_is_named(read, content, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        read(content)


def test_a_bad_cell_far_into_a_log_has_its_own_line(read):
    rows = lines(np.arange(30_000) * 20, 0.1, 0.2, 0.9)
    rows[28_000] += "x"
    with pytest.raises(ValueError, match="line 28002, column z"):
        read("\n".join(["t,x,y,z", *rows]))


def test_bad_rows_can_be_skipped_and_are_counted(read):
    content = with_cell(40, 2, "oops").replace("\n4.0,", "\n4.0,7,7,")
    recordings = read(content, skip_bad_rows=True)
    assert recordings.tally == {"missing_values": 1, "bad_rows": 1, "drop_outs": 1}
    np.testing.assert_allclose(recordings[0].samples, SAMPLES, atol=0.03)


@pytest.mark.parametrize("ending", ["8.0,0.1,0.", '8.0,0.1,"'])
def test_a_row_cut_off_by_power_loss_is_counted(read, ending):
    recordings = read(CLEAN + ending)
    assert (len(recordings[0]), recordings.tally) == (400, {"bad_rows": 1})


def test_a_label_may_begin_like_a_comment_and_hold_a_line_break(read):
    rows = lines(np.repeat(["a", "#1", "a"], [20, 10, 370]), TIME, SAMPLES)
    rows[50:50] = ["# 80,7", "# a,b,c,d,e,f,g,h"]
    recordings = read("\n".join([f"label,{HEADER}", *rows, ""]))
    assert (set(recordings[0].labels), recordings.tally) == ({"a", "#1"}, {"text_lines": 2})
    labels = np.where(np.arange(400) == 9, '"a\nb"', "")
    assert read(text(f"label,{HEADER}", labels, TIME, SAMPLES)).classes.tolist() == ["a b"]


def test_a_stray_quote_is_a_bad_cell(read):
    with pytest.raises(ValueError, match="line 9, column acc_y"):
        read(with_cell(9, 2, '"0.1"5"x'))


def test_lines_of_text_among_the_rows_are_counted(read):
    assert read(FORMS["messages"]).tally == {"text_lines": 3}


@pytest.mark.parametrize("large", ["1,064", "1,064.5"])
def test_values_with_a_mark_of_thousands_are_not_skipped_as_bad(read, large):
    def log(cell):
        return text("t\tp", np.arange(300) / 50, np.tile(["9.5", "875", cell], 100), separator="\t")

    with pytest.raises(ValueError, match=r"line 4.*without thousands separators\.$"):
        read(log(large), skip_bad_rows=True)
    assert read(log("1.023.456"), skip_bad_rows=True)[0].samples.max() == 875
