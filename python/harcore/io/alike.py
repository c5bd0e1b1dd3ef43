"""Small files that share a layout are parsed together, by the schema of the first."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from harcore.data.resampling import Times
from harcore.io.archives import InputFile
from harcore.io.formats.delimited import Delimited, Parser
from harcore.io.formats.text import Text, after_lines
from harcore.io.infer.timing import Timing, is_dated
from harcore.io.log import Log
from harcore.io.schema import EVERY_ROW

#: In a longer file, inference takes little of the time. So many files are parsed at once.
_SMALL, _AT_ONCE = 1 << 18, 128
#: Beyond this many bytes, files are parsed again when they stream.
_MOST_HELD = 1 << 27
#: How far a rate may be from the first file's, and be the same.
_SAME_RATE = 3e-4

Bodies = list[tuple[InputFile, bytes]]


def open_alike(
    files: Sequence[InputFile], alone: Callable[[InputFile], Log | None],
    kind_of: Callable[[InputFile], object], max_gap: float,
) -> Iterator[Log | None]:  # fmt: skip
    """In no particular order.

    `alone` opens a file by itself, and `kind_of` says what else its schema depends on.
    """
    firsts: dict[object, tuple[Log, bytes]] = {}
    size = 0
    for start in range(0, len(files), _AT_ONCE):
        waiting: dict[object, Bodies] = {}
        for file in files[start : start + _AT_ONCE]:
            data = file.read(_SMALL) if file.path is not None and len(files) > 1 else b""
            key = kind_of(file), re.sub(rb"[-+.\d]+", b"", data[: data.find(b"\n", 0, 999) + 1])
            is_small = 0 < len(data) < _SMALL
            if is_small and key in firsts and data.startswith(header := firsts[key][1]):
                waiting.setdefault(key, []).append((file, data[len(header) :].rstrip(b"\r\n")))
                size += len(data)
                continue
            yield (log := alone(file))
            if is_small and log and (dialect := log.schema.dialect) and _can_lead(log):
                body = after_lines(data, dialect.header_lines)
                firsts.setdefault(key, (log, data.removesuffix(body)))
        for own, bodies in waiting.items():
            logs = dict(_together(firsts[own][0], bodies, max_gap, size < _MOST_HELD))
            yield from (logs.get(file.name) or alone(file) for file, _ in bodies)


def _can_lead(log: Log) -> bool:
    """Whether its schema says nothing that only its own rows show."""
    schema = log.schema
    is_plain = list(log.timings) == [EVERY_ROW] and log.timings[EVERY_ROW] and not schema.renews
    return bool(is_plain and schema.roles["channel"] and not schema.doubt)


def _together(first: Log, bodies: Bodies, max_gap: float, holds: bool) -> Iterator[tuple[str, Log]]:
    """Those that have only whole rows, in the first one's encoding and with its kind of clock."""
    used = [column.number for column in first.schema.roles["channel"]]
    parser = Parser(first.schema, used, False)
    cells = parser.tidy(b"\n".join([*(body for _, body in bodies), b""]))[1]
    edges = np.cumsum([0] + [body.count(b"\n") + 1 for _, body in bodies]).tolist()
    if cells is None or len(cells) != edges[-1]:
        return
    time, encoding = first.schema.times_in(cells)[0], parser.dialect.encoding
    whole = np.isfinite(time + sum(cells.to_series(n - 1).to_numpy() for n in used))
    whole &= cells.to_series(parser.least - 1).is_not_null().to_numpy()
    for (file, body), begin, end in zip(bodies, edges, edges[1:], strict=False):
        is_text = body.isascii() or body.decode(encoding, "replace").encode() == body
        if is_text and whole[begin:end].all() and (own := _timing(first, time[begin:end], max_gap)):
            source = Delimited(Text(file, encoding), cells[begin:end] if holds else None)
            log = replace(first, format=source, fields=file.fields, start=time[begin])
            yield file.name, replace(log, timings={EVERY_ROW: own})


def _timing(first: Log, time: Times, max_gap: float) -> Timing | None:
    """None if these times may be in another unit than the first log's."""
    usual = first.timings[EVERY_ROW]
    if usual is None or not first.schema.roles["time"]:
        return usual
    if is_dated(time[0]) != is_dated(first.start):
        return None
    hz, jitter = usual.sample_rate.hz, usual.sample_rate.jitter
    errors = np.diff(time) * hz - 1
    is_steady = usual.together is None and np.abs(errors).max(initial=0) <= (jitter or -1)
    if is_steady and abs(errors.sum()) <= _SAME_RATE * len(time):
        return usual
    own = Timing.of(time, max_gap)
    is_like = own and 0.2 < own.sample_rate.hz / hz < 5 and own.together == usual.together
    return own if is_like and (errors < -1).mean() < 0.02 else None
