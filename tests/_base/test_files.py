"""Files are written whole, and leave no drafts behind."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from harcore._base.files import draft_in, drafted, write_atomically

KILLED = """
import os, pathlib, signal
from harcore._base.files import draft_in, drafted
with drafted("kept") as file, draft_in(pathlib.Path(), is_folder=True) as folder:
    file.write(b"new")
    (folder / "part").touch()
    os.kill(os.getpid(), signal.SIGKILL)
"""


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_drafts_of_a_killed_process_are_cleared_by_the_next_write(tmp_path):
    (tmp_path / "kept").write_text("old")
    assert subprocess.call([sys.executable, "-c", KILLED], cwd=tmp_path) == -signal.SIGKILL
    assert len(names(tmp_path)) == 3
    write_atomically(tmp_path / "other", b"")
    assert names(tmp_path) == ["kept", "other"]
    assert (tmp_path / "kept").read_text() == "old"


def test_a_live_writers_drafts_are_kept(tmp_path):
    with drafted(tmp_path / "slow") as file, draft_in(tmp_path, is_folder=True) as folder:
        file.write(b"slow")
        write_atomically(tmp_path / "quick", b"quick")
        folder.rename(tmp_path / "folder")
    assert names(tmp_path) == ["folder", "quick", "slow"]
    assert (tmp_path / "slow").read_text() == "slow"


def test_writers_that_share_a_folder_all_finish(tmp_path):
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda n: write_atomically(tmp_path / str(n), b"%d" % n), range(200)))
    assert all(path.read_text() == path.name for path in tmp_path.iterdir())
    assert len(names(tmp_path)) == 200


def test_an_error_leaves_the_old_file_and_no_draft(tmp_path):
    (tmp_path / "kept").write_text("old")
    with pytest.raises(TypeError):
        write_atomically(tmp_path / "kept", "not bytes")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept", "old")]
