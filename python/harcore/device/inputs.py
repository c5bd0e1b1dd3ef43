"""Input as a device takes it, with the labels that the host gives for it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore._core import NO_LABEL
from harcore.data.arrays import narrowed
from harcore.data.labels import Codes
from harcore.features.affine import Affine
from harcore.pipeline.model import Model
from harcore.pipeline.stages.affine import AffineSpec


@dataclass(frozen=True, eq=False)
class DeviceInput:
    """Samples or rows, and the C function that takes them: push, push_counts or predict."""

    call: str
    values: NDArray[Any]

    @classmethod
    def of(cls, model: Model, rows: Any, samples: Any) -> "DeviceInput":
        """Samples are in the model's units, and become the sensor's counts if it knows those."""
        if (rows is None) == (samples is None):
            raise ValueError("Give either rows of features or samples.")
        if rows is not None:
            return cls("predict", narrowed(model._checked_rows(rows)))
        values = narrowed(np.atleast_2d(model._checked_samples(samples)))
        if model.unit_per_count is None:
            return cls("push", values)
        counts = np.rint(values / np.array(model.unit_per_count)).clip(-(2**15), 2**15 - 1)
        return cls("push_counts", counts.astype(np.int16))

    @classmethod
    def made_up(cls, model: Model, windows: int) -> "DeviceInput":
        """Waves and noise of about the size that the model expects, for want of a recording."""
        random = np.random.default_rng(0)
        if model.layout is None:
            rows = random.normal(size=(windows, model.n_features_in_))
            if stage := model._spec().get(AffineSpec):
                affine, limit = Affine.of(stage), stage.limit
                spread = (limit / 4 if limit and affine.matrix is None else 1) / affine.scale
                rows[:, affine.columns] = affine.centre + rows[:, affine.columns] * spread
            return cls.of(model, rows, None)
        assert model.window is not None
        assert model.step is not None
        count, channels = model.window + 2 + (windows - 1) * model.step, len(model.layout.channels)
        sizes = np.ones(channels)
        for scale in model.layout.scales:
            sizes[list(scale.columns)] = scale.typical
        time = np.arange(count)[:, None]
        waves = np.sin(time * random.uniform(0.01, 0.2, channels) + np.sin(time / 97) * 9)
        return cls.of(model, None, (waves + 0.1 * random.normal(size=waves.shape)) * sizes / 2)

    def first(self, count: int) -> "DeviceInput":
        """Its first samples or rows."""
        return DeviceInput(self.call, self.values[:count])

    def on_host(self, model: Model, codes: Codes) -> Codes:
        """The class numbers that the model gives. It learns wherever `codes` has a class."""
        found = []
        # One call for each run of samples or rows that have the same class.
        edges = [0, *(np.flatnonzero(np.diff(codes)) + 1).tolist(), len(codes)]
        for begin, end in pairwise(edges):
            part = self.values[begin:end]
            label = None if codes[begin] == NO_LABEL else model._labels.items[codes[begin]]
            if self.call != "predict":
                found.append(getattr(model, self.call)(part, label))
            elif label is None:
                found.append(model.predict(part))
            else:
                found.append(model.prequential(part, [label] * len(part)))
        return model._device_codes(np.concatenate(found))
