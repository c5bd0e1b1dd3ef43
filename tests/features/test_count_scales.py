"""The forms that unit_per_count takes."""

import math

import numpy as np
import pytest

from harcore.features.counts import checked_units

CHANNELS = ["acc_x", "acc_y", "acc_z", "gyro_x", "gyro_y", "gyro_z"]
UNITS = ["m/s^2"] * 3 + ["rad/s"] * 3
#: 4,096 counts to a g, and 16.384 to a degree a second.
RANGES = [9.80665 / 4096] * 3 + [math.radians(1) / 16.384] * 3


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (0.5, [0.5] * 6),
        (["1e-3"], [0.001] * 6),
        (np.arange(1, 7), [1, 2, 3, 4, 5, 6]),
        ({"acc": "0.5", "gyro": 2, "gyro_z": 3}, [0.5, 0.5, 0.5, 2, 2, 3]),
        ({"accelerometer": "8g", "gyro": "±2000 deg/s"}, RANGES),
        (["2000dps", "8g"], RANGES),
    ],
)
def test_each_form_gives_a_counts_worth_in_the_datas_units(given, expected):
    assert checked_units(given, CHANNELS, UNITS) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("given", "units", "message"),
    [
        ({"acc": "8g"}, UNITS, "nothing for gyro_x, gyro_y, gyro_z"),
        ({"acc": 1, "gyro": 1, "mag": 1}, UNITS, "mag, which suits none"),
        ({"acc": "2000dps", "gyro": 1}, UNITS, "cannot be converted"),
        ({"acc": "8g", "gyro": 1}, None, "unit of acc_x is not known"),
        ({"acc": "8 furlongs", "gyro": 1}, UNITS, "positive number or a range"),
        ([1, 2], UNITS, "each of the 6 channels"),
        ([None], UNITS, "positive number"),
        (-1, UNITS, "positive number"),
    ],
)
def test_a_scale_that_does_not_suit_the_channels_is_refused(given, units, message):
    with pytest.raises(ValueError, match=message):
        checked_units(given, CHANNELS, units)
