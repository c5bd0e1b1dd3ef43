"""What a device can tell of a model: its names and its input, in a form that needs no parser."""

import json
import struct
import zlib
from collections.abc import Sequence
from typing import Any

from harcore.data.channels import Layout
from harcore.pipeline.stages.front_end import WindowSpec


def description(
    classes: Sequence[Any],
    features: int,
    feature_names: Sequence[str] | None,
    layout: Layout | None = None,
    window: WindowSpec | None = None,
    unknown: Any = None,
) -> bytes:
    """The section that docs/model-format.md lays out, and format/description.hpp reads."""
    channels, units = (layout.channels, layout.units) if layout else ((), ())
    counts = None if window is None else window.unit_per_count
    head = struct.pack(
        "<7If",
        zlib.crc32(json.dumps([channels, units, features, feature_names]).encode()),
        len(classes),
        features,
        len(channels),
        *((window.size, window.step) if window else (0, 0)),
        counts is not None,
        layout.rate if layout else 0,
    )
    scales = b"" if counts is None else counts.astype("<f4").tobytes()
    last = "unknown" if unknown is None else unknown
    text = b"".join(map(_terminated, (*classes, *channels, *(unit or "" for unit in units), last)))
    return head + scales + text + bytes(-len(text) % 4)


def _terminated(name: Any) -> bytes:
    raw = name if isinstance(name, bytes) else str(name).encode(errors="replace")
    return raw.partition(b"\0")[0] + b"\0"
