"""What the C API refuses, and that a refusal changes nothing."""

import struct
import zlib

import numpy as np
import pytest

import harcore
from harcore._core import Section
from harcore.pipeline.image import pack, unpack
from tests.device.script import Status, call
from tests.model.saved_models import FOLDER


@pytest.fixture(params=["cortex-m0", "cortex-m4", "sanitized"])
def device(request, firmware_for):
    return firmware_for(request.param)


@pytest.fixture(scope="module")
def image(watch):
    return harcore.train(watch[30:50], 128, capacity=30, precision="int16").to_bytes()


def damaged(image):
    places = np.linspace(0, len(image) - 1, 12).astype(int)
    flipped = [image[:at] + bytes([image[at] ^ 4]) + image[at + 1 :] for at in places]
    return [b"", image[:10], image[:-4], *flipped]


def test_nothing_runs_before_a_model_is_loaded(device, watch):
    samples = watch[0].samples[:5]
    calls = [call("push", samples), call("predict", samples), call("reset"), call("save")]
    assert device(*calls) == [Status.NOT_READY] * 4


def test_a_damaged_or_newer_image_is_refused_and_the_loaded_model_carries_on(device, image, watch):
    checked = struct.pack("<I", 99) + image[16:]
    newer = image[:8] + struct.pack("<I", zlib.crc32(checked)) + checked
    first, second = call("push", watch[0].samples[:300]), call("push", watch[0].samples[300:600])
    bad = [call("load", each) for each in (newer, image + bytes(8), *damaged(image))]
    found = device(call("load", image), first, call("load", image, room=1000), *bad, second)
    assert found[2:4] == [Status.NO_ROOM, Status.TOO_NEW]
    assert set(found[4:-1]) == {Status.CORRUPT}
    assert found[-1] == device(call("load", image), first, second)[-1] != b""


def test_an_image_with_a_nameless_class_is_refused(device, image):
    sections = {kind: bytes(content) for kind, content in unpack(image).items()}
    whole = pack(sections)
    first, second = (name.encode() for name in harcore.Model.from_bytes(image).classes_[:2])
    names = first + b"\0" + second + b"\0"
    sections[Section.FACTORY] = sections[Section.FACTORY].replace(names, first + second + b"\0\0")
    assert device(call("load", whole), call("load", pack(sections))) == [b"", Status.CORRUPT]


def test_a_store_with_a_history_but_no_windows_refuses_to_learn_the_last(device, watch):
    sections = unpack(harcore.train(watch[30:50], 128, capacity=30).to_bytes())
    store = {kind: sections[kind] for kind in (Section.KNN, Section.FACTORY, Section.WEARER_STATE)}
    found = device(call("load", pack(store)), call("learn_last", label=0, room=128))
    assert found == [b"", Status.UNSUPPORTED]


def test_an_image_of_version_1_is_refused_until_the_host_has_saved_it_again(device):
    path = FOLDER / "v1-knn-int16.harcore"
    old, new = path.read_bytes(), harcore.load(path).to_bytes()
    assert device(call("load", old), call("load", new)) == [Status.TOO_OLD, b""]


def test_saved_state_carries_on_after_a_restart_on_another_processor(
    device, firmware_for, image, watch
):
    learn = [call("push", watch[number].samples[:600], label=9) for number in (0, 1)]
    after = [call("reset"), learn[1], call("save")]
    _, _, saved, *expected = device(call("load", image), learn[0], call("save"), *after)
    restarted = firmware_for("cortex-a53")
    assert restarted(call("load", image), call("restore", saved), *after)[2:] == expected
    assert restarted(call("load", image), *after)[1:] != expected


def test_damaged_state_or_another_models_is_refused(device, image, watch):
    other = harcore.train(watch[30:50], capacity=31, precision="int16", min_agreement=0).to_bytes()
    saved = device(call("load", image), call("save"))[1]
    learn = call("push", watch[0].samples[:600], label=0)
    bad = [call("restore", each) for each in damaged(saved)]
    _, _, before, *statuses, after = device(
        call("load", image), learn, call("save"), *bad, call("save")
    )
    assert set(statuses) == {Status.CORRUPT}
    assert before == after != saved
    assert device(call("load", other), call("restore", saved))[1] == Status.OTHER_MODEL


