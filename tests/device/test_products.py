"""What a product needs of the C API: updates of its model, and saving that survives a power cut."""

import ctypes
from pathlib import Path

import numpy as np
import pytest

import harcore
from harcore._core import Section
from harcore.pipeline.image import pack, unpack
from tests.device import machines
from tests.device.script import Status
from tests.programs import run, tool

CHANNELS, UNIT = ["acc_x", "acc_y", "acc_z"], 2**-10
CLASSES = ["curl", "overhead press", "rest"]
SIZES = ["classes", "features", "channels", "window", "step"]
WRITE = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_void_p, ctypes.c_size_t
)


class Info(ctypes.Structure):
    _fields_ = [
        *((name, ctypes.c_uint32) for name in SIZES),
        ("rate_hz", ctypes.c_float),
        ("unit_per_count", ctypes.POINTER(ctypes.c_float)),
    ]


def trained(classes=CLASSES, channels=CHANNELS, units="g", rate=50, window=16, counts=UNIT):
    signals = np.random.default_rng(0).normal(size=(len(classes), 100, 3))
    signals *= 1 + np.arange(len(classes))[:, None, None]
    data = harcore.Recordings.from_arrays(
        signals, classes, rate=rate, channels=channels, units=units
    )
    knn = harcore.BoundedKNN(20, 1, "fifo")
    return harcore.train(data, window, 8, features="basic", classifier=knn, unit_per_count=counts)


class Recogniser:
    """An export, as a shared library on this machine."""

    def __init__(self, folder, **options):
        machines.export(trained(), folder, **options)
        flags = [*machines.WARNINGS.split(), "-fPIC", "-I.", "-Iinclude"]
        run(tool("g++"), *flags, "-c", *folder.glob("*.cpp"), cwd=folder)
        run(tool("gcc"), "-shared", *folder.glob("*.o"), "-o", "model.so", cwd=folder)
        self.folder, self.library = folder, ctypes.CDLL(folder / "model.so")
        self.memory, self.images = (ctypes.c_uint64 * 4096)(), []
        for name in ("name_of", "channel_of", "unit_of"):
            getattr(self.library, f"model_{name}").restype = ctypes.c_char_p

    def __call__(self, name, *arguments):
        sized = [ctypes.c_size_t(each) if type(each) is int else each for each in arguments]
        return getattr(self.library, f"model_{name}")(self.memory, *sized)

    def init(self):
        assert self("init_into", ctypes.sizeof(self.memory), 16) == Status.OK
        return self

    def load(self, image):
        self.images.append(np.frombuffer(image + bytes(-len(image) % 8), np.uint64).copy())
        room = ctypes.sizeof(self.memory)
        return self("load_into", room, self.images[-1].ctypes, len(image), 16)

    def names(self, kind):
        found = [self(kind, number) for number in range(9)]
        return [name.decode() for name in found if name is not None]

    def info(self):
        info = Info()
        assert self("describe", ctypes.byref(info)) == Status.OK
        counts = info.unit_per_count[:3] if info.unit_per_count else None
        return [*(getattr(info, name) for name, _ in Info._fields_[:-1]), counts]


@pytest.fixture(scope="module")
def recogniser(tmp_path_factory):
    return Recogniser(tmp_path_factory.mktemp("export"))


def test_the_running_models_names_and_input_are_given(recogniser):
    ctypes.memset(recogniser.memory, 0, 64)
    assert recogniser("describe", ctypes.byref(Info())) == Status.NOT_READY
    assert recogniser.names("name_of") == []

    features = trained().n_features_in_
    assert recogniser.init().info() == [3, features, 3, 16, 8, 50, [UNIT] * 3]
    assert recogniser.names("name_of") == CLASSES
    assert recogniser.names("channel_of") == CHANNELS
    assert recogniser.names("unit_of") == ["g"] * 3

    update = trained([*CLASSES, "sièste"], window=24, rate=50.125)
    assert recogniser.load(update.to_bytes()) == Status.OK
    assert recogniser.info() == [4, features, 3, 24, 8, 50.125, [UNIT] * 3]
    assert recogniser.names("name_of") == [*CLASSES, "sièste"]
    assert recogniser.init().names("name_of") == CLASSES


