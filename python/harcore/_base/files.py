"""Writes files whole or not at all.

A file is written under a hidden name, its draft, and then renamed. The writer holds a lock on the
draft, which the system lifts when the process dies. So a draft with no lock can safely be cleared.
"""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

PathLike = str | os.PathLike[str]

_DRAFT_SUFFIX = ".harcore-draft"


def write_atomically(path: PathLike, content: bytes) -> None:
    """Replaces an ordinary file, or makes one. An `OSError` names `path`, and not its draft."""
    if Path(path).exists() and not Path(path).is_file():
        raise ValueError(f"Cannot save to {path}: it is not an ordinary file. Give a file name.")
    try:
        with drafted(path) as file:
            file.write(content)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None


@contextmanager
def drafted(path: PathLike) -> Iterator[IO[bytes]]:
    """After an error, a crash or a full disk, `path` holds its old contents, never a part."""
    target = Path(os.path.realpath(path))
    with draft_in(target.parent) as draft, draft.open("wb") as file:
        if target.exists():
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        yield file
        file.flush()
        os.fsync(file.fileno())
        draft.replace(target)


@contextmanager
def draft_in(folder: Path, *, is_folder: bool = False) -> Iterator[Path]:
    """A new, empty, hidden file or folder, which is removed unless the block renames it.

    First clears the drafts that killed processes left in `folder`.
    """
    clear_drafts(folder)
    while True:
        draft = folder / f".{os.urandom(8).hex()}{_DRAFT_SUFFIX}"
        try:
            (draft.mkdir if is_folder else draft.touch)()
            with _opened(draft) as descriptor:
                # A file system with no locks refuses the lock above too, so nothing is cleared.
                with suppress(OSError):
                    fcntl.flock(descriptor, fcntl.LOCK_EX)
                # Another writer may have cleared it in the moment before it was locked.
                if draft.exists() and draft.is_dir() == is_folder:
                    yield draft
                    return
        finally:
            _remove(draft)


def clear_drafts(folder: Path) -> None:
    """Removes the drafts that killed processes left in `folder`."""
    for left in folder.glob(f".*{_DRAFT_SUFFIX}"):
        with suppress(OSError), _opened(left) as descriptor:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(left)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    # NFS locks only what is open for writing. A draft that has just been cleared is made anew.
    flags = os.O_RDONLY if path.is_dir() else os.O_WRONLY | os.O_CREAT
    descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o666)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _remove(draft: Path) -> None:
    if draft.is_dir():
        shutil.rmtree(draft)
    elif draft.exists():
        draft.unlink(missing_ok=True)
