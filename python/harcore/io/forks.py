"""A forked child inherits polars' pool without its threads, so that parsing would never end."""

import os
import re
from contextlib import suppress
from pathlib import Path

import polars as pl

#: The process that has read logs.
_READERS: set[int] = set()
#: Linux's flag for a process that was forked, and has not run another program since.
_FORKED = 0x40


def require_polars_threads() -> None:
    if {os.getpid()} != _READERS and (_READERS or _lacks_threads()):
        raise RuntimeError(
            "This process was forked from one that had read logs or used polars, so reading here "
            'would hang. Start it with multiprocessing.get_context("spawn").'
        )
    _READERS.add(os.getpid())


def _lacks_threads() -> bool:
    """Only Linux, where forking is the default, shows this."""
    with suppress(OSError):
        flags = int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6])
        names = {own: own.read_bytes() for own in Path("/proc/self/task").glob("*/comm")}
        pl.thread_pool_size()  # This starts the threads, unless polars believes that they run.
        if flags & _FORKED and set(Path("/proc/self/task").glob("*/comm")) <= set(names):
            return not any(re.match(rb"polars-\d", name) for name in names.values())
    return False
