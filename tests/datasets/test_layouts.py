"""Each loader on small files, written here in the publisher's layout."""

import shutil
import sys

import numpy as np
import pytest

from harcore import datasets


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, newline="")
    return root


def matrix(rows, separator=" ", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in np.asarray(rows).tolist())


def as_zip(folder):
    return shutil.make_archive(folder, "zip", folder)


def as_zip_in_zip(folder):
    outer = write(folder.with_name("outer"), {"__MACOSX/._inner.zip": "resource fork"})
    shutil.move(as_zip(folder), outer / "inner.zip")
    return as_zip(outer)


@pytest.fixture(
    params=[
        str,
        as_zip,
        as_zip_in_zip,
        lambda folder: shutil.make_archive(folder, "gztar", folder),
    ],
    ids=["folder", "zip", "zip in zip", "tar.gz"],
)
def publish(request, tmp_path):
    return lambda files: request.param(write(tmp_path / "data set", files))


HAPT = {
    "activity_labels.txt": "1 WALKING\n",
    "RawData/acc_exp01_user07.txt": matrix(np.arange(18).reshape(6, 3)),
    "RawData/gyro_exp01_user07.txt": matrix(-np.arange(18).reshape(6, 3)),
    "RawData/labels.txt": "1 7 5 2 3\n1 7 7 5 6\n",
}


def test_hapt_labels_are_one_based_and_inclusive(publish):
    path = publish(HAPT)
    (recording,) = datasets.load_hapt(path)
    assert recording.subject == 7
    assert recording.samples[1].tolist() == [3, 4, 5, -3, -4, -5]
    assert recording.labels.tolist() == [None, *["standing"] * 2, None, *["stand to sit"] * 2]
    assert datasets.load_hapt(path, transitions=False).classes.tolist() == ["standing"]


def test_uci_har(publish):
    files = {"features.txt": "1 a\r\n2 b\r\n3 b\r\n"}
    for part, value in (("train", 1), ("test", 2)):
        files[f"{part}/X_{part}.txt"] = f"  {value}.0e-001 -2.5e+000  3.0e+000\r\n"
        files[f"{part}/y_{part}.txt"] = f"{value}\r\n"
        files[f"{part}/subject_{part}.txt"] = f"{10 + value}\r\n"
    table = datasets.load_uci_har(publish({f"UCI HAR Dataset/{n}": t for n, t in files.items()}))
    np.testing.assert_allclose(table.X, [[0.1, -2.5, 3], [0.2, -2.5, 3]])
    assert table.feature_names == ("a", "b#1", "b#2")
    assert table.y.tolist() == ["walking", "walking upstairs"]
    assert table[table.is_test].subjects.tolist() == [12]


def test_wisdm(publish):
    arff = (
        '@relation r\n\n@attribute "UNIQUE_ID" numeric\n@attribute "user" {"33" , "4"}\n'
        '@attribute "X0" numeric\n@attribute "XPEAK" numeric\n'
        '@attribute class{ "Walking" , "Jogging" }\n\n@data\n'
        "1,33,0.5,?,Jogging\r\n\n2,4,0.25,1550,Walking \n"
    )
    table = datasets.load_wisdm(publish({"WISDM_ar_v1.1/WISDM_ar_v1.1_transformed.arff": arff}))
    np.testing.assert_array_equal(table.X, [[0.5, np.nan], [0.25, 1550]])
    assert (table.y.tolist(), table.subjects.tolist()) == (["jogging", "walking"], [33, 4])
    assert table.feature_names == ("X0", "XPEAK")


def test_dsads(publish):
    names = ["data/a17/p2/s02.txt", "data/a01/p8/s01.txt"]
    recordings = datasets.load_dsads(publish(dict.fromkeys(names, matrix([range(45)] * 4, ","))))
    assert [(r.labels[0], r.subject, r.start) for r in recordings] == [
        ("sitting", 8, 0),
        ("rowing", 2, 5),
    ]
    assert recordings[0].samples[0, recordings.channels.index("left_arm_gyro_y")] == 22


