"""Fits the decision stage on windows that the classifier has not seen.

Its own training rows would flatter it: a threshold taken from those rejects far more of a new
wearer's windows than was asked for.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harcore import _core
from harcore.data.labels import rank_in_class
from harcore.data.window_index import WindowIndex
from harcore.data.windows import Indices
from harcore.features.affine import Reals
from harcore.pipeline.decisions import ONE
from harcore.pipeline.stages.decision import DecisionSpec
from harcore.training.familiarity import ClassSpread

Fixed = NDArray[np.int32]

_FOLDS = 3
# The next three are in nats of calibrated evidence. Changes are for a step of a quarter of a
# window, and stop where more would only suit recordings of one activity and lose short bouts.
_PRIOR_WEIGHTS = (0, 0.16, 0.32)
_CHANGES = (0, 0.4, 0.8, 1.6, 3.2)
_UNTUNED_CHANGE = 0.4
#: Another person lies this much farther than the same one's other windows, in log2 of the distance
#: to the nearest row and of the class's spread. Their odds are this share as sharp.
_STRANGER_DISTANCE, _STRANGER_SPREAD, _STRANGER_SHARPNESS = 0.7, 1.45, 0.5
#: Novelty is capped this far above this quantile, so that one wild window soon passes.
_CAP_QUANTILE, _CAP_MARGIN = 0.995, 1.45
#: No window this familiar is unknown, even after training on signals that repeat exactly.
_SURELY_FAMILIAR = -2
_LONGEST_WAIT_SECONDS = 3
_WINDOWS_FOR_SHARPNESS = 4000
#: Otherwise a few wearers who are misread with no close second would dim every confidence.
_LEAST_CHANCE = 1e-4


@dataclass(frozen=True)
class DecisionOptions:
    """`train`'s arguments for the decision stage, checked."""

    reject: float = 0.02
    smoothing: float | str = "auto"

    def __post_init__(self) -> None:
        if not (isinstance(self.reject, Real) and 0 <= self.reject < 1):
            raise ValueError(f"reject must be a share from 0 to below 1, not {self.reject!r}.")
        is_number = isinstance(self.smoothing, Real) and 0 <= float(self.smoothing) <= 100
        if not is_number and self.smoothing != "auto":
            raise ValueError(f'smoothing must be "auto" or from 0 to 100, not {self.smoothing!r}.')


class Assessed(NamedTuple):
    """The engine's `assess` of windows in time order, with their recordings."""

    costs: Fixed
    assessments: Fixed
    recordings: Indices


class Smoothing(NamedTuple):
    """The cost of a change of class, and how many times the odds halve for each unit of cost."""

    change: float
    sharpness: float
    offline_sharpness: float


@dataclass(frozen=True, eq=False)
class Calibration:
    """All that training chose for the decision stage, in any precision.

    Attributes:
        novelties: The averaged novelty of held-out windows, for a threshold at any `reject`.
        shortest_events: In windows, for each class and then for one that is taught later.
    """

    reject: float
    spread: ClassSpread
    priors: Reals
    smoothing: Smoothing
    novelty_rate: int
    novelties: Reals
    usual_novelty: float
    most_novelty: float
    shortest_events: Reals

    def spec(self, unknown: int, units: Reals | None, distance_gain: float) -> DecisionSpec:
        """`distance_gain` is how much longer distances are in this precision than in floats."""
        fields = self.spread.fields(units)
        threshold = np.quantile(self.novelties, 1 - self.reject) - self.usual_novelty
        usual = fields["usual_spread"] + round(ONE * (self.usual_novelty + np.log2(distance_gain)))
        most = round(ONE * (self.most_novelty - self.usual_novelty))
        return DecisionSpec(
            **fields,
            unknown=unknown,
            change=_fixed(self.smoothing.change),
            sharpness=_fixed_sharpness(self.smoothing.sharpness),
            offline_sharpness=_fixed_sharpness(self.smoothing.offline_sharpness),
            novelty_rate=self.novelty_rate,
            usual_novelty=usual,
            most_novelty=min(most, _core.LARGEST_NOVELTY),
            threshold=round(ONE * threshold) if self.reject else _core.REJECTS_NOTHING,
            priors=_fixed(self.priors),
            shortest_events=self.shortest_events.clip(1, _core.MOST_EVENT_WINDOWS),
        )


#: Assessing takes this from each novelty, which keeps any that is likely within the core's range.
_ASSESSING_OFFSET = -12


def assessing_spec(spread: ClassSpread) -> DecisionSpec:
    """A stage that only measures, for a float classifier."""
    plain, classes = Smoothing(0, 1, 1), len(spread.means)
    rules = np.zeros(classes), plain, 1, np.zeros(1), _ASSESSING_OFFSET, 1000
    return Calibration(0, spread, *rules, np.ones(classes + 1)).spec(_core.UNKNOWN, None, 1)


def inner_splits(index: WindowIndex, rows: Indices) -> tuple[bool, list[tuple[Indices, Indices]]]:
    """Whether they hold out people, and each one's training and held-out rows. With one subject
    they hold out a third of each class's time."""
    subjects = np.zeros(1) if index.subjects is None else index.subjects[rows]
    groups = np.unique(subjects, return_inverse=True)[1]
    by_subject = bool(groups.any())
    if not by_subject:
        rank, total = rank_in_class(index.classes[rows])
        groups = rank * _FOLDS // total
    sides = [
        (rows[groups % _FOLDS != fold], rows[groups % _FOLDS == fold]) for fold in range(_FOLDS)
    ]
    return by_subject, [(index.clear_of(known, held), held) for known, held in sides if len(held)]