DIFFERENT = {
    "a class in the middle": ({"classes": ["curl", "dip", *CLASSES[1:]]}, Status.OTHER_CLASSES),
    "a class left out": ({"classes": ["curl", "rest"]}, Status.OTHER_CLASSES),
    "a longer name": ({"classes": ["curl", "overhead press", "resting"]}, Status.OTHER_CLASSES),
    "order of channels": ({"channels": CHANNELS[::-1]}, Status.OTHER_INPUT),
    "units": ({"units": "m/s^2"}, Status.OTHER_INPUT),
    "rate": ({"rate": 52}, Status.OTHER_INPUT),
    "count scale": ({"counts": 2 * UNIT}, Status.OTHER_INPUT),
    "no count scale": ({"counts": None}, Status.OTHER_INPUT),
}


@pytest.mark.parametrize("difference", DIFFERENT)
def test_a_model_with_other_input_or_class_numbers_is_refused(recogniser, difference):
    options, status = DIFFERENT[difference]
    before = bytes(recogniser.init().memory)
    assert recogniser.load(trained(**options).to_bytes()) == status
    assert bytes(recogniser.memory) == before


def test_room_for_fewer_classes_than_the_model_has_is_refused(recogniser):
    before = bytes(recogniser.init().memory)
    assert recogniser("init_into", len(before), len(CLASSES) - 1) == Status.NO_ROOM
    assert bytes(recogniser.memory) == before
    assert recogniser("init_into", len(before), len(CLASSES)) == Status.OK


def test_an_image_with_no_whole_description_is_refused(recogniser):
    sections = {kind: bytes(content) for kind, content in unpack(trained().to_bytes()).items()}
    whole = sections.pop(Section.DESCRIPTION)
    assert recogniser.init().load(pack(sections)) == Status.UNSUPPORTED
    for size in range(whole.index(b"rest")):
        assert recogniser.load(pack(sections | {Section.DESCRIPTION: whole[:size]})) != Status.OK


def test_an_export_for_any_model_loads_those_and_gives_their_own_names(tmp_path):
    recogniser = Recogniser(tmp_path, any_model=True)
    other = trained(["rest", "sit"], CHANNELS[::-1], None, 25, counts=None)
    assert recogniser.load(other.to_bytes()) == Status.OK
    assert recogniser.names("name_of") == ["rest", "sit"]
    assert recogniser.names("channel_of") == CHANNELS[::-1]
    assert recogniser.names("unit_of") == [""] * 3
    assert recogniser.info()[-2:] == [25, None]


def test_a_callback_gets_what_save_gives_and_a_failure_ends_the_writes(recogniser):
    state, size, blocks = (ctypes.c_uint64 * 1024)(), ctypes.c_size_t(), {}
    assert recogniser.init()("save", state, ctypes.sizeof(state), ctypes.byref(size)) == Status.OK

    def write(_, offset, block, length):
        blocks[offset] = ctypes.string_at(block, length)
        return offset == failing

    failing = None
    assert recogniser("save_with", WRITE(write), None) == Status.OK
    assert list(blocks) == list(range(0, size.value, 32))
    assert b"".join(blocks.values()) == bytes(state)[: 32 * len(blocks)]
    failing, blocks = 64, {}
    assert recogniser("save_with", WRITE(write), None) == Status.WRITE_FAILED
    assert list(blocks) == [0, 32, 64]


def test_two_slots_give_a_whole_state_wherever_the_power_is_cut(recogniser):
    folder = recogniser.folder
    sources = [Path(__file__).with_name("power_cuts.c"), "example/two_slots.c"]
    flags = [*machines.WARNINGS.split(), "-std=c99", "-I.", "-Iinclude", "-Iexample"]
    run(tool("gcc"), *flags, *sources, *folder.glob("*.o"), "-o", "cuts", cwd=folder)
    operations, size = map(int, run(folder / "cuts").split())
    # An erase, each block of the state, and the seal.
    assert operations == 1 + -(-size // 32) + 1