def test_a_state_is_restored_from_a_longer_page_but_not_from_an_erased_one(device, image, watch):
    learn = call("push", watch[0].samples[:600], label=9)
    saved = device(call("load", image), learn, call("save"))[2]
    page = saved.ljust(len(saved) + 4099, b"\xff")
    restores = [call("restore", each) for each in (b"\xff" * 4096, bytes(4096), page)]
    found = device(call("load", image), *restores, call("save"))
    assert found[1:] == [Status.CORRUPT, Status.CORRUPT, b"", saved]


@pytest.mark.parametrize("precision", ["int16", "float32"])
def test_features_are_the_hosts_of_the_latest_window(device, watch, precision):
    model = harcore.train(watch[30:50], 128, 64, capacity=30, precision=precision, min_agreement=0)
    samples = watch[0].samples
    _, early, _, refusal, found = device(
        call("load", model.to_bytes()),
        call("features"),
        call("push", samples[:220], label=0),
        call("features", room=model.n_features_in_ - 1),
        call("features"),
    )
    assert (early, refusal) == (Status.NOT_READY, Status.NO_ROOM)
    assert found == model._features_of(samples[None, 64:192]).astype("<f4").tobytes()


@pytest.mark.parametrize(("window", "step"), [(100, 25), (100, 37), (128, 15)])
def test_windows_that_share_sums_have_the_features_of_each_alone(device, watch, window, step):
    model = harcore.train(
        watch[30:50], window, step, capacity=30, precision="int16", min_agreement=0
    )
    samples, ends = watch[0].samples, range(window, window + 12 * step, step)
    calls = [call("load", model.to_bytes()), call("push", samples[: window - step])]
    for end in ends:
        calls += [call("push", samples[end - step : end]), call("features")]
    alone = [model._features_of(samples[None, end - window : end]) for end in ends]
    assert device(*calls)[3::2] == [each.astype("<f4").tobytes() for each in alone]


def test_bad_input_is_refused_and_changes_nothing(device, image, watch):
    samples = watch[0].samples[:400]
    bad = {
        call("push", np.full((1, 6), np.nan, np.float32), 0): Status.BAD_INPUT,
        call("push", np.full((1, 6), 3e38, np.float32), 0): Status.BAD_INPUT,
        call("predict", np.full((1, 131), np.inf, np.float32), 0): Status.BAD_INPUT,
        call("push", samples, label=16): Status.BAD_LABEL,
        call("push_counts", samples.astype(np.int16)): Status.UNSUPPORTED,
        call("save", room=100): Status.NO_ROOM,
    }
    before, after = (
        [call("load", image), call("push", samples[:100], 0)],
        [
            call("push", samples[100:], 0),
            call("save"),
        ],
    )
    found = device(*before, *bad, *after)
    assert found[2:-2] == list(bad.values())
    assert found[-2:] == device(*before, *after)[-2:]


def test_scores_are_of_the_latest_window_and_change_nothing(device, image, watch):
    samples = watch[0].samples
    first, second = call("push", samples[:128]), call("push", samples[128:600], 0)
    early = [call("scores"), call("load", image), call("push", samples[:127]), call("scores")]
    assert device(*early)[::3] == [Status.NOT_READY] * 2

    asked = [call("scores", room=15), call("scores")]
    _, label, refusal, scores, *after = device(
        call("load", image), first, *asked, second, call("save")
    )
    model = harcore.Model.from_bytes(image)
    shares = model.predict_proba(model._features_of(samples[None, :128]))[0]
    numbers = [model._labels.codes[name] for name in model.classes_]
    assert refusal == Status.NO_ROOM
    assert np.frombuffer(scores, "<f4")[numbers] == pytest.approx(shares, abs=1e-6)
    assert np.frombuffer(scores, "<f4").argmax() == int.from_bytes(label, "little")
    assert after == device(call("load", image), first, second, call("save"))[2:]


def test_a_model_that_cannot_learn_or_take_samples_says_so(device, watch):
    table = harcore.Table(np.eye(4, dtype=np.float32), np.arange(4) % 2)
    image = harcore.train(table, classifier="linear-svm").to_bytes()
    calls = [call("push", table.X), call("predict", table.X, label=0), call("save")]
    assert device(call("load", image), *calls)[1:] == [Status.UNSUPPORTED] * 3
