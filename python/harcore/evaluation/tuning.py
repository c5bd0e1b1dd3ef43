"""Searches for an estimator's settings. It is given training rows, and splits of those."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Real
from typing import Any

from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid, ParameterSampler

from harcore.classifiers.family import Grid
from harcore.data.windows import Indices
from harcore.evaluation.cross_validation import Experiment, Fit, Settings, cross_validate
from harcore.evaluation.splits import Split
from harcore.evaluation.workers import Workers, no_progress

#: Trials that are drawn at random before a Gaussian process takes over.
_RANDOM_TRIALS = 3


@dataclass(frozen=True)
class Trial:
    """One choice of settings, and how it did.

    Attributes:
        settings: A value for each parameter that was searched.
        f1: Macro F1, pooled over the validation splits, or 0 if a fit failed.
        seconds: The time that fitting and scoring took.
        error: Why a fit failed, if one did.
    """

    settings: Settings
    f1: float
    seconds: float
    error: str | None = None


def best_of(trials: Sequence[Trial]) -> Trial:
    """The first of the highest scoring. Raises ValueError if every trial failed."""
    finished = [trial for trial in trials if trial.error is None]
    if not finished:
        raise ValueError(f"Every trial failed. The first said: {trials[0].error}")
    return max(finished, key=lambda trial: trial.f1)


@contextmanager
def without_fit_warnings() -> Iterator[None]:
    """A fit that stops short of converging is judged by its score, like any other."""
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # A small fold may have hardly more windows than classes.
        warnings.filterwarnings("ignore", "The number of unique classes")
        yield


@without_fit_warnings()
def fit_estimator(estimator: Any, settings: Settings, data: Any, rows: Indices) -> Fit:
    """Fits a copy with these settings. Bind the first two, and it is an `Experiment`'s `fit`."""
    copy = clone(estimator).set_params(**settings)
    return Fit({"estimator": copy.fit(data.X[rows], data.y[rows])})


@dataclass(frozen=True)
class Tuner:
    """Scores settings of `estimator` by their macro F1 over `splits` of `data`.

    `fit` takes and gives what `fit_estimator` does.
    """

    estimator: Any
    data: Any
    splits: Sequence[Split]
    workers: Workers = field(default_factory=Workers)
    fit: Callable[[Any, Settings, Any, Indices], Fit] = fit_estimator

    def grid(self, grid: Grid, most: int | None = None, seed: int = 0) -> list[Trial]:
        """Tries every point, or `most` of them drawn at random."""
        points = ParameterGrid(grid)
        if most is not None and most < len(points):
            points = ParameterSampler(grid, most, random_state=seed)
        return self._try(list(points), self.workers)

    def bayesian(self, grid: Grid, trials: int, timeout: float | None, seed: int) -> list[Trial]:
        """Starts from the estimator's own settings. No trial begins after `timeout` of fitting.

        The same seed and scores give the same trials, so with a checkpoint a search that was
        killed replays what it had finished, and carries on as if it had never stopped.
        """
        optuna = _optuna()
        choices = {name: _distribution(optuna, values) for name, values in grid.items()}
        with warnings.catch_warnings(action="ignore"):
            sampler = optuna.samplers.GPSampler(seed=seed, n_startup_trials=_RANDOM_TRIALS)
        study = optuna.create_study(direction="maximize", sampler=sampler)
        own = self.estimator.get_params()
        study.enqueue_trial({n: list(v).index(own[n]) for n, v in grid.items() if own[n] in v})
        done: list[Trial] = []
        quiet = replace(self.workers, progress=no_progress)
        with self.workers.progress(self._stage) as progress:
            while len(done) < trials:
                progress(len(done), trials)
                asked = study.ask(choices)
                settings = {name: grid[name][asked.params[name]] for name in grid}
                # A point that is proposed again keeps its score, and costs no time.
                repeats = [replace(t, seconds=0) for t in done if t.settings == settings]
                done += repeats[:1] or self._try([settings], quiet)
                study.tell(asked, done[-1].f1)
                if timeout is not None and sum(trial.seconds for trial in done) >= timeout:
                    break
        return done

    def _try(self, points: list[Settings], workers: Workers) -> list[Trial]:
        fits = [partial(self.fit, self.estimator, settings) for settings in points]
        experiments = [Experiment(fit, self.data, self.splits) for fit in fits]
        outcomes = cross_validate(self._stage, experiments, workers, keep_going=True)
        return [
            Trial(settings, o.scores["estimator"].f1 if o.scores else 0, o.seconds, o.error)
            for settings, o in zip(points, outcomes, strict=True)
        ]

    @property
    def _stage(self) -> str:
        return f"Tuning {type(self.estimator).__name__}"


def _distribution(optuna: Any, values: Sequence[Any]) -> Any:
    """optuna picks an index into `values`. Numbers are ordered, so near indices score alike."""
    if all(isinstance(value, Real) for value in values):
        return optuna.distributions.IntDistribution(0, len(values) - 1)
    return optuna.distributions.CategoricalDistribution(range(len(values)))


def _optuna() -> Any:
    import optuna

    # It would log every trial, with indices where the reader expects values.
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna
