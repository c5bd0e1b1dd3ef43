"""Training turns the vector sensors, so that a strap that has slipped costs little."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import harcore
from tests.made_up import tones


def renamed(data, change=lambda samples: samples, **names):
    signals = [change(recording.samples) for recording in data]
    return harcore.Recordings.from_arrays(
        signals, data.stretches.labels, data.subjects, rate=data.rate, **names
    )


def test_turned_copies_help_when_the_watch_is_turned(watch):
    turns = iter(Rotation.from_rotvec(0.6 * Rotation.random(99, 0).apply([0, 0, 1])).as_matrix())
    worn = renamed(
        watch[watch.subjects <= 3],
        lambda samples: (samples.reshape(-1, 3) @ next(turns)).reshape(-1, 6),
        channels=watch.channels,
        units=watch.units,
    )
    plain, augmented = (
        harcore.score(harcore.train(watch[watch.subjects > 3], reject=0, augment=on), worn).accuracy
        for on in (False, True)
    )
    assert augmented > plain + 0.02


@pytest.mark.parametrize(
    ("channels", "offset", "is_turned"),
    [
        (["acc_x", "acc_y", "acc_z"], 0, True),
        (["gyro_x", "gyro_y", "gyro_z"], 0, True),
        (["acc_x", "acc_y", "acc_z"], 512, False),
        (["gyro_x", "gyro_y", "gyro_z"], 512, False),
        (["acc_x", "acc_y", "pressure"], 0, False),
        (["emg1", "emg2", "emg3"], 0, False),
        (None, 0, False),
    ],
)
def test_only_a_known_vector_sensor_with_no_offset_is_turned(channels, offset, is_turned):
    data = renamed(tones(), lambda samples: samples + offset, channels=channels)
    plain, augmented = (harcore.train(data, augment=on).stored()[0] for on in (False, True))
    assert np.array_equal(plain, augmented) != is_turned
