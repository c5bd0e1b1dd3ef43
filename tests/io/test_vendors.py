"""The kinds of fault that real exports have: units, gravity, roles, clocks and folders."""

import json

import numpy as np
import pytest

import harcore
from tests import real_data
from tests.logs import CHANNELS, lines, motion, plain_log, text

N = np.arange(300)
TIME = N / 50
SAMPLES = motion(TIME).astype(np.float32)
ACC, GYRO = SAMPLES[:, :3], SAMPLES[:, 3:]
NOISE = np.random.default_rng(0).normal(30, 1, size=300).round(3)
DATES = np.datetime_as_string(np.datetime64("2024-05-17T10:20:30") + 20 * N.astype("m8[ms]"))
DATES = np.char.replace(DATES, "T", " ")


def axes(pattern):
    return ",".join(pattern.format(axis) for axis in "xyz")


@pytest.mark.parametrize(
    ("header", "unit"),
    [
        ("x,y,z(m/s^2)", "m/s^2"),
        ("acc_x [g],acc_y,acc_z", "g"),
        ("roll,pitch,yaw (radians)", "rad"),
        (axes("gyro_{} (radians)"), "rad/s"),
        (axes("Gyro-{} (d/s)"), "deg/s"),
        (axes("accel_ms2_{}"), "m/s^2"),
        (axes("gyro_rad_s_{}"), "rad/s"),
        (axes("mag_{} (G)"), "gauss"),
        (axes("gF{}"), "g"),
        (axes("T_{}mag"), None),
        (axes("acc {} in mg"), "mg"),
    ],
)
def test_a_sensor_has_one_unit_however_it_is_written(read, header, unit):
    assert read(text("t," + header, TIME, ACC)).units == (unit,) * 3


def test_a_unit_within_a_name_is_no_part_of_its_meaning(read):
    content = text(f"t,{axes('gyro_degs_{}')},{axes('accel_ms2_{}')}", TIME, GYRO, ACC)
    np.testing.assert_array_equal(read(content)[0].samples, SAMPLES)
    np.testing.assert_array_equal(read(content, channels=CHANNELS)[0].samples, SAMPLES)


@pytest.mark.parametrize(
    "heading",
    [
        "deviceOrientation(Z)",
        "UIDeviceOrientation",
        "Gyroscope And Accelerometer (degC)",
        "acc (°C)",
        "acc_light",
    ],
)
def test_surroundings_and_codes_are_channels_only_if_asked_for(read, heading):
    content = text("t,x,y,z," + heading, TIME, ACC, N % 4)
    assert read(content).channels == ("x", "y", "z")
    np.testing.assert_allclose(read(content, channels=[heading])[0].samples[:, 0], N % 4)


def test_a_vendors_preamble_names_columns_that_have_no_header(read):
    content = "Device Type,GENEActiv   \n\n" + text("", DATES, ACC, NOISE, 0, NOISE)
    recordings = read(content)
    assert (recordings.channels, recordings.units) == (CHANNELS[:3], ("g",) * 3)
    assert read(content, channels=["acc", "temperature"])[0].samples.shape == (300, 4)


def test_a_time_may_start_below_zero(read):
    (recording,) = read(text("", (TIME - 2).round(2), ACC, separator=" "))
    assert recording.start == -2
    np.testing.assert_array_equal(recording.samples, ACC)


@pytest.mark.parametrize(
    ("header", "yes", "no"),
    [("label_act_walk,label_act_sit", "x", ""), ("Label:walk,Label:sit", 1, 0), ("walk,sit", 1, 0)],
)
def test_each_label_may_have_a_column(read, header, yes, no):
    marks = np.where(np.column_stack([N < 100, N >= 100]), yes, no)
    recordings = read(text("t,x,y,z," + header, TIME, ACC, marks))
    assert recordings[0].labels.tolist() == ["walk"] * 100 + ["sit"] * 200


def test_a_labels_column_may_be_marked_with_its_name(read):
    marks = np.where(np.column_stack([N < 100, N >= 100]), ["Walk", "Sit"], "")
    recordings = read(text("t,x,y,z,label_walk,label_sit", TIME, ACC, marks))
    assert recordings[0].labels.tolist() == ["walk"] * 100 + ["sit"] * 200


def test_a_light_meters_file_is_no_sensor_though_its_column_is_x(write):
    write("Accelerometer.csv", text("t,x,y,z", TIME, ACC))
    write("Light.csv", text("t,x", TIME, NOISE))
    recordings = harcore.read(".")
    assert (len(recordings.channels), recordings.notes) == (3, ("Files passed over: Light.csv.",))


def test_marks_are_labels_only_if_they_are_plainly_so(read):
    marks = np.column_stack([N < 150, N >= 100]).astype(int)
    assert not len(read(text("t,x,y,z,led,buzzer", TIME, ACC, marks)).classes)
    recordings = read(text("t,x,y,z,label_a,label_b", TIME, ACC, marks))
    assert recordings.tally == {"rows_with_several_labels": 50}
    assert recordings[0].labels.tolist() == ["a"] * 100 + [None] * 50 + ["b"] * 150
    assert len(read(text("t,x,y,z,done", TIME, ACC, np.where(N < 100, "x", "")))[0]) == 300


