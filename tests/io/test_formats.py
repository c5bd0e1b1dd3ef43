"""JSON, Edge Impulse, workbooks, wearables' files and tar archives."""

import datetime
import gzip
import io
import json
import tarfile
import zipfile

import cbor2
import numpy as np
import pytest
import xlsxwriter

import harcore
from tests import real_data
from tests.logs import motion, plain_log, text

N = np.arange(300)
ACC = motion(N / 50)[:, :3]
RECORDS = [
    {"t": 20 * n, "x": x, "y": y, "z": z, "label": "vélo" if n < 100 else None}
    for n, (x, y, z) in enumerate(ACC.tolist())
]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def sample(**changes):
    sensors = [{"name": f"acc{axis}", "units": "m/s2"} for axis in "XYZ"]
    payload = {"interval_ms": 16, "sensors": sensors, "values": ACC.tolist()} | changes
    return {"protected": {"ver": "v1"}, "payload": payload}


def assert_acc(recordings, rate=50):
    assert (recordings.rate, len(recordings)) == (rate, 1)
    np.testing.assert_array_equal(recordings[0].samples, ACC.astype(np.float32))


JSON = {
    "array": json.dumps(RECORDS),
    "indented": json.dumps(RECORDS, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
    "gzip": gzip.compress(json.dumps(RECORDS).encode()),
    "numbers as text": json.dumps([{k: v and str(v) for k, v in r.items()} for r in RECORDS]),
    "lines": LINES,
    "lines with messages": "Booting\n\n" + LINES.replace("\n", "\r\n") + "Done\n",
    "lines from Python": LINES.replace("null", "NaN").removesuffix("\n") + ",\n",
    "lines cut off": LINES + '{"t": 6000, "x": 0.',
    "lines with keys in any order": "\n".join(
        json.dumps(r, sort_keys=r["t"] % 40) for r in RECORDS
    ),
    "lines with arrays": LINES.replace('"x":', '"tags": [NaN, NaN], "acc": [')
    .replace('"y":', "")
    .replace('"z":', "")
    .replace(', "label"', '], "label"'),
    "a key like a pattern": LINES.replace('"x"', '"^t.*$": {"^a$": [1]}, "^l.*$": [1], "x"'),
    "lines with an object": LINES.replace('"x"', '"acc": {"x"').replace(', "label"', '}, "label"'),
}


@pytest.mark.parametrize("name", ["log.json", "log.txt"])
@pytest.mark.parametrize("form", JSON)
def test_json_records_are_rows(write, form, name):
    recordings = harcore.read(write(name, JSON[form]))
    assert_acc(recordings)
    assert recordings[0].labels.tolist() == ["vélo"] * 100 + [None] * 200


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (json.dumps({"samples": RECORDS}), "JSON in a layout that is not read.*JSON Lines"),
        (json.dumps(ACC.tolist()), "JSON in a layout"),
        (json.dumps([{"name": "wave", "takes": RECORDS}], indent=1), "JSON in a layout"),
        ('{"t": 1, "ax": [1, 2, 3]}\n' * 9, "JSON in a layout.*'ax' holds an array"),
        ('{"t": 1, "p": 2, "rgb": [1, 2, 3]}\n' * 9, "'rgb' holds an array"),
        ('{"t": 1, "ax": 2, "label": [0, 1]}\n' * 9, "'label' holds an array"),
        ("[]", "JSON in a layout"),
        (json.dumps(RECORDS)[:-9], "JSON that is damaged or cut short"),
        (LINES.replace('"t": 40,', '"t": 40'), "line 3: the row is not a JSON record"),
        (LINES.replace('"t": 40,', '"t": "soon",'), "line 3, column t: 'soon'"),
        (json.dumps(sample(values=[[1, 2]])), "not a whole Edge Impulse sample"),
    ],
    ids=range(11),
)
def test_other_json_is_refused_as_such(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content, rate=50)


LATE = [{"t": 20 * n, "x": n % 7} | ({"label": "walk"} if n >= 5500 else {}) for n in range(6000)]


@pytest.mark.parametrize("content", [json.dumps(LATE), "\n".join(map(json.dumps, LATE))], ids="al")
def test_a_key_that_first_comes_late_is_read(read, content):
    assert read(content)[0].labels.tolist() == [None] * 5500 + ["walk"] * 500


def test_an_edge_impulse_sample_states_its_rate_and_units(write):
    for name, dump in (("one.json", json.dumps), ("wave.7f.cbor", cbor2.dumps)):
        recordings = harcore.read(write(name, dump(sample())))
        assert_acc(recordings, 62.5)
        assert (recordings.channels[0], recordings.units) == ("accx", ("m/s^2",) * 3)
        assert recordings.classes.tolist() == ["wave"] * name.startswith("wave")
    assert len(harcore.read("one.json", 31.25)[0]) == 150
    sensors = [{"name": name, "units": "N/A"} for name in ("p", "q", "temp")]
    assert harcore.read(write("one.json", json.dumps(sample(sensors=sensors)))).channels == (
        "p",
        "q",
    )
    with pytest.raises(ValueError, match="damaged or cut short"):
        harcore.read(write("cut.cbor", cbor2.dumps(sample())[:-9]))


