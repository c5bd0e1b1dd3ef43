"""Bayesian search for a network's settings, as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import GroupShuffleSplit, check_cv
from sklearn.utils.validation import check_is_fitted

from harcore._base.arguments import seed_from, whole_number
from harcore._base.extras import require
from harcore._base.files import PathLike
from harcore.classifiers.family import Grid
from harcore.data.labels import as_labels
from harcore.deep.network import as_windows, finite
from harcore.evaluation.cross_validation import Arrays
from harcore.evaluation.grids import GRIDS
from harcore.evaluation.splits import Split
from harcore.evaluation.tuning import Tuner, best_of
from harcore.evaluation.workers import Workers


@dataclass(eq=False, repr=False)
class BayesianSearch(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Finds the settings with the best macro F1, by optuna's Gaussian process, and refits.

    Args:
        estimator: The network whose settings are searched. It is copied, and not fitted itself.
        grid: The values that each parameter may take: by default those of the network's paper.
        n_trials: The most settings to try. The first are the estimator's own.
        timeout: Seconds of fitting, over all runs, after which no trial begins.
        cv: A scikit-learn splitter. By default 30% of the `groups` given to `fit` are held out.
        checkpoint: A folder for finished trials. A search that was killed carries on from it.
        n_jobs: Processes, among which a trial's splits are shared.
        random_state: Seeds the search and the default split.

    Attributes:
        trials_: Each trial's `settings`, `f1`, `seconds` and `error`.
        best_params_: The best trial's settings.
        best_score_: Its macro F1.
        best_estimator_: A copy of `estimator` with those settings, fitted to all of the windows.
        classes_: The labels, in the order of `predict_proba`'s columns.
    """

    estimator: Any
    grid: Grid | None = None
    _: KW_ONLY
    n_trials: int = 10
    timeout: float | None = None
    cv: Any = None
    checkpoint: PathLike | None = None
    n_jobs: int | None = 1
    random_state: Any = 0

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Runs the search, and fits the best settings. Give it the training side alone.

        Args:
            X: Raw windows, of shape (windows, samples, channels).
            y: Each window's label.
            groups: Each window's subject or recording. They are needed unless `cv` is given.

        Returns:
            This search.

        Raises:
            ValueError: If an argument is invalid, there is no way to split, or every trial fails.
            ModuleNotFoundError: If the "deep" extra is not installed.
        """
        require("optuna", "torch")
        trials = whole_number("n_trials", self.n_trials, 1, 10**6)
        check_timeout(self.timeout)
        grid, seed = self._checked_grid(), seed_from(self.random_state)
        windows = finite(as_windows(X))
        labels = as_labels(y, len(windows))
        if self.cv is not None:
            splitter = check_cv(self.cv, labels, classifier=True)
        elif groups is not None and len(np.unique(groups)) > 1:
            splitter = GroupShuffleSplit(1, test_size=0.3, random_state=seed)
        else:
            raise ValueError(
                "Windows that overlap must not be tuned on and validated on at once. Give fit the "
                "subjects or recordings as groups, at least two of them, or give cv."
            )
        splits = [Split(train, test) for train, test in splitter.split(windows, labels, groups)]
        data, workers = Arrays(windows, labels), Workers(self.n_jobs, checkpoint=self.checkpoint)
        found = Tuner(self.estimator, data, splits, workers).bayesian(
            grid, trials, self.timeout, seed
        )
        best = best_of(found)
        self.best_estimator_ = (
            clone(self.estimator).set_params(**best.settings).fit(windows, labels)
        )
        self.trials_, self.best_params_, self.best_score_ = found, best.settings, best.f1
        self.classes_ = self.best_estimator_.classes_
        return self

    def predict(self, X: Any) -> Any:
        """Returns a label for each window of `X`, as `best_estimator_.predict` does."""
        return self._best().predict(X)

    def predict_proba(self, X: Any) -> Any:
        """Returns each class's probability for each window of `X`, as `best_estimator_` does."""
        return self._best().predict_proba(X)

    def _best(self) -> Any:
        check_is_fitted(self)
        return self.best_estimator_

    def _checked_grid(self) -> Grid:
        grid = GRIDS.get(getattr(self.estimator, "family", "")) if self.grid is None else self.grid
        if not grid:
            raise ValueError("Give a grid: a list of values for each parameter to search.")
        known = self.estimator.get_params()
        for name, values in grid.items():
            if name not in known:
                raise ValueError(f"grid names {name!r}, but the parameters are: {list(known)}.")
            if isinstance(values, str) or not hasattr(values, "__len__") or len(values) == 0:
                raise ValueError(f"grid[{name!r}] must be a list of values, not {values!r}.")
        return {name: list(values) for name, values in grid.items()}


def check_timeout(seconds: object) -> None:
    """Raises ValueError unless `seconds` is None or a number, at least 0."""
    if seconds is not None and not (isinstance(seconds, Real) and float(seconds) >= 0):
        raise ValueError(f"timeout must be a number of seconds, not {seconds!r}.")