@pytest.mark.parametrize("strays", [[120], [280], [20, 21, 22]])
@pytest.mark.parametrize("block", [200, 1 << 16])
def test_a_few_rows_far_out_of_place_do_not_split_a_recording(read, monkeypatch, strays, block):
    monkeypatch.setattr("harcore.io.formats.text._FIRST_BYTES", block)
    monkeypatch.setattr("harcore.io.formats.text.BLOCK_BYTES", block)
    order = np.insert(N, [150] * len(strays), strays)
    recordings = read(text("t,x,y,z", TIME[order], ACC[order]))
    np.testing.assert_array_equal(recordings[0].samples, ACC)
    assert recordings.tally == {"rows_out_of_order": len(strays)}


@pytest.mark.parametrize("lag", [0.001, 0.01])
def test_a_row_for_each_sensors_event_is_read_at_the_sensors_rate(read, lag):
    acc, gyro = ACC.repeat(2, axis=0), np.vstack([GYRO[:1] * 0, GYRO.repeat(2, axis=0)[:-1]])
    time = (TIME.repeat(2) + np.tile([0, lag], 300)).round(3)
    recordings = read(text("t," + ",".join(CHANNELS), time, acc, gyro))
    assert recordings.rate == 50
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)


@pytest.mark.parametrize(
    ("label", "encoding"), [("走路", "gbk"), ("шли", "cp1251"), ("歩く", "cp932"), ("跑步", "big5")]
)
def test_labels_in_another_code_page_are_refused_until_it_is_named(read, label, encoding):
    content = text("t,x,y,z,label", TIME, ACC, label).encode(encoding)
    with pytest.raises(ValueError, match="encoding="):
        read(content)
    assert read(content, encoding=encoding).classes.tolist() == [label]


def test_western_labels_still_read(read):
    labels = ["Füße", "été", "kävelyä", "natação", "l’arrêt", "90°"]  # noqa: RUF001
    content = text("t,x,y,z,label", TIME, ACC, np.repeat(labels, 50)).encode("cp1252")
    assert read(content).classes.tolist() == sorted(labels)


@pytest.mark.parametrize("time", [20 * N, DATES], ids=["number", "date"])
@pytest.mark.parametrize("header", ["time,x,y,z", "time," + ",".join(CHANNELS)])
def test_a_header_may_run_into_the_first_row(read, header, time):
    samples = SAMPLES[:, : header.count(",")]
    recordings = read(header + text("", time, samples))
    assert recordings.channels == tuple(header.split(",")[1:])
    np.testing.assert_array_equal(recordings[0].samples, samples[1:])
    assert recordings.notes == ("A header ran into the first row, which was left out.",)


@pytest.mark.parametrize("header", ["Record Time: ChipTime: ax: ay: az:", "first second ax ay az"])
def test_decimal_commas_between_spaces_may_follow_dates(read, header):
    numbers = np.char.replace(ACC.astype(str), ".", ",")
    recordings = read(text(header, DATES, DATES, numbers, separator="   "))
    assert (recordings.channels, recordings.rate) == (("ax", "ay", "az"), 50)
    np.testing.assert_array_equal(recordings[0].samples, ACC)


def test_a_whole_signal_on_one_line_is_not_one_sample(read):
    with pytest.raises(ValueError, match="all on one line"):
        read(",".join(ACC[:, 0].astype(str)), rate=50)


@pytest.mark.parametrize(
    ("others", "first"),
    [
        (["HighGAccelerometer"], ["high_g_accelerometer_x"]),
        (["Shock", "Magnetometer"], ["magnetometer_x", "shock_x"]),
    ],
)
def test_files_with_bare_axes_are_told_apart_by_their_names(write, others, first):
    write("Inertial.csv", plain_log(count=300))
    for name in others:
        write(f"{name}.csv", text("t," + axes("{} Axis"), TIME, ACC))
    recordings = harcore.read(".")
    assert (len(recordings), recordings.channels[::3]) == (1, ("acc_x", "gyro_x", *first))


def test_a_take_with_fewer_channels_is_not_another_sensor(write):
    write("a.csv", text("t,x,y,z", TIME, ACC))
    write("b.csv", plain_log())
    assert [r.samples.shape for r in harcore.read(".")] == [(300, 3), (400, 3)]


@pytest.mark.parametrize(
    ("names", "orphans"),
    [
        ("acc_1 gyro_1 acc_2 acc_3 gyro_3", "acc_2"),
        ("acc_1 acc_2 gyro_2 acc_3 gyro_3", "acc_1"),
        ("acc_1 gyro_1 acc_2 gyro_2 acc_3 gyro_4", "acc_3 gyro_4"),
        ("1/acc 1/gyro 2/gyro 3/acc 3/gyro", "2/gyro"),
    ],
)
def test_a_file_with_no_partner_is_left_out_with_a_note(write, names, orphans):
    for name in names.split():
        write(f"{name}.csv", text("t,x,y,z", TIME, ACC if "acc" in name else GYRO))
    recordings = harcore.read(".")
    np.testing.assert_array_equal([r.samples for r in recordings], [SAMPLES] * 2)
    listed = ", ".join(f"{name}.csv" for name in orphans.split())
    assert recordings.notes == (f"Files left out, with no partner: {listed}.",)