def test_an_edge_impulse_project_is_labelled_by_its_index(write):
    parts = [{"label": "up", "startIndex": 0, "endIndex": 99}]
    labels = {
        "testing/a.1.json": {"type": "label", "label": "idle"},
        "training/b.1.json": {"type": "multi-label", "labels": parts},
        "training/c.1.json": {"type": "unlabeled"},
    }
    files = [{"path": p, "category": p.split("/")[0], "label": own} for p, own in labels.items()]
    with zipfile.ZipFile(write("export.zip", ""), "w") as archive:
        archive.writestr("info.labels", json.dumps({"files": files}))
        for path in (*labels, "training/snake.json"):
            archive.writestr(path, json.dumps(sample()))
    recordings = harcore.read("export.zip")
    assert [r.stretches.labels.tolist() for r in recordings] == [["idle"], ["up"], [], ["snake"]]
    assert recordings[1].stretches.end.tolist() == [100]
    assert "Edge Impulse's testing samples were read." in recordings.notes
    assert harcore.read("export.zip/testing").classes.tolist() == ["idle"]
    write("info.labels", json.dumps({"files": [{"path": "a/1.csv", "label": {"label": "wave"}}]}))
    assert harcore.read(write("a/1.csv", plain_log())).classes.tolist() == ["wave"]


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "yyyy-mm-dd hh:mm:ss.000"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


def test_a_workbook_may_have_a_title_dates_and_a_sheet_for_each_sensor(write):
    start = datetime.datetime(2024, 5, 17, 10)
    rows = [
        [start + datetime.timedelta(seconds=n / 50), *row] for n, row in enumerate(ACC.tolist())
    ]
    table = [["Session 4"], [], ["time", "x (g)", "y (g)", "z (g)"], *rows]
    assert_acc(harcore.read(write("one.xlsx", workbook(Data=table))))
    content = workbook(Accelerometer=table, Gyroscope=table, About=[["device", "phone"]], Spare=[])
    assert harcore.read(write("two.xlsx", content)).channels[::3] == (
        "accelerometer_x",
        "gyroscope_x",
    )
    with pytest.raises(ValueError, match="not a whole Excel workbook"):
        harcore.read(write("bad.xlsx", "text"))
    ranges = write("a.xlsx", workbook(A=[["start", "end", "label"], [1, 2, "walk"]]))
    assert harcore.read("one.xlsx", annotations=ranges).stretches.end.tolist() == [100]


def test_other_formats_beside_text_logs_are_passed_over(write):
    write("logs/take.csv", text("", 20 * N, ACC))
    others = {
        "rows.jsonl": '{"start": 1.5, "end": 2.5}\n' * 3,
        "take.json": LINES,
        "meta.json": '{"age": 30}',
        "cut.json": '{"a',
        "firmware.bin": "MDx",
    }
    for name, content in (others | {"people.xlsx": workbook(A=[["id", "age"], [1, 30]])}).items():
        write(f"logs/{name}", content)
    recordings = harcore.read("logs")
    assert_acc(recordings)
    assert all(name in recordings.notes[0] for name in others)


@pytest.mark.parametrize(
    ("name", "mode"), [("a.tar", "w"), ("a.tar.gz", "w:gz"), ("a.tar.xz", "w:xz")]
)
def test_a_tar_archive_is_read_as_a_folder(write, tmp_path, name, mode):
    with tarfile.open(write(name, ""), mode) as archive:
        for label in ("walk", "sit"):
            archive.add(write(f"{label}/1.csv", plain_log(label)), f"./{label}/1.csv")
    assert len(harcore.read(name)) == 2
    assert harcore.read(name + "/{label}/*.csv").classes.tolist() == ["sit", "walk"]
    with pytest.raises(ValueError, match="not a whole archive"):
        harcore.read(write(name, (tmp_path / name).read_bytes()[:1800]))


@pytest.mark.parametrize(
    ("name", "series", "rate", "recordings"),
    [
        ("axivity_ax6.cwa", "high_frequency", 100, 1),
        ("geneactiv.bin", "high_frequency", 85.7, 1),
        ("actigraph.gt3x", "acceleration", 30, 24),
    ],
)
def test_wearables_files_keep_their_samples_and_their_gaps(write, name, series, rate, recordings):
    import actfast

    path = real_data.find(f"logs/binary/{name}")
    raw = actfast.read(path)["timeseries"][series]
    with zipfile.ZipFile(write("study.zip", ""), "w") as archive:
        archive.write(path, name)
    for source in (path, "study.zip"):
        found = harcore.read(source)
        assert (found.rate, len(found)) == (rate, recordings)
        assert found.units == (("g",) * 3 + ("deg/s",) * 3)[: len(found.units)]
        samples = np.concatenate([r.samples for r in found])
        np.testing.assert_array_equal(samples[:, :3], raw["acceleration"])
        time = np.concatenate([r.time_of(np.arange(len(r)), rate) for r in found])
        assert np.abs(time - raw["datetime"] / 1e9).max() < 0.01
    assert np.median(np.linalg.norm(samples[:, :3], axis=1)) == pytest.approx(1, abs=0.02)