def test_pamap2_picks_its_columns_and_splits_at_a_long_drop_out(publish):
    rows = np.tile(np.arange(54.0), (100, 1))
    rows[:, 0], rows[:, 1], rows[:, 2] = 5 + np.arange(100) / 100, 4, np.nan
    rows[:10, 1] = 0
    rows[20:22, 3:20] = rows[40:70, 37:] = np.nan
    text = matrix(rows).replace("nan", "NaN")
    recordings = datasets.load_pamap2(
        publish(
            {f"PAMAP2_Dataset/{part}/subject105.dat": text for part in ("Protocol", "Optional")}
        )
    )
    assert [(r.name[:3], len(r), r.start) for r in recordings] == [
        (part, *span) for part in ("Pro", "Opt") for span in ((40, 5), (30, 5.7))
    ]
    hand = [4, 5, 6, 10, 11, 12, 13, 14, 15]
    assert (recordings[0].samples == [column + 17 * u for u in range(3) for column in hand]).all()
    assert recordings[0].labels.tolist() == [None] * 10 + ["walking"] * 30
    assert [note.split()[0] for note in recordings.notes] == ["4", "60"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"RawData/acc_exp01_user07.txt": "1 2 3\n1 x 3\n"},
            r"user07\.txt: could not convert .*'x'",
        ),
        ({"RawData/acc_exp01_user07.txt": "1 2\n"}, "expected 3 columns, but found 2"),
        ({"RawData/acc_exp01_user07.txt": "1 2 3\n"}, "1 samples, but its gyro file 6"),
        ({"RawData/acc_exp01_user07.txt": ""}, "the file is empty"),
        ({"RawData/acc_exp02_user07.txt": "1 2 3\n"}, "no file like gyro_exp02_user07.txt"),
        ({"RawData/gyro_exp02_user07.txt": "1 2 3\n"}, "no file like acc_exp02_user07.txt"),
        ({"RawData/labels.txt": "1 7 5 2 9\n"}, "run past its 6 samples"),
        ({"RawData/labels.txt": "1 7 13 2 3\n"}, "no activity number 13"),
        ({"copy/acc_exp01_user07.txt": "1 2 3\n"}, "two copies"),
    ],
)
def test_a_bad_file_is_named(tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        datasets.load_hapt(write(tmp_path, HAPT | changes))


def test_a_wrong_missing_or_cut_off_archive_is_explained(tmp_path):
    archive = tmp_path / "hapt.zip"
    as_zip(write(tmp_path / "hapt", HAPT))
    with pytest.raises(ValueError, match=r"no file like a01/p1/s01\.txt"):
        datasets.load_dsads(archive)
    with pytest.raises(FileNotFoundError, match="archive or unpacked folder"):
        datasets.load_hapt(tmp_path / "absent")
    archive.write_bytes(archive.read_bytes()[:200])
    with pytest.raises(ValueError, match="not a whole archive"):
        datasets.load_hapt(archive)


def test_the_watch_data_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "seglearn", None)
    with pytest.raises(ModuleNotFoundError, match="pip install seglearn"):
        datasets.load_watch()


def test_wisdm_raw_survives_blank_joined_and_cut_off_lines(tmp_path):
    (tmp_path / "WISDM_ar_v1.1_raw.txt").write_bytes(
        b"33,Jogging,1000000000,-0.5,12.25,5.0E-1;\r\n"
        b"\r\n"
        b"33,Jogging,1050000000,1,2,3;33,Jogging,1100000000,4,5,6,;\r\n"
        b"33,Jogging,1150000000,7,8,;\r\n"
        b"33,Jogging,0,0,0,0.0;\r\n"
        b"33,Jogging,9000000000,1,1,1;\r\n"
        b"33,Walking,9050000000,2,2,2;\r\n"
        b"7,Walking,9100000000,3,3,3;\r\n"
        b"7,Walking,9150000000,4,4,4"
    )
    found = datasets.load_wisdm_raw(tmp_path)
    assert found[0].samples.tolist() == [[-0.5, 12.25, 0.5], [1, 2, 3], [4, 5, 6]]
    assert [len(recording) for recording in found] == [3, 1, 1, 1]
    assert found.subjects.tolist() == [33, 33, 33, 7]
    assert found.stretches.labels.tolist() == ["jogging", "jogging", "walking", "walking"]
    assert found.rate == 20
    assert found.notes == ("Left out 2 cut-off or damaged rows.", "Left out 1 all-zero rows.")
