"""Which columns become channels, labels and subjects, in the forms that loggers write."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import harcore
from tests import real_data
from tests.logs import CHANNELS, lines, motion, text

N = np.arange(300)
TIME = N / 50
SAMPLES = motion(TIME).astype(np.float32)
ACC, GYRO = SAMPLES[:, :3], SAMPLES[:, 3:]
MS = 1_700_000_000_000 + 20 * N
DATES = pd.to_datetime(MS, unit="ms")
NOISE = np.random.default_rng(0).normal(size=300).round(3)


def axes(pattern):
    return ",".join(pattern.format(axis) for axis in "XYZ")


#: Each form's text, and the first channel's name and unit.
FORMS = {
    "units in quotes, and a magnitude": (
        text(
            f'"Time (s)",{axes("Acceleration {} (m/s^2)")},"Absolute acceleration (m/s^2)"',
            TIME,
            ACC,
            NOISE,
        ),
        ("acceleration_x", "m/s^2"),
    ),
    "two clocks, and z first": (
        text("time,seconds_elapsed,z,y,x", MS * 10**6, TIME, ACC[:, ::-1]),
        ("x", None),
    ),
    "three clocks": (
        text(
            f"epoch (ms),time (01:00),elapsed (s),{axes('{}-axis (g)')}",
            MS,
            DATES.strftime("%Y-%m-%dT%H.%M.%S.%f"),
            TIME,
            ACC,
        ),
        ("x_axis", "g"),
    ),
    "counter and status": (
        "sep=,\nDeviceTag:,Wrist\nOutputRate:,50Hz\n\n"
        + text(f"PacketCounter,SampleTimeFine,{axes('FreeAcc_{}')},Status", N, 20_000 * N, ACC, 0),
        ("freeacc_x", None),
    ),
    "a clock of 10 kHz ticks": (
        "// Update Rate: 50.0Hz\n"
        + text(f"PacketCounter,SampleTimeFine,{axes('Acc_{}')}", N, 200 * N, ACC).replace(
            ",", "\t"
        ),
        ("acc_x", None),
    ),
    "a rate in the preamble": (
        "----- Made by a monitor, date format M/d/yyyy at 50 Hz -----\nStart Time 09:00:00\n-----\n"
        + text(axes("Accelerometer {}"), ACC),
        ("accelerometer_x", None),
    ),
    "a date format in the preamble": (
        "--- date format M/d/yyyy ---\n"
        + text(
            "Timestamp," + axes("Accelerometer {}"),
            [f"3/4/2024 09:00:{t:06.3f}" for t in TIME],
            ACC,
        ),
        ("accelerometer_x", None),
    ),
    "a device's prefix and a row of units": (
        '"sep=\t"\n'
        + text(
            f"Unit_5F_Timestamp_Unix_CAL,{axes('Unit_5F_Accel_LN_{}_CAL')},"
            f"Unit_5F_Battery_CAL,\nms,{'m/(s^2),' * 3}mV,",
            MS,
            ACC,
            3700 + NOISE,
            "",
        ).replace(",", "\t"),
        ("unit_5f_accel_ln_x_cal", "m/s^2"),
    ),
    "dates and no header": (text("", DATES.strftime("%Y-%m-%d %H:%M:%S.%f"), ACC), ("ch0", None)),
    "start and rate as rows": (
        "1700000000.0, 1700000000.0, 1700000000.0\n50.0, 50.0, 50.0\n" + text("", ACC),
        ("ch0", None),
    ),
    "a phone's and a sensor's clock": (
        text(
            f"Phone timestamp,sensor timestamp [ns],{axes('{} [mg]')}",
            DATES[N // 10 * 10].strftime("%Y-%m-%dT%H:%M:%S.%f"),
            6 * 10**17 + 2 * 10**7 * N,
            ACC,
        ).replace(",", ";"),
        ("x", "mg"),
    ),
    "units as suffixes, and surroundings": (
        text(
            f"millis,{axes('a{}_g')},temp_c,battery,note,other",
            20 * N,
            ACC,
            NOISE,
            NOISE,
            "ok",
            NOISE,
        ),
        ("ax", "g"),
    ),
    "axis first": (text("time_ms," + axes("{}Accel"), 20 * N, ACC), ("xaccel", None)),
    "a serial monitor's stamps": (
        "".join(
            f"{t} -> {row}\n"
            for t, row in zip(
                ["22:13:19.000", *DATES.strftime("%H:%M:%S.%f")],
                ["aX,aY,aZ", *lines(ACC)],
                strict=True,
            )
        ),
        ("ax", None),
    ),
    "values in a sentence": (
        "Sensor found\n"
        + "".join(
            f"t = {20 * n} | Accel X: {x} Y: {y} Z: {z} m/s^2\n"
            for n, (x, y, z) in enumerate(ACC.astype(str))
        ),
        ("accel_x", "m/s^2"),
    ),
    "JSON lines": (
        "".join(
            f'{{"ts": {20 * n}, "x": {x}, "y": {y}, "z": {z}}}\n'
            for n, (x, y, z) in enumerate(ACC.astype(str))
        ),
        ("x", None),
    ),
    "time in parts": (
        text(
            "hour,minute,second,ms,x,y,z",
            9,
            7 + (N + 2900) // 3000,
            (N + 2900) // 50 % 60,
            N % 50 * 20,
            ACC,
        ),
        ("x", None),
    ),
    "seconds and nanoseconds": (
        text("stamp.sec,stamp.nanosec,x,y,z", MS // 1000, MS % 1000 * 10**6, ACC),
        ("x", None),
    ),
    "a date and time between spaces": (
        text("timestamp x y z", DATES.strftime("%Y-%m-%d %H:%M:%S.%f"), ACC, separator=" "),
        ("x", None),
    ),
    "a zone's name": (
        text("time,x,y,z", DATES.strftime("%Y-%m-%d %H:%M:%S.%f+0000 [Europe/London]"), ACC),
        ("x", None),
    ),
    "a clock under an unknown name": (text("aika,x,y,z", TIME, ACC), ("x", None)),
    "unknown names": (text("time,id,p,q,r,mode", TIME, N, ACC, 2), ("p", None)),
}


@pytest.mark.parametrize("form", FORMS)
def test_only_the_sensor_becomes_channels(read, form):
    content, first = FORMS[form]
    recordings = read(content)
    assert (recordings.channels[0], recordings.units[0]) == first
    assert (recordings.rate, len(recordings)) == (50, 1)
    np.testing.assert_array_equal(recordings[0].samples, ACC)


@pytest.mark.parametrize(
    ("header", "rows", "first"),
    [
        (
            "",
            "Acceleration X: {}, Y: {}, Z: {} m/s^2\nGyro X: {}, Y: {}, Z: {} rad/s\n\n",
            "acceleration_x",
        ),
        ("", "acc,{},{},{}\ngyro,{},{},{}\n", "acc_x"),
        ("t,id,x,y,z\n", "{t},1,{},{},{}\n{t},2,{},{},{}\n", "1_x"),
        (
            "t,sensor,v0,v1,v2\n",
            "{t},Accel,{},{},{}\n{t},Gyro,{},{},{}\n{t},Light,7,,\n",
            "accel_x",
        ),
    ],
)
def test_sensors_on_lines_of_their_own_make_one_sample(read, header, rows, first):
    body = (rows.format(*row, t=t) for t, row in zip(TIME, SAMPLES.astype(str), strict=True))
    recordings = read(header + "".join(body), rate=50)
    assert recordings.channels[0] == first
    np.testing.assert_array_equal(recordings[0].samples, SAMPLES)


def test_axes_are_grouped_by_sensor_whatever_their_order(read):
    names = "hr,qw,qx,qy,qz,ankle_gyro_z,wrist_acc_y,ankle_acc_x,ankle_gyro_x,"
    names += "wrist_acc_x,ankle_acc_z,wrist_acc_z,ankle_gyro_y,ankle_acc_y"
    values = np.random.default_rng(0).normal(size=(300, 14)).round(3)
    recordings = read(text(names, values), rate=50)
    sensors = [f"{s}_{axis}" for s in ("ankle_acc", "ankle_gyro", "wrist_acc") for axis in "xyz"]
    assert recordings.channels == (*sensors, "qx", "qy", "qz", "qw", "hr")
    columns = [names.split(",").index(name) for name in recordings.channels]
    np.testing.assert_allclose(recordings[0].samples, values[:, columns], rtol=1e-6)


def test_columns_that_are_left_out_are_named_and_can_be_asked_for(read):
    content = text("t,AccX,AccY,AccZ,gyrX,gyrY,gyrZ,Temp (C),foo", TIME, SAMPLES, NOISE, NOISE)
    assert read(content).notes == ("Columns left out: temp, foo.",)
    assert read(content, channels=["gyro", "temp"]).channels == ("gyrx", "gyry", "gyrz", "temp")
    renamed = read(content, channels={"up": "accz", "turn": 5}, units={"up": "g"})
    assert (renamed.channels, renamed.units) == (("up", "turn"), ("g", None))
    np.testing.assert_array_equal(renamed[0].samples, SAMPLES[:, [2, 3]])
    assert read(content, units=["dps", "g"]).units == ("g",) * 3 + ("deg/s",) * 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": ["mag"]}, "no column of numbers 'mag'"),
        ({"channels": "x"}, "must be a list"),
        ({"label": "doing"}, "no column 'doing' for label=.*It has: t, x, y, z"),
        ({"label": "x"}, "is not text or a whole number"),
        ({"time": "clock"}, "no column 'clock' for time="),
        ({"units": "furlongs"}, "Unknown unit"),
        ({"units": "uT"}, "suits none of the channels"),
        ({"rate": -1}, "rate must be a positive number"),
        ({"rate": 10_000}, "too far from"),
        ({"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_bad_options_are_explained(read, options, message):
    with pytest.raises(ValueError, match=message):
        read(text("t,x,y,z", TIME, ACC), **options)


def test_columns_of_one_name_must_be_told_apart(read):
    content = text("t,x,y,z,x,y,z", TIME, SAMPLES)
    with pytest.raises(ValueError, match=r"Several columns are called x.*channels=.*{'acc_x': 2}"):
        read(content)
    chosen = dict(zip(CHANNELS, range(2, 8), strict=True))
    np.testing.assert_array_equal(read(content, channels=chosen)[0].samples, SAMPLES)


def test_an_axis_with_no_values_is_not_passed_over(read):
    with pytest.raises(ValueError, match="has no values for z"):
        read(text("t,x,y,z", TIME, ACC[:, :2], ""))


def test_labels_and_subjects_come_from_their_columns(read):
    labels = np.repeat([" walk", "", "walk ", "NA", "=sit", "none"], 50)
    recordings = read(text("User ID,t,x,y,z,Activity", 7 + N // 200, TIME, ACC, labels))
    assert [(r.subject, len(r)) for r in recordings] == [(7, 200), (8, 100)]
    assert recordings[0].labels.tolist() == (["walk"] * 50 + [None] * 50) * 2
    assert recordings.classes.tolist() == ["=sit", "none", "walk"]
    assert read(text("t,x,y,z,y2", TIME, ACC, N // 100 * 1.0), label="y2").classes.tolist() == [
        0,
        1,
        2,
    ]


def test_labels_follow_their_samples_through_resampling(read):
    recordings = read(text("t,x,y,z,label", TIME, ACC, N // 100), rate=25)
    assert recordings[0].labels.tolist() == np.repeat([0, 1, 2], 50).tolist()


def test_dataframes_and_parquet_read_as_text_does(write):
    frame = pd.DataFrame(SAMPLES, columns=CHANNELS).assign(label=np.repeat(["a", None, "b"], 100))
    columns = {"time": DATES.to_numpy(), **dict(zip(CHANNELS, SAMPLES.T, strict=True))}
    table = pl.DataFrame(columns | {"label": np.repeat(["a", "", "b"], 100)})
    table.write_parquet(write("log.parquet", ""))
    sources = [frame.set_index(DATES), frame.assign(t=DATES.tz_localize("UTC")), frame.assign(t=MS)]
    for source in (
        *sources,
        frame.convert_dtypes().assign(t=MS),
        table,
        table.lazy(),
        "log.parquet",
    ):
        recordings = harcore.read(source)
        assert (recordings.channels, recordings.rate, recordings[0].start) == (CHANNELS, 50, 1.7e9)
        assert recordings[0].labels.tolist() == ["a"] * 100 + [None] * 100 + ["b"] * 100
        np.testing.assert_array_equal(recordings[0].samples, SAMPLES)


def test_a_bad_frame_is_explained(write):
    frame = pd.DataFrame({"t": TIME, "x": [*ACC[1:, 0], "oops"], "y": 0.5, "z": 0.5})
    with pytest.raises(ValueError, match="row 300, column x: 'oops'"):
        harcore.read(frame)
    with pytest.raises(ValueError, match=r"log\.parquet cannot be read"):
        harcore.read(write("log.parquet", "not Parquet at all"))
    with pytest.raises(ValueError, match=r"Recordings\.from_arrays"):
        harcore.read(SAMPLES)


@pytest.mark.parametrize(
    ("name", "channels", "rate", "lengths"),
    [
        (
            "phyphox.csv",
            "linear_acceleration_x linear_acceleration_y linear_acceleration_z",
            100,
            [600],
        ),
        ("physics_toolbox.csv", "ax ay az gfx gfy gfz wx wy wz", 14.65, [201]),
        ("xsens_dot.csv", "freeacc_x freeacc_y freeacc_z quat_x quat_y quat_z quat_w", 60, [300]),
        ("arduino_punch.csv", "ax ay az gx gy gz", 119, [119] * 3),
        ("sensor_logger/Gyroscope.csv", "gyroscope_x gyroscope_y gyroscope_z", 59.36, [360]),
        (
            "sensor_logger",
            "accelerometer_x accelerometer_y accelerometer_z gyroscope_x gyroscope_y gyroscope_z",
            100,
            [600],
        ),
    ],
)
def test_real_exports(name, channels, rate, lengths):
    recordings = harcore.read(real_data.find(f"logs/{name}"), 119 if "arduino" in name else None)
    assert (recordings.channels, recordings.rate) == (tuple(channels.split()), rate)
    assert list(map(len, recordings)) == lengths


def test_real_folders_read_as_their_own_loader_reads_them():
    archive = real_data.find("dsads_folders.zip")
    recordings = harcore.read(f"{archive}/a{{label}}/p{{subject}}/*.txt", rate=25)
    for own, expected in zip(recordings, harcore.datasets.load_dsads(archive), strict=True):
        assert own.subject == expected.subject
        np.testing.assert_array_equal(own.samples, expected.samples)
