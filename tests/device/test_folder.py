"""An export is whole or absent, replaces the one before, and never loses a file of the user's."""

import errno
import hashlib
import itertools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import harcore
from harcore.device.folder import write_export
from tests.model.saved_models import FOLDER

OLD = {"a.h": b"1", "a.cpp": b"2", "same.h": b"3", "CMakeLists.txt": b"4", "gone/deep/x.h": b"5"}
NEW = {"b.h": b"6", "b.cpp": b"7", "same.h": b"3", "CMakeLists.txt": b"8", "made/y.h": b"9"}
MINE = {"notes.txt": b"mine", "gone/mine.c": b"mine too"}

#: Forks an export for each folder, and kills the nth of them at its nth operation on files.
KILLER = f"""
import os, signal, sys
from pathlib import Path
from harcore.device.folder import write_export
for left, folder in enumerate(sys.argv[1:]):
    if os.fork() == 0:
        def count(event, _):
            global left
            if event.startswith(("open", "os.", "shutil.")) and (left := left - 1) == -1:
                os.kill(os.getpid(), signal.SIGKILL)
        sys.addaudithook(count)
        write_export(Path(folder), {NEW!r})
        os._exit(0)
    if os.wait()[1] == 0:
        sys.exit(print(left))
"""


def contents(folder):
    """What a build would read: the files that are not hidden."""
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]
    return {name: (folder / name).read_bytes() for name in names if not name.startswith(".")}


def leftovers(folder):
    hidden = [path for path in folder.rglob(".*") if path.name != ".harcore-export.json"]
    return hidden + [path for path in folder.rglob("*") if path.is_symlink()]


def used(folder):
    write_export(folder, OLD)
    for name, content in MINE.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def model():
    return harcore.load(FOLDER / "v1-knn-int16.harcore")


@pytest.mark.parametrize("is_new", [True, False], ids=["new folder", "used folder"])
def test_an_export_killed_at_any_step_is_whole_or_absent_and_the_next_clears_up(tmp_path, is_new):
    folders = [tmp_path / str(step) / "firmware" for step in range(250)]
    for folder in () if is_new else folders:
        used(folder)
    steps = int(subprocess.check_output([sys.executable, "-c", KILLER, *folders]))
    before, after = ({}, NEW) if is_new else (OLD | MINE, NEW | MINE)
    found = [contents(folder) for folder in folders[: steps + 1]]
    assert [each for each, _ in itertools.groupby(found)] == [before, after]
    assert [folder.exists() for folder in folders[: steps + 1]] == list(map(bool, found))
    assert any(leftovers(folder.parent) for folder in folders[:steps])
    for folder in folders[:steps]:
        write_export(folder, {"c.h": b"0"})
        assert contents(folder) == {"c.h": b"0"} | ({} if is_new else MINE)
        assert leftovers(folder.parent) == []


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "Full"), KeyboardInterrupt()], ids=repr)
@pytest.mark.parametrize("call", ["fsync", "symlink", "replace"])
def test_an_export_that_fails_at_any_step_is_whole_or_absent(tmp_path, monkeypatch, call, error):
    real, outcomes = getattr(os, call), []
    while NEW | MINE not in outcomes:
        folder, calls = used(tmp_path / str(len(outcomes))), itertools.count()

        def failing(*arguments, calls=calls):
            if next(calls) == len(outcomes):
                raise error
            return real(*arguments)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, failing)
            try:
                write_export(folder, NEW)
            except type(error):
                assert contents(folder) == NEW | MINE or leftovers(folder) == []
        outcomes.append(contents(folder))
    assert len(outcomes) > 3
    assert all(outcome == OLD | MINE for outcome in outcomes[:-1])


def test_a_file_system_with_no_links_takes_an_export(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Not permitted")

    monkeypatch.setattr(os, "symlink", refuse)
    write_export(used(tmp_path), NEW)
    assert contents(tmp_path) == NEW | MINE


def test_the_folder_its_links_and_the_files_that_do_not_change_stay_the_same_ones(tmp_path):
    folder = used(tmp_path / "firmware")
    (folder / "CMakeLists.txt").rename(tmp_path / "kept")
    (folder / "CMakeLists.txt").symlink_to(tmp_path / "kept")
    (tmp_path / "kept").chmod(0o600)
    before = folder.stat().st_ino, (folder / "same.h").stat()
    write_export(folder, NEW)
    assert (folder.stat().st_ino, (folder / "same.h").stat()) == before
    assert (tmp_path / "kept").read_bytes() == NEW["CMakeLists.txt"]
    assert (tmp_path / "kept").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    "options", [{"name": "ankle"}, {"format": "arduino"}, {"target": "cortex-a53"}], ids=str
)
def test_nothing_is_left_of_an_earlier_export(model, tmp_path, options):
    harcore.export(model, tmp_path / "used")
    for folder in ("used", "new"):
        harcore.export(model, tmp_path / folder, **options)
    assert contents(tmp_path / "used") == contents(tmp_path / "new")
    assert all(any(path.iterdir()) for path in tmp_path.rglob("*") if path.is_dir())


def test_nothing_is_left_of_the_first_releases_exports(model, tmp_path):
    """Its manifest listed every file that it had ever written, and a header has since moved."""
    files = {"a.cpp": b"1", "b.cpp": b"2", "include/harcore/model/moved.hpp": b"3"}
    for name, content in (files | {".0123.harcore-draft": b"4"}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content)
    listed = {name: hashlib.sha256(content).hexdigest()[:16] for name, content in files.items()}
    (tmp_path / ".harcore-export.json").write_text(json.dumps(listed, indent=0))
    written = harcore.export(model, tmp_path)
    assert {tmp_path / name for name in contents(tmp_path)} == set(written)
    assert leftovers(tmp_path) == []


def test_an_edited_file_that_is_no_longer_needed_is_kept(model, tmp_path):
    harcore.export(model, tmp_path)
    (tmp_path / "example" / "board.ld").write_text("mine")
    for target in ("cortex-a53", "cortex-m4"):
        harcore.export(model, tmp_path, target)
        assert (tmp_path / "example" / "board.ld").read_text() == "mine"


@pytest.mark.parametrize("name", ["a.cpp", "CMakeLists.txt", "b.h"])
def test_a_users_file_that_would_be_replaced_or_linked_stops_the_export(tmp_path, name):
    (used(tmp_path) / name).write_bytes(b"edited")
    with pytest.raises(ValueError, match=f"{name} is not as an export left it"):
        write_export(tmp_path, NEW)
    assert contents(tmp_path) == OLD | MINE | {name: b"edited"}
    shutil.move(tmp_path / name, tmp_path / "moved")
    write_export(tmp_path, NEW)
    assert contents(tmp_path) == NEW | MINE | {"moved": b"edited"}


def test_overwrite_replaces_only_the_users_files_that_are_in_the_way(tmp_path):
    used(tmp_path)
    for name in ("a.cpp", "CMakeLists.txt", "b.h", "same.h"):
        (tmp_path / name).write_bytes(b"edited")
    write_export(tmp_path, NEW, overwrite=True)
    assert contents(tmp_path) == NEW | MINE | {"same.h": b"edited"}


def test_a_damaged_manifest_or_a_file_for_a_folder_is_refused(tmp_path):
    (used(tmp_path) / ".harcore-export.json").write_text("[1")
    with pytest.raises(ValueError, match="is damaged"):
        write_export(tmp_path, NEW)
    with pytest.raises(ValueError, match="it is a file"):
        write_export(Path(tmp_path, "notes.txt"), NEW)
    assert contents(tmp_path) == OLD | MINE
