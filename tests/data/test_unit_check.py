"""Units are judged all along a stream."""

from dataclasses import replace

import numpy as np
import pytest

from harcore import Recordings
from harcore.data.unit_check import UnitCheck
from tests import real_data
from tests.logs import CHANNELS

DEGREES, METRES = np.repeat([1, 57.3], 3), np.repeat([9.81, 1], 3)


def rest(seconds):
    return np.random.default_rng(0).normal([0, 0, 1, 0, 0, 0], 0.004, (50 * seconds, 6))


def recordings(*parts):
    return Recordings.from_arrays(np.concatenate(parts), rate=50, channels=CHANNELS)


@pytest.fixture(scope="module", params=["watch", "hapt"])
def trained_and_new(request, watch):
    """Some wearers' samples, and a minute or more of another's."""
    data = watch if request.param == "watch" else real_data.hapt()
    others, new = (data.select(subjects=own) for own in ([1, 2, 3], [4]))
    return np.concatenate([r.samples for r in others]), np.concatenate([r.samples for r in new[:3]])


@pytest.mark.parametrize("seconds", [0, 5, 7200])
@pytest.mark.parametrize("factors", [DEGREES, METRES])
def test_another_unit_is_refused_after_any_rest(trained_and_new, seconds, factors):
    trained, new = trained_and_new
    for own, given in ((1, factors), (factors, 1)):
        with pytest.raises(ValueError, match="another unit"):
            recordings(rest(seconds) * given, new * given).converted_to(
                recordings(trained * own).layout
            )


@pytest.mark.parametrize("units", [None, ["g"] * 3 + ["rad/s"] * 3])
@pytest.mark.parametrize("length", [20, 40, 300, 530, 560, 3000])
def test_a_lone_recording_is_judged_as_a_stream_is(watch, units, length):
    layout = replace(watch.layout, units=tuple(units or [None] * 6))
    for factor in (1, 0.1, 0.24, 0.51, 1.9, 4.1, METRES, DEGREES):
        samples = np.float32(np.concatenate([r.samples for r in watch[:4]])[:length] * factor)
        lone = Recordings.from_arrays(samples, rate=50, channels=watch.channels, units=units)
        check = UnitCheck(layout, layout.units)
        check.add([samples])
        try:
            check.finish()
        except ValueError:
            with pytest.raises(ValueError, match="another unit"):
                lone.converted_to(layout)
        else:
            assert lone.converted_to(layout) is lone


def test_a_unit_that_changes_late_is_refused(trained_and_new):
    trained, new = trained_and_new
    with pytest.raises(ValueError, match=r"gyro_x.*another unit"):
        recordings(*[new] * 20, new * DEGREES, new).converted_to(recordings(trained).layout)


def test_rest_a_burst_glitches_and_a_dead_sensor_are_not_another_unit(trained_and_new):
    trained, new = trained_and_new
    glitches, burst = rest(600), np.random.default_rng(1).normal(0, 60, (450, 6))
    glitches[::500, 3] = 1e4
    for odd in (burst, glitches, np.zeros((3000, 6))):
        whole = recordings(rest(600), odd, rest(600), new, odd)
        assert len(whole.converted_to(recordings(trained).layout)[0]) == len(whole[0])


@pytest.mark.parametrize("chunk", [1, 45, 5000])
def test_a_stream_is_refused_after_ten_seconds_of_motion_however_it_is_cut(watch, chunk):
    check = UnitCheck(replace(watch.layout, units=(None,) * 6), [None] * 6)
    samples = (np.concatenate([rest(32), watch[0].samples]) * DEGREES).astype(np.float32)
    for part, is_refused in ((samples[:2100], False), (samples[2100:2600], True)):
        for begin in range(0, len(part), chunk):
            check.add([part[begin : begin + chunk]], continues=True)
        assert (check.error is not None) == is_refused
