"""A little of the user's data, from all through it, for a self-test or a profile."""

from typing import Any

import numpy as np

from harcore._base.arguments import whole_number
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.pipeline.model import Model

_MOST_PLACES = 12


def excerpt(model: Model, data: Recordings | Table, windows: int, *, learn: bool) -> dict[str, Any]:
    """About that many windows, as the `rows` or `samples` of `profile`, and its `labels`."""
    whole_number("windows", windows, 1, 10**7)
    if isinstance(data, Table):
        kept = _spread(len(data.X), windows)
        return {"rows": data.X[kept]} | ({"labels": data.y[kept]} if learn else {})
    data = model._conform(data)
    stretches, owners = data.stretches, data.stretch_recording
    if learn and len(owners) == 0:
        raise ValueError("The data has no labels to learn from.")
    if len(owners):
        pieces = [
            data[r].samples[b:e]
            for r, b, e in zip(owners.tolist(), stretches.begin, stretches.end, strict=True)
        ]
    else:
        pieces = [recording.samples for recording in data]
    assert model.step is not None
    wanted = model._reach + (windows - 1) * model.step
    places = _spread(len(pieces), min(_MOST_PLACES, max(wanted // (4 * model._reach), 1)))
    # Where those pieces are too short to make up the windows, more pieces are taken.
    each = -(-wanted // len(places))
    if any(len(pieces[place]) < each for place in places):
        places = _spread(
            len(pieces), max(len(places), wanted * len(pieces) // sum(map(len, pieces)) + 1)
        )
    parts = [pieces[place][:each] for place in places]
    given = {"samples": np.concatenate(parts)[:wanted]}
    if learn:
        given["labels"] = np.repeat(stretches.labels[places], list(map(len, parts)))[:wanted]
    return given


def _spread(count: int, most: int) -> Any:
    """At most `most` evenly spaced indexes below `count`."""
    return np.linspace(0, count - 1, min(count, most)).astype(np.intp)
