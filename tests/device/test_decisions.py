"""A device's confidence, novelty and events are the host's, to the bit."""

import numpy as np
import pytest

import harcore
from harcore.pipeline.decisions import ONE
from tests.device.script import call

UNKNOWN = 0xFFFE


@pytest.mark.parametrize("machine", ["cortex-m0", "cortex-m4", "sanitized"])
@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_each_event_is_reported_as_it_begins_and_ends(firmware_for, watch, machine, precision):
    model = harcore.train(watch[30:70], capacity=100, precision=precision)
    image, numbers = model.to_bytes(), model._labels.codes
    parts = [watch[30].samples[:700], np.zeros((400, 6), np.float32), watch[33].samples[:700]]
    calls = [each for part in parts for each in (call("push", part), call("news"))]
    found = firmware_for(machine)(call("load", image), *calls, call("reset"), call("news"))[2::2]
    for part, news in zip(parts, found, strict=False):
        model.push(part)
        latest = model.latest
        expected = [
            numbers.get(latest.label, UNKNOWN),
            latest.confidence * ONE,
            latest.novelty * ONE,
        ]
        assert np.frombuffer(news, "<i4")[:3].tolist() == expected
    assert np.frombuffer(found[1], "<i4")[0] == UNKNOWN

    model.reset()
    events = model.pop_events()
    reports = np.concatenate([np.frombuffer(news, "<u4")[3:].reshape(-1, 5) for news in found])
    assert reports[:, 1].tolist() == [0, 1, 0, 1]
    assert reports[::2, 2].tolist() == reports[1::2, 2].tolist()
    labels, _, start, end, confidence = reports[1::2].T
    assert labels.tolist() == [numbers[label] for label in events.labels]
    np.testing.assert_array_equal([start / 50, end / 50], [events.start, events.end])
    np.testing.assert_array_equal(confidence / ONE, events.confidence)
