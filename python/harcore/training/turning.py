"""Turned copies of the training windows, so that a strap that has slipped costs little, and the
stage for one that is worn another way round."""

import numpy as np
from numpy.typing import NDArray

from harcore.data.arrays import Floats
from harcore.data.channels import Layout
from harcore.data.units import quantity_of
from harcore.data.window_stack import WindowStack
from harcore.features.front_end import FrontEnd
from harcore.features.grouping import VectorSensor, devices
from harcore.pipeline.extraction import Stack, extract, extractor_for
from harcore.pipeline.stages.placement import PlacementSpec

_LARGEST_TURN = np.radians(45)
_VALUES_AT_ONCE = 1 << 20
_WINDOWS_TO_JUDGE = 500
#: Less activity than this is weaker evidence of a placement.
_ENOUGH_WINDOW_LENGTHS = 15


#: The vector sensors of each device that can be turned.
Turnable = list[list[VectorSensor]]


def turnable_devices(layout: Layout, windows: Stack) -> Turnable:
    """Those with no sensor whose zero is not at zero, as with a converter's unsigned counts."""
    if not (found := devices(layout)):
        return []
    some = np.asarray(windows[:: len(windows) // _WINDOWS_TO_JUDGE + 1])
    channels = np.ascontiguousarray(some.reshape(-1, some.shape[2]).T)

    def has_offset(sensor: VectorSensor) -> bool:
        values = channels[list(sensor.axes)]
        if sensor.kind == "gyro":
            return bool(np.square(values.mean(axis=1)).sum() > values.var(axis=1).sum())
        is_calibrated = quantity_of(layout.units[sensor.axes[0]]) not in (None, "counts", "voltage")
        return not is_calibrated and bool(values.min() >= 0)

    return [device for device in found if not any(map(has_offset, device))]


def turned_features(front: FrontEnd, turnable: Turnable, windows: WindowStack, seed: int) -> Floats:
    """The features of each window with each device turned about a random axis."""
    random, extractor = np.random.default_rng(seed), extractor_for(front.spec())
    if front.filtered:
        # A filter runs along a whole recording, so all of one is turned alike.
        signals = tuple(
            _turned(signal[None].copy(), turnable, random)[0] for signal in windows.signals
        )
        return extract(
            extractor, WindowStack(signals, windows.sources, windows.starts, front.size), 1
        )
    stride = _VALUES_AT_ONCE // (windows.shape[1] * windows.shape[2]) + 1
    none = extract(extractor, windows[:0], 1)
    features = np.empty((len(windows), none.shape[1]), none.dtype)
    for at in range(0, len(windows), stride):
        turned = _turned(np.asarray(windows[at : at + stride]), turnable, random)
        features[at : at + stride] = extract(extractor, turned, 1)
    return features


def placement_spec(front: FrontEnd, turnable: Turnable) -> PlacementSpec | None:
    """The stage that undoes half turns and mirrors, or None if nothing can be turned."""
    rules = np.zeros((len(front.channels), 2))
    for number, device in enumerate(turnable):
        for sensor in device:
            # A gyroscope's or magnetometer's sign is also multiplied by the product of all three.
            axes = (0b110, 0b101, 0b011) if sensor.kind in ("gyro", "mag") else (1, 2, 4)
            rules[list(sensor.axes)] = [(number, own) for own in axes]
    enough = _ENOUGH_WINDOW_LENGTHS * max(front.size // front.step, 1)
    return PlacementSpec(len(rules), len(turnable), enough, rules) if turnable else None


def _turned(
    windows: NDArray[np.float32], turnable: Turnable, random: np.random.Generator
) -> NDArray[np.float32]:
    """Writes over `windows`."""
    for device in turnable:
        # One product turns all of a device's sensors.
        axes = [axis for sensor in device for axis in sensor.axes]
        blocks = np.zeros((len(windows), len(device), 3, len(device), 3), np.float32)
        blocks[:, range(len(device)), :, range(len(device))] = _random_turns(len(windows), random)
        # A slice spares two slow copies.
        own = slice(axes[0], axes[-1] + 1) if (np.diff(axes) == 1).all() else axes
        windows[:, :, own] = windows[:, :, own] @ blocks.reshape(-1, len(axes), len(axes))
    return windows


def _random_turns(count: int, random: np.random.Generator) -> NDArray[np.float32]:
    from scipy.spatial.transform import Rotation

    axes = random.normal(size=(count, 3))
    axes *= random.uniform(0, _LARGEST_TURN, (count, 1)) / np.linalg.norm(
        axes, axis=1, keepdims=True
    )
    return np.asarray(Rotation.from_rotvec(axes).as_matrix(), np.float32)
