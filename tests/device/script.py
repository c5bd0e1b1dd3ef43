"""Calls of the C API, for script.c to make on a device."""

import struct
from enum import IntEnum

import numpy as np

NO_LABEL = 0xFFFF
KINDS = [
    "load",
    "push",
    "push_counts",
    "predict",
    "reset",
    "save",
    "restore",
    "scores",
    "features",
    "news",
    "learn_last",
    "last_taught",
    "undo",
    "forget",
    "add_class",
    "find_placement",
    "placement",
]
Status = IntEnum(
    "Status",
    "OK NOT_READY CORRUPT TOO_NEW OTHER_MODEL UNSUPPORTED NO_ROOM BAD_INPUT BAD_LABEL"
    " OTHER_INPUT OTHER_CLASSES WRITE_FAILED NO_EVENT TOO_OLD",
    start=0,
)


def call(kind, content=b"", label=NO_LABEL, *, room=None):
    """`room` is the bytes for `load` or `save`, the samples for `learn_last`, or else floats."""
    room = room or {"save": 60_000, "scores": 16, "features": 1000}.get(kind, 0)
    count = len(content) if isinstance(content, np.ndarray) else room
    raw = content.tobytes() if isinstance(content, np.ndarray) else bytes(content)
    return (
        struct.pack("<4I", KINDS.index(kind), len(raw), count, label) + raw + bytes(-len(raw) % 8)
    )


def results(output):
    """Each call's bytes if it succeeded, and otherwise its status."""
    found, at = [], 0
    while at < len(output):
        status, size = struct.unpack_from("<2I", output, at)
        found.append(Status(status) if status else output[at + 8 : at + 8 + size])
        at += 8 + size + -size % 8
    return found
