"""Finds how a log's sensors were worn before any of it is predicted."""

from collections.abc import Callable, Iterator
from itertools import chain

import numpy as np

from harcore.data.resampling import Chunk
from harcore.io.stream.session import Run

_SECONDS = 60


def placed(runs: Iterator[Run], rate: float, find: Callable[[np.ndarray], object]) -> Iterator[Run]:
    """The same runs, once `find` has had their first minute. Only that is held in memory."""
    wanted = round(_SECONDS * rate)
    held, first, count = list[Run](), list[Chunk](), 0
    for run in runs:
        begun = len(first)
        for chunk in run.chunks:
            first.append(chunk)
            if (count := count + len(chunk)) >= wanted:
                break
        held.append(Run(run.subject, chain(first[begun:], run.chunks)))
        if count >= wanted:
            break
    if first:
        find(np.concatenate([chunk.samples for chunk in first])[:wanted])
    yield from chain(held, runs)
