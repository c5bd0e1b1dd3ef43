"""Puts an export's files in a folder, all at once, among files that belong to the user.

A new folder is a draft that is renamed. One that exists cannot be swapped for a draft, as it may
be the user's whole project. So each file that changes is for a moment a link that goes through
`.harcore-switch/current`, and one rename turns that from the old files to the new. Wherever the
process dies, the folder reads as one whole export, and the next export removes the links.
"""

import errno
import fcntl
import hashlib
import json
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from harcore._base.files import clear_drafts, draft_in

#: The digest of each file as it was exported, which tells whether it has been edited since.
_MANIFEST = ".harcore-export.json"
_SWITCH = ".harcore-switch"
#: No build reads it, so one of the user's own is never in the way.
README = "README.md"


def write_export(folder: Path, files: Mapping[str, bytes], overwrite: bool = False) -> None:
    """Makes `files` the folder's only export. Files of the user's, or that they edited, are kept.

    Raises:
        ValueError: Such a file would have to change, without `overwrite`. Nothing is written.
    """
    if folder.exists() and not folder.is_dir():
        raise ValueError(f"Cannot export to {folder}: it is a file. Give a folder.")
    real = folder.resolve()
    try:
        if real.exists():
            with _locked(real):
                _settle(real)
                _switch(real, _changes(real, files, overwrite))
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        with draft_in(real.parent, is_folder=True) as draft:
            for name, content in _changes(draft, files, overwrite).items():
                _write(draft / name, content)
            draft.rename(real)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(folder)) from None


def _changes(folder: Path, files: Mapping[str, bytes], overwrite: bool) -> dict[str, bytes | None]:
    """The new content of each file that changes, or None for one that goes. The manifest leads."""
    earlier, digests = _read_manifest(folder), {name: _digest(files[name]) for name in files}
    changes: dict[str, bytes | None] = {}
    for name in sorted(earlier.keys() | files.keys()):
        path, wanted = folder / name, digests.get(name)
        clear_drafts(path.parent)
        present = _digest(path.read_bytes()) if path.exists() else None
        if present == wanted:
            continue
        is_users = present not in (None, earlier.get(name))
        holds_model = path.suffix in (".cpp", ".a") and not name.startswith("example/")
        if is_users and (wanted == earlier.get(name) or not (wanted or holds_model)):
            # The user edited it, and it need not change or holds nothing that could be linked.
            digests[name] = earlier[name]
        elif is_users and name == README:
            del digests[name]
        elif is_users and not overwrite:
            raise ValueError(
                f"{path} is not as an export left it, so nothing was written. Move it away, or "
                "export to another folder. To replace it, give overwrite=True."
            )
        else:
            # If the user has made it a link, the file at its other end is the one to update.
            changes[os.path.relpath(path.resolve(), folder)] = files.get(name)
    return {_MANIFEST: json.dumps(digests, indent=0).encode()} | changes


def _read_manifest(folder: Path) -> dict[str, str]:
    path = folder / _MANIFEST
    try:
        listed = json.loads(path.read_bytes()).items() if path.exists() else ()
    except (ValueError, AttributeError):
        raise ValueError(f"{path} is damaged. Export to another folder.") from None
    return {name: digest for name, digest in listed if name[:1] != "/" and ".." not in name}


def _switch(folder: Path, changes: Mapping[str, bytes | None]) -> None:
    switch = folder / _SWITCH
    # Not ending in .cpp, they are hidden from a build that gathers every source in the folder.
    stored = {name: quote(name, safe="") + "~" for name in changes}
    with draft_in(folder, is_folder=True) as draft:
        (draft / "old").mkdir()
        for name, content in changes.items():
            _write(draft / "new" / stored[name], content)
            if (folder / name).exists():
                shutil.copy2(folder / name, draft / "old" / stored[name])
                if content is not None:
                    shutil.copymode(folder / name, draft / "new" / stored[name])
        if not _link(draft / "current", "old"):
            _replace_one_by_one({folder / name: draft / "new" / stored[name] for name in changes})
            return
        draft.rename(switch)
    try:
        for name in changes:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            target = os.path.relpath(switch / "current" / stored[name], (folder / name).parent)
            (switch / "link").symlink_to(target)
            (switch / "link").replace(folder / name)
        (switch / "link").symlink_to("new")
        (switch / "link").replace(switch / "current")
    finally:
        _settle(folder)


def _settle(folder: Path) -> None:
    """Replaces each link of a switch with the file that it shows, whether old or new."""
    switch = folder / _SWITCH
    for name in {path.name for side in ("old", "new") for path in (switch / side).glob("*~")}:
        path = folder / unquote(name[:-1])
        if path.is_symlink() and _SWITCH in path.readlink().parts:
            path.resolve().replace(path) if path.exists() else path.unlink()
        with suppress(OSError):
            # Prunes the folders that this leaves empty, and stops at the first that is not.
            os.removedirs(path.parent)
    if switch.exists():
        shutil.rmtree(switch)


def _link(path: Path, target: str) -> bool:
    """False on a file system that has no links, such as a memory card's."""
    try:
        path.symlink_to(target)
    except OSError as error:
        if error.errno not in (errno.EPERM, errno.EOPNOTSUPP, errno.ENOSYS):
            raise
    return path.is_symlink()


def _replace_one_by_one(drafts: Mapping[Path, Path]) -> None:
    """Every old file goes before a new one comes, so that a mixture can never be built."""
    for path in list(drafts)[1:]:
        path.unlink(missing_ok=True)
    for path, draft in drafts.items():
        if draft.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Exports to one folder take turns, where the file system has locks."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _write(path: Path, content: bytes | None) -> None:
    if content is not None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
