"""Small files that share a layout are parsed together, by the schema of the first."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, starmap
from typing import Any

import numpy as np

from harcore.io.archives import InputFile
from harcore.io.formats.delimited import Delimited, Parser
from harcore.io.formats.text import BLOCK_BYTES, Text, after_lines
from harcore.io.infer.timing import Timing, is_dated
from harcore.io.log import Log
from harcore.io.schema import EVERY_ROW

#: In a longer file, inference takes little of the time.
SMALL = 1 << 18
#: Beyond this many bytes of cells, files are parsed again when they stream.
_MOST_HELD = 1 << 26
#: How far a rate may be from the first file's, and be the same.
_SAME_RATE = 3e-4


class Alike:
    """`alone` opens a file by itself, and `kind_of` says what else its schema depends on."""

    def __init__(
        self,
        alone: Callable[[InputFile], Log | None],
        kind_of: Callable[[InputFile], object],
        max_gap: float,
    ) -> None:
        self._alone, self._kind_of, self._max_gap, self._held = alone, kind_of, max_gap, 0
        self._firsts: dict[object, tuple[Log, bytes]] = {}

    def logs(self, files: Sequence[InputFile]) -> Iterator[Log | None]:
        """In no particular order."""
        waiting: dict[object, list[tuple[InputFile, bytes]]] = {}
        size = 0
        for file in files:
            data = file.read(SMALL) if file.path is not None and len(files) > 1 else b""
            if not 0 < len(data) < SMALL:
                yield self._alone(file)
                continue
            key = (
                self._kind_of(file),
                re.sub(rb"[-+.\d]+", b"", data[: data.find(b"\n", 0, 999) + 1]),
            )
            if key in self._firsts and data.startswith(header := self._firsts[key][1]):
                waiting.setdefault(key, []).append((file, data[len(header) :].rstrip(b"\r\n")))
                size += len(data)
            else:
                yield (log := self._alone(file))
                if log is not None and (dialect := log.schema.dialect) and _can_lead(log):
                    header = data[: len(data) - len(after_lines(data, dialect.header_lines))]
                    self._firsts.setdefault(key, (log, header))
            if size > BLOCK_BYTES:
                yield from chain.from_iterable(starmap(self._together, waiting.items()))
                waiting, size = {}, 0
        yield from chain.from_iterable(starmap(self._together, waiting.items()))

    def _together(self, key: object, bodies: list[tuple[InputFile, bytes]]) -> Iterator[Log | None]:
        """A file with anything but whole rows, or with another kind of clock, is opened alone."""
        first = self._firsts[key][0]
        schema, usual = first.schema, first.timings[EVERY_ROW]
        assert usual is not None
        used = [column.number for column in schema.roles["channel"]]
        parser = Parser(schema, used, False)
        cells = parser.tidy(b"\n".join([*(body for _, body in bodies), b""]))[1]
        edges = np.cumsum([0] + [body.count(b"\n") + 1 for _, body in bodies]).tolist()
        if cells is None or len(cells) != edges[-1]:
            yield from (self._alone(file) for file, _ in bodies)
            return
        time = schema.times_in(cells)[0]
        whole = np.isfinite(time + sum(cells.to_series(n - 1).to_numpy() for n in used))
        whole &= cells.to_series(parser.least - 1).is_not_null().to_numpy()
        regular = np.abs(np.diff(time, prepend=0) * usual.sample_rate.hz - 1) <= (
            usual.sample_rate.jitter or -1
        )
        regular[edges[:-1]] = usual.together is None
        self._held += int(cells.estimated_size())
        are_whole, are_regular = (
            np.logical_and.reduceat(own, edges[:-1]) for own in (whole, regular)
        )
        for n, (file, body) in enumerate(bodies):
            own, timing = time[edges[n] : edges[n + 1]], usual
            fits = are_whole[n] and (body.isascii() or _is_utf8(body, parser.dialect.encoding))
            if fits and schema.roles["time"]:
                drift = abs((own[-1] - own[0]) * usual.sample_rate.hz - len(own) + 1)
                if not (are_regular[n] and drift <= _SAME_RATE * len(own)):
                    timing = Timing.of(own, self._max_gap) or usual
                    fits = (
                        timing is not usual
                        and 0.2 < timing.sample_rate.hz / usual.sample_rate.hz < 5
                    )
                    fits &= timing.together == usual.together and (np.diff(own) < 0).mean() < 0.02
                fits &= is_dated(own[0]) == is_dated(first.start)
            if not fits:
                yield self._alone(file)
                continue
            held = cells.slice(edges[n], len(own)) if self._held < _MOST_HELD else None
            source = Delimited(Text(file, parser.dialect.encoding), held)
            measured: dict[str, Any] = {"timings": {EVERY_ROW: timing}, "start": own[0]}
            yield replace(first, format=source, fields=file.fields, **measured)


def _can_lead(log: Log) -> bool:
    """Whether its schema says nothing that only its own rows show."""
    schema = log.schema
    is_plain = list(log.timings) == [EVERY_ROW] and not any(c.renews for c in schema.signals)
    return (
        is_plain
        and all(log.timings.values())
        and not schema.doubt
        and bool(schema.roles["channel"])
    )


def _is_utf8(body: bytes, encoding: str) -> bool:
    return encoding == "utf-8" and body.decode(errors="replace").encode() == body
