"""How long each activity went on."""

from collections import Counter
from typing import Any

import numpy as np

from harcore.cli.predictions.predictor import LogPredictor, PredictedChunk


class Minutes:
    """A window stands for the time by which it moves on from the one before."""

    def __init__(self, predictor: LogPredictor) -> None:
        self._predictor = predictor
        self.windows: Counter[Any] = Counter()
        self.events: Counter[Any] = Counter()
        self._samples: Counter[Any] = Counter()

    def add(self, part: PredictedChunk) -> None:
        window, step = self._predictor.window, self._predictor.step
        self.events.update([] if part.events is None else part.events.labels.tolist())
        labels, counts = np.unique(part.labels, return_counts=True)
        for label, count in zip(labels.tolist(), counts.tolist(), strict=True):
            self.windows[label] += count
            self._samples[label] += count * step
        if part.first == 0 and len(part.labels):
            self._samples[part.labels[:1].tolist()[0]] += window - step

    def per_activity(self) -> dict[Any, float]:
        """Longest first."""
        rate = self._predictor.layout.rate
        return {label: samples / rate / 60 for label, samples in self._samples.most_common()}


def unknown_name(label: Any) -> str:
    """A model's `unknown` as a reader should see it, for it may be -1 or a null class."""
    return "unknown" if label == "unknown" else f"{label} = unknown"
