"""Writes files whole or not at all."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PathLike = str | os.PathLike[str]


def write_atomically(path: PathLike, content: bytes) -> None:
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
    draft = target.with_name(f".{os.urandom(8).hex()}.harcore-draft")
    try:
        with draft.open("xb") as file:
            if target.exists():
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()
