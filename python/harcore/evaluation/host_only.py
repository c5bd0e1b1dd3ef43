"""Lets a scikit-learn classifier that does not compile be scored beside those that do."""

import pickle
from dataclasses import dataclass
from functools import cached_property
from typing import Any


@dataclass(frozen=True, eq=False)
class HostOnlyModel:
    """A fitted scikit-learn pipeline, for rows of features. It has no stream and no export.

    Attributes:
        pipeline: The estimator, after any imputer and scaler that `train` would put before it.
        reason: Why it does not compile.
    """

    pipeline: Any
    reason: str
    precision = "float32"
    can_learn = False
    n_parameters = 0

    def predict(self, X: Any) -> Any:
        # A step with copy=False writes over its input.
        return self.pipeline.predict(X.copy())

    def predict_one(self, x: Any) -> Any:
        return self.predict(x[None])[0]

    @cached_property
    def nbytes(self) -> int:
        """The size of its pickle."""
        return len(pickle.dumps(self.pipeline))
