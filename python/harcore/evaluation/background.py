"""How often a model fires on motion that is none of its activities, and the price of less."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from harcore import _core
from harcore.data.recording import Stretches
from harcore.data.recordings import Recordings
from harcore.evaluation.moments import Runs
from harcore.evaluation.scoring import streamed
from harcore.evaluation.timing import EventCounts
from harcore.pipeline.extraction import streamed_windows
from harcore.pipeline.model import Model
from harcore.pipeline.stages.decision import DecisionSpec
from harcore.training.calibration import Calibration

_REJECTS = (0, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3)


@dataclass(frozen=True)
class RejectTradeOff:
    """What one value of `train`'s `reject` gives.

    Attributes:
        reject: That value.
        false_events_per_hour: The events on the background, as a mean over the folds' models.
        missed_events: The share of the held-out bouts that got no event of their class.
    """

    reject: float
    false_events_per_hour: float
    missed_events: float


@dataclass(frozen=True)
class Background:
    """What the folds' models made of recordings that have none of their activities.

    Attributes:
        hours: The length of those recordings.
        false_events_per_hour: The events on them, as a mean over the folds' models.
        unknown: The share of their windows that were called unknown, likewise.
        reject: The value at which those two were measured.
        trade_offs: At that value and others; empty for a model with no decision stage.
    """

    hours: float
    false_events_per_hour: float
    unknown: float
    reject: float
    trade_offs: tuple[RejectTradeOff, ...]


class FoldBackground(NamedTuple):
    """One model's false events and unknown share; and by `reject`, false and held-out events."""

    false_events: int
    unknown: float
    by_reject: dict[float, tuple[int, EventCounts]]


def checked_background(background: object, data: object) -> Recordings:
    """With the channels, units and rate of `data`."""
    if not isinstance(data, Recordings):
        raise ValueError("A table has no stream, and so no events. Leave out background=.")
    if not isinstance(background, Recordings):
        raise ValueError(
            f"background must be Recordings, not {type(background).__name__}. Get them from read, "
            "or wrap samples with Recordings.from_arrays."
        )
    try:
        return background.converted_to(data.layout)
    except ValueError as error:
        raise ValueError(f"The background does not match the data. {error}") from None


def run_background(
    model: Model,
    calibration: Calibration | None,
    background: Recordings,
    held_out: Recordings,
    n_jobs: int | None,
) -> FoldBackground:
    """Runs one fold's model over the background, and over its test side, at each `reject`."""
    found = model._predict_conformed(background, n_jobs)
    if not len(found):
        raise ValueError(
            f"The background is too short: a window takes {model.window:,} samples, and its "
            f"longest recording has {max(map(len, background)):,}."
        )
    by_reject = {}
    if calibration is not None:
        rejects = sorted({*_REJECTS, calibration.reject})
        variants = [_rejecting(model, replace(calibration, reject=reject)) for reject in rejects]
        false, own = (_events(model, variants, part) for part in (background, held_out))
        stream = streamed(model, held_out, n_jobs)
        for reject, fired, events in zip(rejects, false, own, strict=True):
            by_reject[reject] = len(fired.recording), EventCounts.of(stream, events)
    unknown = float(np.mean(found.labels == model.unknown))
    return FoldBackground(len(found.events()), unknown, by_reject)


def pooled_background(
    folds: Sequence[FoldBackground], background: Recordings, reject: float
) -> Background:
    hours = sum(map(len, background)) / background.rate / 3600
    trade_offs = []
    for value in (r for r in folds[0].by_reject if all(r in fold.by_reject for fold in folds)):
        false, counts = zip(*(fold.by_reject[value] for fold in folds), strict=True)
        events = sum(counts, EventCounts())
        missed = 1 - events.right / events.true if events.true else 0.0
        trade_offs.append(RejectTradeOff(value, float(np.mean(false)) / hours, missed))
    false_events, unknown = np.mean([fold[:2] for fold in folds], axis=0).tolist()
    return Background(hours, false_events / hours, unknown, reject, tuple(trade_offs))


def _rejecting(model: Model, calibration: Calibration) -> Model:
    """The model with this calibration's threshold, which is the same in every precision."""
    spec, threshold = model._spec(), calibration.spec(_core.UNKNOWN, None, 1).threshold
    return model._rebuilt(spec.with_(replace(spec[DecisionSpec], threshold=threshold)))


def _events(model: Model, variants: Sequence[Model], recordings: Recordings) -> list[Runs]:
    """Each variant's. They differ only in how they decide, so the windows are classified once."""
    assert model.window is not None
    assert model.step is not None
    windows = streamed_windows(recordings, model.window, model.step, model._reach)
    assessed, found = model._assess(model._features_of(windows.X)), []
    for variant in variants:
        rows = _core.decide(variant._engine, *assessed, windows.recording, False)[1]
        codes, recording, begin, end, _ = rows.T
        found.append(Runs(recording, Stretches(begin, end, model._labels.array[codes])))
    return found