def calibrate(
    options: DecisionOptions,
    held_out: Assessed,
    codes: Indices,
    spread: ClassSpread,
    *,
    counts: Indices,
    bouts: Reals,
    shape: tuple[int, int, float],
    of_strangers: bool,
    has_distance: bool,
) -> Calibration:
    """Chooses the stage's settings.

    Args:
        codes: The held-out windows' true classes.
        counts: Each class's windows in training.
        bouts: Each class's median bout, in samples.
        shape: The window, the step and the rate.
        of_strangers: Whether the windows are of people whom their classifiers had not met.
        has_distance: Whether the classifier is a kNN, whose distance is part of the novelty.
    """
    size, step, rate = shape
    priors, smoothing = _choose_smoothing(
        options.smoothing, held_out, codes, counts, min(size / step / 4, 4), of_strangers
    )
    margin = 0 if of_strangers else _STRANGER_SPREAD + _STRANGER_DISTANCE * has_distance
    own = held_out.assessments[:, 0].clip(min=ONE * (_SURELY_FAMILIAR - _ASSESSING_OFFSET))
    most = np.quantile(own, _CAP_QUANTILE) + ONE * _CAP_MARGIN
    capped = np.minimum(held_out.assessments, np.array([most, 2**31 - 1]).astype(np.int32))
    # About two windows' length.
    novelty_rate = int(np.clip(round(128 * step / size), 1, 256))
    averaged = _core.average_novelty(held_out.costs, capped, held_out.recordings, novelty_rate)
    novelties = (averaged / ONE + _ASSESSING_OFFSET).clip(min=_SURELY_FAMILIAR) + margin
    waits = np.minimum(np.append(bouts, np.median(bouts)) / 2, _LONGEST_WAIT_SECONDS * rate)
    return Calibration(
        options.reject,
        spread,
        priors,
        smoothing,
        novelty_rate,
        novelties,
        float(np.median(novelties)),
        float(most / ONE + _ASSESSING_OFFSET + margin),
        np.ceil(waits / step),
    )


def _choose_smoothing(
    wanted: float | str,
    held_out: Assessed,
    codes: Indices,
    counts: Indices,
    overlap: float,
    tune: bool,
) -> tuple[Reals, Smoothing]:
    """The classes' priors, and the smoothing."""

    def totals(weight: float, change: float, offline: bool) -> Fixed:
        return _core.smooth(*held_out, _fixed(weight * rarity), _fixed(change), offline)

    def fitted(weight: float, change: float, offline: bool) -> float:
        sharpness = _fit_sharpness(totals(weight, change, offline), codes)
        return sharpness if tune else sharpness * _STRANGER_SHARPNESS

    rarity = -np.log(counts + 1.0)
    rarity -= rarity.mean()
    # Each classifier's costs have a scale of their own. This is what one nat is on it.
    nat = 1 / (np.log(2) * _fit_sharpness(totals(0, 0, False), codes))
    weights = np.multiply(_PRIOR_WEIGHTS if tune and wanted != 0 else [0], nat)
    changes = np.multiply(_CHANGES if tune else [_UNTUNED_CHANGE], nat * overlap)
    if not isinstance(wanted, str):
        changes = np.array([wanted * nat])
    merit = _merit_of(codes, len(counts))
    weight, change = max(
        product(weights, changes), key=lambda pair: merit(totals(pair[0], pair[1], False))
    )
    sharpness = fitted(weight, change, False), fitted(weight, change, True)
    return weight * rarity, Smoothing(change, *sharpness)


def _merit_of(codes: Indices, classes: int) -> Callable[[Fixed], float]:
    """Mostly macro F1. Some accuracy keeps rare classes from swamping the common ones, and there
    each change to a wrong label counts as one more wrong window."""
    true = np.bincount(codes, minlength=classes)

    def merit(totals: Fixed) -> float:
        labels = totals.argmin(axis=1)
        right = np.bincount(codes[labels == codes], minlength=classes)
        f1 = 2 * right / np.maximum(true + np.bincount(labels, minlength=classes), 1)
        flickers = np.count_nonzero((labels != codes)[1:] & (labels[1:] != labels[:-1]))
        return float(0.8 * f1[true > 0].mean() + 0.2 * (right.sum() - flickers) / len(codes))

    return merit


def _fit_sharpness(totals: Fixed, codes: Indices) -> float:
    """The one under which the true classes are likeliest."""
    from scipy.optimize import minimize_scalar

    some = slice(None, None, len(codes) // _WINDOWS_FOR_SHARPNESS + 1)
    behind = (totals[some] / ONE).astype(np.float32)
    true = np.arange(len(behind)), codes[some]
    # One made-up window goes to its runner-up, so that a few that are all right are no certainty.
    margin = float(np.median(np.sort(behind, axis=1)[:, :2].sum(axis=1)))

    def surprise(log_sharpness: float) -> float:
        odds = np.exp2(np.maximum(behind * np.float32(-(2**log_sharpness)), -60))
        chances = (odds[true] / odds.sum(axis=1, dtype=float)).clip(min=_LEAST_CHANCE)
        return float(margin * 2**log_sharpness - np.log2(chances).sum())

    return float(2 ** minimize_scalar(surprise, bounds=(-4, 6), options={"xatol": 0.02}).x)


def _fixed(costs: Any) -> Any:
    fixed = np.rint(np.multiply(costs, ONE)).clip(-_core.LARGEST_COST, _core.LARGEST_COST)
    return fixed.astype(np.int32)


def _fixed_sharpness(sharpness: float) -> int:
    return int(np.clip(round(256 * sharpness), 1, 2**16 - 1))
