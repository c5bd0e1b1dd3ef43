"""A model is fed what it was trained on, by `predict` and by `predict_recordings` alike."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import harcore
from harcore.cli.predictions.predictor import LogPredictor
from harcore.io.options import ReadOptions
from tests.cli.day import PATTERN
from tests.logs import ACTIVITIES, motion, text

TIME = np.arange(400) / 50
ACC = motion(TIME)[:, :3]
GRAVITY = np.zeros_like(ACC) + np.array([0, 0, 1])
LINEAR = (ACC - GRAVITY).round(4)
XYZ = ("acc_x", "acc_y", "acc_z")


@pytest.fixture
def tmp_path(tmp_path):
    """A folder's name may name a sensor, as a test's does."""
    (tmp_path / "export").mkdir()
    return tmp_path / "export"


def trained(channels=XYZ, units="g", offset=0, released=False):
    signals = [motion(TIME, activity)[:, : len(channels)] + offset for activity in ACTIVITIES]
    data = harcore.Recordings.from_arrays(
        signals, list(ACTIVITIES), rate=50, channels=channels, units=units
    )
    model = harcore.train(data, 100)
    if released:
        model.layout = replace(model.layout, as_logged=True)
        assert b'"signs"' not in model.to_bytes()
    return harcore.Model.from_bytes(model.to_bytes())


def fed(model, source, **options):
    return np.concatenate(
        [part.samples for part in LogPredictor(model, source, ReadOptions(**options))]
    )


def assert_fed(model, source, expected, **options):
    converted = harcore.read(source, **options).converted_to(model.layout)
    for samples in (fed(model, source, **options), converted[0].samples):
        np.testing.assert_allclose(samples, expected, atol=1e-5)


def logged(folder, **files):
    for name, (header, *columns) in files.items():
        (folder / f"{name}.csv").write_text(text("time," + header, TIME, *columns))
    return folder


def axes(*patterns):
    return ",".join(pattern.format(axis) for pattern in patterns for axis in "XYZ")


G = 9.80665
EXPORTS = {
    "gravity apart": {"log": (axes("gravity{}", "acceleration{}"), GRAVITY, LINEAR)},
    "user acceleration": {"log": (axes("userAcc{} (m/s2)", "grav{} (g)"), G * LINEAR, GRAVITY)},
    "total in a file": {"Accelerometer": ("x,y,z", LINEAR), "TotalAcceleration": ("x,y,z", ACC)},
    "gravity in a file": {"Accelerometer": ("x,y,z", LINEAR), "Gravity": ("x,y,z", GRAVITY)},
    "gravity is in it already": {"log": (axes("gravity{}", "acc{}"), GRAVITY, ACC)},
    "a g-force": {"log": (axes("gF{}", "a{}"), ACC, G * LINEAR)},
    "total in another unit": {"log": (axes("acc{} (mg)", "total_acc{} (g)"), 1000 * LINEAR, ACC)},
    "a g-force and a jolt": {"log": (axes("gF{}", "a{}"), ACC, G * LINEAR + np.array([0.8, 0, 0]))},
    "linear acceleration too": {
        "log": (axes("acc{}", "lin_acc{}", "raw_acc{}"), ACC, LINEAR, 1.1 * ACC)
    },
    "a unit on one axis": {"log": ("x,y,z (m/s^2)", G * ACC)},
}


@pytest.mark.parametrize("export", EXPORTS)
def test_a_model_trained_with_gravity_gets_it(tmp_path, export):
    assert_fed(trained(), logged(tmp_path, **EXPORTS[export]), ACC)


def test_a_stated_unit_is_that_of_the_sum(tmp_path):
    logged(tmp_path, log=(axes("gravity{}", "acceleration{}"), G * GRAVITY, G * LINEAR))
    assert_fed(trained(), tmp_path, ACC, units="m/s^2")


def test_a_model_trained_without_gravity_gets_none(tmp_path):
    assert_fed(trained(offset=[0, 0, -1]), logged(tmp_path, **EXPORTS["gravity apart"]), LINEAR)


@pytest.mark.parametrize(("released", "sign"), [(False, -1), (True, 1)])
def test_a_released_model_gets_the_signs_that_were_logged(tmp_path, released, sign):
    (tmp_path / "Metadata.csv").write_text("platform,version\nios,2\n")
    assert_fed(
        trained(released=released), logged(tmp_path, Accelerometer=("x,y,z", ACC)), sign * ACC
    )


def test_a_released_model_keeps_the_units_that_were_misread(tmp_path):
    angles = trained(("roll", "pitch", "yaw"), "rad/s", released=True)
    assert_fed(angles, logged(tmp_path, log=("roll,pitch,yaw (radians)", ACC)), ACC)
    partly = trained(units=[None, None, "g"], offset=[0, 0, -1], released=True)
    assert_fed(partly, logged(tmp_path, log=(axes("{} (mg)"), 1000 * LINEAR)), LINEAR)


def test_a_released_model_gets_columns_that_are_no_longer_channels(tmp_path):
    samples = motion(TIME)[:, :5]
    logged(tmp_path, sensors=(",".join(XYZ), ACC), heat=("cpu (degC),case (degC)", samples[:, 3:]))
    model = trained((*XYZ, "cpu", "case"), None, released=True)
    np.testing.assert_allclose(fed(model, tmp_path), samples, atol=1e-6)
    assert_fed(model, tmp_path, samples, channels=model.channels)
    rows = text("", 1.7e9 + TIME, samples[:, :4], 0, samples[:, 4])
    (log := tmp_path / "log.txt").write_text("Device Type,GENEActiv\n" + rows)
    model = trained([f"ch{n}" for n in range(5)], None, released=True)
    np.testing.assert_allclose(fed(model, log), samples, atol=1e-6)
    assert_fed(model, log, samples, channels=model.channels)


def test_a_released_model_gets_a_row_for_each_event(tmp_path):
    held = np.hstack(
        [ACC[np.arange(400) // 2 * 2], motion(TIME)[(np.arange(400) - 1) // 2 * 2, 3:]]
    )
    logged(tmp_path, log=(axes("acc_{}", "gyro_{}"), held))
    assert harcore.read(tmp_path).rate == 25
    np.testing.assert_allclose(fed(trained(released=True), tmp_path), held[:, :3], atol=1e-6)


def test_inspect_prints_a_schema_that_every_command_takes(run, model):
    Path("s.toml").write_text(run("inspect", PATTERN, "--schema").replace('"gyro"', '"mag"'))
    facts = json.loads(run("inspect", PATTERN, "--schema", "s.toml", "--json"))
    run("train", PATTERN, "--schema", "s.toml", "-o", "model")
    assert facts["channels"][3] == harcore.load("model").channels[3] == "mag_x"
    assert run("predict", "model", "logs", "--schema", "s.toml")
    assert "input" in run(
        "train", PATTERN, "--schema", "s.toml", "-o", "s.toml", "--overwrite", status=2
    )
