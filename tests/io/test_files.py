"""Folders, patterns, archives, and sensors that must be joined."""

import zipfile

import numpy as np
import pytest

import harcore
from tests.logs import CHANNELS, lines, motion, plain_log, text

FAST, SLOW = np.arange(600) / 100, (0.1 + np.arange(330) / 60).round(6)


def sensor_log(time, columns, header="time,x,y,z"):
    return text(header, time, motion(time)[:, columns])


def assert_joined(recordings, start=0.1, count=549):
    assert (recordings.rate, recordings[0].start, len(recordings[0])) == (100, start, count)
    expected = motion(start + np.arange(count) / 100)
    np.testing.assert_allclose(recordings[0].samples, expected, atol=0.005)


@pytest.mark.parametrize(
    ("name", "pattern", "label", "subject"),
    [
        ("logs/ann/walk_1.csv", "logs/{subject}/{label}_*.csv", "walk", "ann"),
        ("logs/12/stairs_up_2024_01.csv", "logs/{subject}/{label}_*.csv", "stairs_up", 12),
        ("logs/07/walk_trial_2.CSV", "logs/{subject}/{label}_*.csv", "walk", "07"),
        ("p3_stairs_up_1.csv", "{subject}_{label}_*.csv", "stairs_up", "p3"),
        ("stairs_up_ann.csv", "{label}_{subject}.csv", "stairs_up", "ann"),
        ("walk_ann_1.csv", "{label}_*_*.csv", "walk", None),
        ("walk12.csv", "{label}*.csv", "walk", None),
        ("a [1]/x/y/3/take.txt", "a [1]/**/{label}/*.txt", 3, None),
        ("logs/walk/2024/export.csv", "./logs/{label}", "walk", None),
    ],
)
def test_the_path_gives_the_label_and_the_subject(write, name, pattern, label, subject):
    write(name, plain_log())
    recordings = harcore.read(pattern)
    assert (recordings.classes.tolist(), recordings[0].subject) == ([label], subject)


def test_a_folder_is_read_in_natural_order_and_says_what_it_passed_over(write):
    for number in (10, 2, 1):
        write(f"logs/take{number}.csv", plain_log(count=100 + number))
    write("logs/Annotation.csv", "")
    write("logs/Location.csv", text("time,latitude,longitude,speed", FAST, motion(FAST)[:, :3]))
    write("logs/photo.jpg", "")
    write("logs/subjects.csv", text("subject,age", range(9), range(30, 39)))
    write("logs/._take1.csv", b"\0\5")
    recordings = harcore.read("logs")
    assert list(map(len, recordings)) == [101, 102, 110]
    assert recordings.notes == (
        "Files passed over: logs/photo.jpg, logs/Location.csv, logs/subjects.csv.",
        "Files with no samples: logs/Annotation.csv.",
    )


def test_an_archive_is_read_as_a_folder(write):
    with zipfile.ZipFile(write("walk_1.zip", ""), "w") as archive:
        archive.writestr("ann/Accelerometer.csv", sensor_log(FAST, [0, 1, 2]))
        archive.writestr("ann/Gyroscope.csv", sensor_log(SLOW, [3, 4, 5]))
    assert_joined(harcore.read("walk_1.zip"))
    assert harcore.read("{label}_*.zip").classes.tolist() == ["walk"]
    assert harcore.read("walk_1.zip/{subject}/*.csv")[0].subject == "ann"


@pytest.mark.parametrize(
    "names",
    [
        ("s/Accelerometer.csv", "s/Gyroscope.csv"),
        ("s/acc/1.csv", "s/gyro/1.csv"),
        ("s/Band_12.30_Accelerometer_100.000Hz.csv", "s/Band_12.31_Gyroscope_60.000Hz.csv"),
    ],
)
def test_sensors_in_separate_files_are_joined_on_time(write, names):
    write(names[0], sensor_log(FAST, [0, 1, 2]))
    write(names[1], sensor_log(SLOW, [3, 4, 5]))
    recordings = harcore.read("s")
    assert_joined(recordings)
    assert recordings.tally == {"unmatched_samples": 51}


def test_each_take_is_joined_with_its_own_partner(write):
    for take, count in enumerate((200, 300)):
        write(f"acc_{take}.txt", text("", motion(FAST[:count])[:, :3], separator=" "))
        write(f"gyro_{take}.txt", text("", motion(FAST[:count])[:, 3:], separator=" "))
    recordings = harcore.read("*.txt", rate=100)
    assert (recordings.channels, list(map(len, recordings))) == (CHANNELS, [200, 300])


