"""Saving and loading."""

import errno
import json
import os
import pickle
import signal
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest

import harcore
from harcore._core import Section
from harcore.pipeline.image import pack, unpack


@pytest.fixture
def small(watch):
    model = harcore.train(
        watch[:4], window=8, step=4, capacity=7, features="basic", scheme="adaptive"
    )
    model.push(watch[0].samples[:6], label="pendulum")
    return model


def sections_of(model):
    return {section: bytes(content) for section, content in unpack(model.to_bytes()).items()}


def test_a_model_saved_mid_stream_carries_on_identically(watch, watch_model, tmp_path):
    samples = np.concatenate([recording.samples for recording in watch[:5]])
    watch_model.push(samples[:1000], label="rowing")
    watch_model.save(tmp_path / "wrist.harcore")
    copies = [
        harcore.load(str(tmp_path / "wrist.harcore")),
        pickle.loads(pickle.dumps(watch_model)),
    ]
    expected = watch_model.push(samples[1000:], label="rowing")
    for copy in copies:
        assert type(copy) is harcore.Model
        assert (copy.channels, copy.units, copy.rate) == (watch.channels, watch.units, 50)
        assert (copy.push(samples[1000:], label="rowing") == expected).all()
        assert copy.to_bytes() == watch_model.to_bytes()


def test_the_file_is_laid_out_as_documented(small):
    image = small.to_bytes()
    magic, checksum, version, size, count = struct.unpack_from("<8sIIII", image)
    assert (magic, version, size) == (b"\x89HARCOR\n", 2, len(image))
    assert checksum == zlib.crc32(image[12:])
    table = [struct.unpack_from("<III", image, 24 + 12 * index) for index in range(count)]
    assert all(offset % 8 == 0 for _, offset, _ in table)
    found = {kind: image[offset : offset + length] for kind, offset, length in table}
    assert json.loads(found[0])["labels"]["values"] == small.classes_.tolist()
    assert struct.unpack("<5I", found[1]) == (0, 8, 4, 6, 0)
    assert struct.unpack_from("<2I", found[2]) == (2, 6)
    assert struct.unpack("<9I", found[5]) == (0, 20, 7, 5, 0, 2, 0, 4, 5)
    assert found[6][24 + 7 * 4 + 8 * 2 + 8 :] == small.stored()[0].tobytes()


def test_every_truncation_and_every_altered_byte_is_refused(small):
    image = small.to_bytes()
    for at in range(len(image)):
        for damaged in (
            image[:at],
            image[:at] + bytes([image[at] ^ 1 << at % 8]) + image[at + 1 :],
        ):
            with pytest.raises(harcore.ModelFileError):
                harcore.Model.from_bytes(damaged)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda image: b"", "not a harcore model"),
        (lambda image: pickle.dumps(image), "not a harcore model"),
        (lambda image: image[:-1], "truncated"),
        (lambda image: image[:20], "truncated"),
        (lambda image: image + b"\n", "bytes added"),
        (lambda image: image.replace(b"pendulum", b"Pendulum"), "checksum does not match"),
    ],
)
def test_a_damaged_file_is_named_with_the_cause(small, tmp_path, change, message):
    (tmp_path / "bad.harcore").write_bytes(change(small.to_bytes()))
    with pytest.raises(ValueError, match=f"bad.harcore cannot be loaded: .*{message}"):
        harcore.load(tmp_path / "bad.harcore")


def test_a_newer_format_says_to_upgrade(small):
    image = small.to_bytes()
    rest = struct.pack("<I", harcore._core.FORMAT_VERSION + 1) + image[16:]
    with pytest.raises(ValueError, match="upgrade harcore"):
        harcore.Model.from_bytes(image[:8] + struct.pack("<I", zlib.crc32(rest)) + rest)


def test_wrong_contents_under_a_right_checksum_are_refused_or_harmless(small, watch):
    sections, refused = sections_of(small), 0
    for section, content in sections.items():
        for at in range(0, min(len(content), 120), 4):
            for word in (0, 1, 9, 0xFFFF, 0x7FC00000, 0xFFFFFFFF):
                changed = content[:at] + struct.pack("<I", word) + content[at + 4 :]
                try:
                    model = harcore.Model.from_bytes(pack(sections | {section: changed}))
                except harcore.ModelFileError:
                    refused += 1
                else:
                    labels = model.push(watch[0].samples[:60], label="pendulum")
                    assert set(labels) <= {*model.classes_, model.unknown}
    assert refused > 300


@pytest.mark.parametrize(
    "section", [s for s in Section if s != Section.AFFINE and s <= Section.KNN_STATE]
)
def test_a_missing_section_that_is_not_optional_is_refused(small, section):
    sections = sections_of(small)
    del sections[section]
    with pytest.raises(harcore.ModelFileError):
        harcore.Model.from_bytes(pack(sections))


def test_a_full_disk_leaves_the_old_file_whole(small, tmp_path, monkeypatch):
    path = tmp_path / "model.harcore"
    path.write_bytes(b"old")

    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", no_space)
    with pytest.raises(OSError, match=r"No space left.*model\.harcore"):
        small.save(path)
    assert [(file, file.read_bytes()) for file in tmp_path.iterdir()] == [(path, b"old")]


def test_a_process_killed_part_way_through_a_save_leaves_the_old_file_whole(
    small, watch_model, tmp_path
):
    old, new = tmp_path / "old", tmp_path / "new"
    small.save(old)
    watch_model.save(new)
    # The kernel kills it with the write half done.
    program = """
import resource, signal, sys, harcore
model = harcore.load(sys.argv[1])
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (len(model.to_bytes()) // 2,) * 2)
model.save(sys.argv[2])
"""
    killed = subprocess.run([sys.executable, "-c", program, new, old], check=False)
    assert killed.returncode == -signal.SIGXFSZ
    assert old.read_bytes() == small.to_bytes()


def test_saving_keeps_a_link_and_the_permissions(small, tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(mode=0o600)
    link.symlink_to(target)
    small.save(link)
    assert link.is_symlink()
    assert target.read_bytes() == small.to_bytes()
    assert target.stat().st_mode & 0o777 == 0o600


def test_saving_over_a_folder_is_refused(small, tmp_path):
    with pytest.raises(ValueError, match="not an ordinary file"):
        small.save(tmp_path)


def test_loading_and_pushing_import_only_numpy(small, tmp_path):
    small.save(tmp_path / "model")
    program = """
import sys
before = set(sys.modules)
import harcore
assert len(harcore.load(sys.argv[1]).push([[0.0] * 6] * 20, label="new"))
print(*sorted({m.split(".")[0] for m in set(sys.modules) - before} - sys.stdlib_module_names))
"""
    printed = subprocess.check_output(
        [sys.executable, "-c", program, tmp_path / "model"], text=True
    )
    assert [name for name in printed.split() if not name.startswith("_")] == ["harcore", "numpy"]
