"""Activity recognition from wearable sensors that keeps learning, in fixed memory."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from harcore._core import chosen_isa, supported_isas
from harcore.pipeline import released_pickles
from harcore.pipeline.decisions import Decision, Events, Predictions
from harcore.pipeline.image import ModelFileError
from harcore.pipeline.knn_settings import LSH, KnnSettings
from harcore.pipeline.model import Model, load
from harcore.pipeline.teaching import Taught

if TYPE_CHECKING:
    from harcore import datasets, deep
    from harcore.classifiers.knn.estimator import BoundedKNN
    from harcore.comparison.compare import compare
    from harcore.comparison.comparison import Comparison
    from harcore.comparison.costs import DeviceCost
    from harcore.comparison.result import ModelResult
    from harcore.data.recording import Recording
    from harcore.data.recordings import Recordings
    from harcore.data.table import Table
    from harcore.data.windows import Windows
    from harcore.device.energy import Board, Energy
    from harcore.device.export import ExceedsBoardWarning, export
    from harcore.device.profiling import Profile, StageCost, profile
    from harcore.evaluation.background import Background, RejectTradeOff
    from harcore.evaluation.evaluate import evaluate
    from harcore.evaluation.results import Evaluation, Fold
    from harcore.evaluation.scores import ClassScore, Scores
    from harcore.evaluation.scoring import score
    from harcore.features.estimator import Features
    from harcore.features.projector import Projection
    from harcore.io.reader import read
    from harcore.training.compile import compile
    from harcore.training.train import train

__all__ = [
    "LSH",
    "Background",
    "Board",
    "BoundedKNN",
    "ClassScore",
    "Comparison",
    "Decision",
    "DeviceCost",
    "Energy",
    "Evaluation",
    "Events",
    "ExceedsBoardWarning",
    "Features",
    "Fold",
    "KnnSettings",
    "Model",
    "ModelFileError",
    "ModelResult",
    "Predictions",
    "Profile",
    "Projection",
    "Recording",
    "Recordings",
    "RejectTradeOff",
    "Scores",
    "StageCost",
    "Table",
    "Taught",
    "Windows",
    "chosen_isa",
    "compare",
    "compile",
    "datasets",
    "deep",
    "evaluate",
    "export",
    "load",
    "profile",
    "read",
    "score",
    "supported_isas",
    "train",
]

# Loading a model and pushing samples need only numpy. The rest is imported on first use.
_HOMES = {
    "Background": "evaluation.background",
    "Board": "device.energy",
    "BoundedKNN": "classifiers.knn.estimator",
    "ClassScore": "evaluation.scores",
    "Comparison": "comparison.comparison",
    "DeviceCost": "comparison.costs",
    "Energy": "device.energy",
    "ExceedsBoardWarning": "device.export",
    "Evaluation": "evaluation.results",
    "Features": "features.estimator",
    "Fold": "evaluation.results",
    "ModelResult": "comparison.result",
    "Profile": "device.profiling",
    "Projection": "features.projector",
    "Recording": "data.recording",
    "Recordings": "data.recordings",
    "RejectTradeOff": "evaluation.background",
    "Scores": "evaluation.scores",
    "StageCost": "device.profiling",
    "Table": "data.table",
    "Windows": "data.windows",
    "compare": "comparison.compare",
    "compile": "training.compile",
    "evaluate": "evaluation.evaluate",
    "export": "device.export",
    "profile": "device.profiling",
    "read": "io.reader",
    "score": "evaluation.scoring",
    "train": "training.train",
}

released_pickles.register()

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "__version__":
            return import_module("importlib.metadata").version("harcore")
        if name in ("datasets", "deep", "river"):
            return import_module(f"harcore.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'harcore' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"harcore.{_HOMES[name]}"), name)
        return globals()[name]


def __dir__() -> list[str]:
    return __all__
