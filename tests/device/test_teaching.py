"""A device teaches, undoes, finds its placement and takes an update exactly as the host does."""

from functools import cache

import numpy as np
import pytest

import harcore
from harcore.device.firmware import Firmware
from tests.device.machines import MACHINES
from tests.device.script import NO_LABEL, Status, call

UNIT = 1 / 1024


@cache
def session(precision):
    """The calls that a device is to make, and what the host gives for each."""
    watch = harcore.datasets.load_watch()
    known = watch.select(subjects=[2, 3]).relabel({"abduction": None})
    options = {"precision": precision, "unit_per_count": UNIT, "min_agreement": 0}
    model = harcore.train(known, 128, 64, 30, **options)
    doing = {str(r.labels[0]): np.rint(r.samples[:704] / UNIT) for r in watch.select(subjects=[1])}
    calls, expected = [], []

    def both(kind, content=b"", label=None, gives=b"", **room):
        number = NO_LABEL if label is None else model._known_code(label)
        calls.append(call(kind, content, number, **room))
        expected.append(gives)

    def push(counts, label=None):
        found = model._device_codes(model.push_counts(counts, label))
        both("push_counts", counts.astype(np.int16), label, found.tobytes())

    def check():
        taught = model.last_taught
        code = model._labels.codes.get(taught.label, NO_LABEL)
        counts = np.uint32([code, taught.learned, taught.held, taught.dropped])
        both("last_taught", gives=counts.tobytes())
        both("save", gives=model.state())

    def add_class(name):
        both("add_class", name.encode() + b"\0", gives=np.uint16(model._code_of(name)).tobytes())

    both("load", Firmware.of(model).image)
    both("undo", gives=Status.NOT_READY)
    both("learn_last", label="pendulum", room=128, gives=Status.NOT_READY)
    for name in ("a slip", "Abduction", "rudern ⛵", "PENDULUM", "abduction", "q", "Q"):
        add_class(name)
    both("add_class", b"\0", gives=Status.BAD_INPUT)
    push(np.tile(doing["pendulum"][:1], (300, 1)), "q")
    check()
    assert model.last_taught == harcore.Taught("q", dropped=3)
    for label, counts in doing.items():
        push(counts, label)
    check()
    push(doing["pendulum"], "upright row")
    push(np.tile(doing["pendulum"][:1], (300, 1)), "upright row")
    check()
    assert min(model.last_taught.held, model.last_taught.dropped) > 0
    push(doing["pendulum"])
    both("learn_last", label="a slip", room=5000, gives=Status.BAD_INPUT)
    for label in ("upright row", "rudern ⛵", "a slip"):
        model.learn_last(label, seconds=8)
        both("learn_last", label=label, room=400)
        check()
    model.learn_last("pendulum", seconds=8)
    both("learn_last", label="pendulum", room=400)
    model.undo()
    both("undo")
    both("forget", label="a slip")
    model.forget("a slip")
    check()

    flipped = np.concatenate([own[:300] for own in doing.values()]) * np.tile([-1, -1, 1], 2)
    both("find_placement", flipped.astype(np.int16))
    both("placement", gives=np.int8(model.find_placement(flipped * UNIT)).tobytes())
    assert model.placement != (1, 1, 1)
    push(flipped[:1000], "abduction")
    check()

    # Two classes swap their names, and two are merged.
    state, (a, b, c, d) = model.state(), known.classes.tolist()[:4]
    renamed = harcore.Model.from_bytes(model.to_bytes())
    for old, new in [(a, "spare"), (b, a), ("spare", b), (c, d)]:
        renamed.rename(old, new)
    both("load", Firmware.of(renamed).image)
    for earlier in (state, renamed.state()):
        both("restore", earlier)
        renamed.restore(earlier)
        both("save", gives=renamed.state())

    # The update has a class that the wearer added, in another case, and lacks one of its base's.
    model = harcore.train(watch.select(subjects=[2, 3]).relabel({"pendulum": None}), base=model)
    both("load", Firmware.of(model).image)
    both("restore", state)
    model.restore(state)
    assert "Abduction" not in model.classes_
    check()
    push(flipped[1000:], "pendulum")
    model.forget()
    both("forget")
    check()
    return calls, expected


@pytest.mark.parametrize("precision", ["float32", "int16", "int8"])
@pytest.mark.parametrize("machine", MACHINES)
def test_each_call_gives_the_hosts_labels_and_saved_bytes(firmware_for, machine, precision):
    calls, expected = session(precision)
    assert firmware_for(machine)(*calls) == expected
