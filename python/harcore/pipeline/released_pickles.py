"""Opens the pickles of release 0.1.0.dev0, which name classes by modules that no longer exist.

A pickle is the documented way to save a `BoundedKNN`, so it is a model file like any other.
"""

import sys
from importlib import import_module
from types import ModuleType

_MODULES = ("knn", "knn.estimator", "knn.lsh", "model", "model.learner", "model.model")
_CLASSES = {
    "BoundedKNN": "classifiers.knn.estimator",
    "LSH": "pipeline.knn_settings",
    "Learner": "pipeline.learner",
    "Model": "pipeline.model",
}


class _Moved(ModuleType):
    def __getattr__(self, name: str) -> object:
        if name not in _CLASSES:
            raise AttributeError(name)
        return getattr(import_module(f"harcore.{_CLASSES[name]}"), name)


def register() -> None:
    sys.modules.update({f"harcore.{name}": _Moved(f"harcore.{name}") for name in _MODULES})