def test_devices_are_told_apart_by_a_field_in_the_path(write):
    write("walk/left_D4.csv", plain_log("walk"))
    write("walk/right_A1.csv", plain_log("sit"))
    recordings = harcore.read("{label}/{sensor}_*.csv")
    assert recordings.channels == tuple(f"{s}_{c}" for s in ("left", "right") for c in CHANNELS)
    expected = np.hstack([motion(np.arange(400) / 50, doing) for doing in ("walk", "sit")])
    np.testing.assert_array_equal(recordings[0].samples, expected.astype(np.float32))


def in_time_order(header, fast, slow):
    order = np.argsort(np.concatenate([FAST, SLOW]), kind="stable")
    return "\n".join([header, *np.array(fast + slow)[order]])


def test_sensors_that_take_turns_in_one_file_are_joined(read):
    fast, slow = motion(FAST)[:, :3], motion(SLOW)[:, 3:]
    header = "time," + ",".join(CHANNELS)
    assert_joined(read(in_time_order(header, lines(FAST, fast, ",,"), lines(SLOW, ",,", slow))))
    named = read(
        in_time_order("t,Sensor,x,y,z", lines(FAST, "ACC", fast), lines(SLOW, "GYRO", slow))
    )
    assert_joined(named)
    assert named.channels == CHANNELS


def test_a_gap_in_either_sensor_splits_both(write):
    write("acc.csv", sensor_log(FAST, [0, 1, 2]))
    write("gyro.csv", sensor_log(SLOW[(SLOW <= 2) | (SLOW >= 3)], [3, 4, 5]))
    recordings = harcore.read(".")
    assert [(r.start, len(r)) for r in recordings] == [(0.1, 191), (3, 259)]
    assert recordings.tally == {"unmatched_samples": 150, "gaps": 1}


def test_files_are_brought_to_one_order_unit_and_rate(write):
    write("1.csv", sensor_log(FAST, [0, 1, 2], "t,acc_x (g),acc_y (g),acc_z (g)"))
    write("2.csv", sensor_log(FAST, [0, 1, 2], "t,acc_x (g),acc_y (g),acc_z (g)"))
    time = np.arange(1200) / 200
    write("3.csv", text("t,AZ [m/s2],AY [m/s2],AX [m/s2]", time, motion(time)[:, 2::-1] * 9.80665))
    first, _, other = harcore.read("?.csv")
    np.testing.assert_allclose(other.samples[10:-10], first.samples[10:-10], atol=0.002)


def test_a_folder_has_the_unit_of_most_files_and_names_the_others(write):
    samples = motion(FAST)[:, :3]
    for number, (unit, size) in enumerate([(" (mg)", 1000), (" (g)", 1), (" (g)", 1), ("", 1)]):
        write(f"{number}.csv", text(f"t,x,y,z{unit}", FAST, samples * size))
    recordings = harcore.read(".")
    assert recordings.units == ("g",) * 3
    np.testing.assert_allclose([r.samples for r in recordings], [samples] * 4, atol=1e-6)
    assert recordings.notes == (
        "Converted from mg to the other logs' g: 0.csv.",
        "With no unit stated, taken to be in the other logs' g: 3.csv.",
    )


@pytest.mark.parametrize(
    ("files", "source", "message"),
    [
        ({}, "absent.csv", "absent.csv does not exist"),
        ({}, "{label}/*.csv", "No file matches"),
        ({"a.jpg": ""}, ".", "holds no log"),
        ({"a.csv": ""}, "*.csv", "a.csv is empty"),
        ({"a.zip": "text"}, "a.zip", "is not a whole archive"),
        ({"a.csv": plain_log()}, "{activity}.csv", "but not {activity}"),
        (
            {"a.csv": plain_log(), "b.csv": sensor_log(FAST, [0, 1, 2])},
            ".",
            "b.csv: The data lacks the channels gyro_x",
        ),
        (
            {"acc.csv": sensor_log(FAST, [0, 1, 2]), "gyro.csv": sensor_log(FAST + 60, [3, 4, 5])},
            ".",
            "never overlap",
        ),
        (
            {
                "a.csv": sensor_log(FAST, [0, 1, 2]),
                "b.csv": text("t,x,y,z", FAST, motion(FAST)[:, :3] * 9.8),
            },
            ".",
            "in g in a.csv, but in m/s.2 in b.csv",
        ),
    ],
)
def test_files_that_do_not_fit_are_explained(write, files, source, message):
    for name, content in files.items():
        write(name, content)
    with pytest.raises(ValueError, match=message):
        harcore.read(source)
