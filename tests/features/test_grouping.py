"""Channels are grouped by the sensor that they belong to."""

import numpy as np
import pytest

import harcore
from harcore.data.channels import Layout
from harcore.features.grouping import devices, sensor_groups


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ("ch0 ch1 ch2 ch3 ch4", [(0, 1, 2), (3,), (4,)]),
        ("hr acc_x acc_y acc_z", [(1, 2, 3), (0,)]),
        (
            "hip_x arm_x leg_x hip_y arm_y leg_y hip_z arm_z leg_z",
            [(0, 3, 6), (1, 4, 7), (2, 5, 8)],
        ),
        ("hip_x arm_x leg_x", [(0,), (1,), (2,)]),
        (
            "a_acc_x a_acc_y a_acc_z a_gyro_x a_gyro_y b_gyro_x b_gyro_y",
            [(0, 1, 2), (3, 4), (5, 6)],
        ),
        ("aX aY aZ gX gY gZ", [(0, 1, 2), (3, 4, 5)]),
        ("flux index light", [(0, 1, 2)]),
        ("x1 x2 x3", [(0, 1, 2)]),
        ("qw qx qy qz x y z", [(0, 1, 2, 3), (4, 5, 6)]),
    ],
)
def test_axes_are_grouped_by_name_and_the_rest_in_threes(names, groups):
    assert list(sensor_groups(names.split())) == groups


@pytest.mark.parametrize("name", ["standard", "basic", "wisdm"])
def test_the_order_of_the_columns_does_not_change_the_features(name, watch):
    windows, order = np.asarray(watch[:3].windows().X), [0, 3, 1, 4, 2, 5]
    usual = harcore.Features(name, channels=watch.channels)
    mixed = harcore.Features(name, channels=[watch.channels[i] for i in order])
    assert mixed.get_feature_names_out().tolist() == usual.get_feature_names_out().tolist()
    np.testing.assert_allclose(
        mixed.transform(windows[:, :, order]), usual.transform(windows), atol=2e-5
    )


@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_a_model_of_interleaved_and_two_axis_sensors_streams(precision, watch):
    recordings = watch[:30].select(channels=["gyro_x", "acc_x", "gyro_y", "acc_y", "acc_z"])
    model = harcore.train(recordings, precision=precision)
    assert [n for n in model.feature_names if n.startswith("mean(|")] == [
        "mean(|acc_x,acc_y,acc_z|)"
    ]
    assert np.mean(model.push(recordings[0].samples) == recordings[0].labels[0]) > 0.9


def test_names_that_transform_never_sees_do_not_regroup_its_columns():
    names = harcore.Features("basic").get_feature_names_out(
        ["a_x", "b_x", "a_y", "b_y", "a_z", "b_z"]
    )
    assert names[3] == "mean(a_x+b_x+a_y)"


@pytest.mark.parametrize(
    ("names", "units", "expected"),
    [
        (
            "acc_z acc_y acc_x gyro_x gyro_y gyro_z",
            None,
            [[("acc", (2, 1, 0)), ("gyro", (3, 4, 5))]],
        ),
        ("ch0 ch1 ch2", None, []),
        ("ch0 ch1 ch2 ch3 ch4 ch5", "g", [[("acc", (0, 1, 2))], [("acc", (3, 4, 5))]]),
        ("acc_x acc_y acc_z gyro_x gyro_y", None, []),
        ("hip_acc_x hip_acc_y hip_acc_z arm_acc_x arm_acc_y", None, [[("acc", (0, 1, 2))]]),
    ],
)
def test_a_device_turns_only_as_a_whole(names, units, expected):
    layout = Layout.checked(len(names.split()), names.split(), units, 50)
    assert [[(s.kind, s.axes) for s in device] for device in devices(layout)] == expected