def test_a_phone_with_fewer_sensors_is_no_orphan(write):
    for name in ("a/acc", "a/gyro", "b/acc", "b/gyro", "b/mag", "c/acc", "c/gyro", "c/mag"):
        write(f"{name}.csv", text("t,x,y,z", TIME, ACC))
    assert [r.samples.shape for r in harcore.read(".")] == [(300, 6)] * 3


def test_files_whose_names_differ_are_paired_by_their_dates(write):
    for name, start in (
        ("acc_a", 0),
        ("acc_b", 100),
        ("gyro_c", 200),
        ("acc_d", 200),
        ("gyro_e", 0),
    ):
        write(f"{name}.csv", text("t,x,y,z", 1.7e9 + start + TIME, ACC))
    assert [r.name for r in harcore.read(".")] == [
        "acc_a.csv + gyro_e.csv",
        "acc_d.csv + gyro_c.csv",
    ]


@pytest.mark.parametrize(
    ("row", "sign"), [("ios,false", -1), ("iOS,", -1), ("ios,true", 1), ("android,false", 1)]
)
def test_sensor_logger_on_ios_is_read_with_androids_signs(write, row, sign):
    write("Metadata.csv", f'device name,platform,standardisation\n"iPhone14,5",{row}\n')
    for name in ("Accelerometer", "Gravity", "Gyroscope"):
        write(f"{name}.csv", text("time,x,y,z", TIME, ACC))
    recordings = harcore.read(".", channels=["acc", "gravity", "gyro"])
    np.testing.assert_array_equal(recordings[0].samples, np.hstack([sign * ACC, sign * ACC, ACC]))
    assert any("Android" in note for note in recordings.notes) == (sign < 0)
    np.testing.assert_array_equal(harcore.read("Gravity.csv")[0].samples, sign * ACC)


def test_small_files_that_share_a_header_read_as_each_does_alone(write, monkeypatch):
    rows = lines(20 * N, ACC, "walk")
    header, gap = "t,x,y,z,label\n", np.delete(N, range(100, 150))
    bodies = [
        *["\n".join(rows)] * 3,
        text("", 20 * gap, ACC[gap], "vélo"),
        text("", 20 * N + N % 3 * 4, ACC, "walk"),
        text("", TIME, ACC, "in seconds"),
        text("", 1_700_000_000_000 + 20 * N, ACC, "dated"),
        text("", 10 * N, ACC, "faster"),
        text("", 20 * N, ACC[:, :2], np.where(N % 2, "", ACC[:, 2].astype(str)), "sparse"),
        "\n".join([*rows[:9], "", *rows[9:], "6000,0.1"]),
    ]
    names = [write(f"{n:02}.csv", header + body) for n, body in enumerate(bodies)]
    names.append(write("10.csv", (header + bodies[3]).encode("cp1252")))
    alone = [r for name in names for r in harcore.read(name, 50)]
    for most in (0, 1 << 26):
        monkeypatch.setattr("harcore.io.alike._MOST_HELD", most)
        for own, expected in zip(harcore.read(".", 50), alone, strict=True):
            assert (own.start, own.labels.tolist()) == (expected.start, expected.labels.tolist())
            np.testing.assert_array_equal(own.samples, expected.samples)
    write("11.csv", header + bodies[0].replace("\n40,", "\n40x,"))
    with pytest.raises(ValueError, match=r"11\.csv, line 4, column t"):
        harcore.read(".")


def test_a_layout_is_inferred_once(write, monkeypatch):
    from harcore.io import sources

    calls, infer = [], sources.with_roles
    monkeypatch.setattr(sources, "with_roles", lambda *given: calls.append(1) or infer(*given))
    for take in range(5):
        write(f"acc_{take}.csv", text("t,x,y,z", take + TIME, ACC))
        write(f"gyro_{take}.csv", text("t,x,y,z", take + TIME, GYRO))
    assert (harcore.read(".").channels, len(calls)) == (CHANNELS, 2)


def test_made_up_exports_read_as_their_list_says():
    folder = real_data.find("logs/cases")
    for name, right in json.loads((folder / "expected.json").read_text()).items():
        if "refusal" in right or "or_refusal" in right:
            with pytest.raises(ValueError, match=r"JSON in a layout|encoding="):
                harcore.read(folder / name)
            continue
        recordings = harcore.read(folder / name)
        assert (list(recordings.units), recordings.rate) == (right["units"], right["rate"]), name
        assert len(recordings[0]) / recordings.rate == pytest.approx(right["seconds"], abs=0.01)
        assert set(recordings.classes) == set(right.get("labels", recordings.classes))
