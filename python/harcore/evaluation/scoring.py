"""`harcore.score`, and the path from a model and labelled data to `Scores` that all scores take."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harcore.data.labels import require_one_family
from harcore.data.recording import Stretches
from harcore.data.recordings import Recordings
from harcore.data.table import Table
from harcore.evaluation.moments import LabelledStream, Moments, Runs
from harcore.evaluation.scores import Scores
from harcore.evaluation.timing import Timing
from harcore.pipeline.model import Model


def score(
    model: Model, data: Recordings | Table, *, offline: bool = False, n_jobs: int | None = 1
) -> Scores:
    """Scores a model on labelled recordings, as a stream. The model does not change.

    Each recording is labelled as `push` would label it, and each labelled sample takes the label
    of the window whose centre is nearest. It counts as wrong if its recording has no window, or if
    it is called unknown and that is not its label.

    Args:
        model: A trained model.
        data: Labelled recordings that it was not trained on. Their channels are matched by name,
            and their units and rate converted. A table has no stream, and is scored by window.
        offline: Lets the smoothing look ahead, as in `Model.predict_recordings`.
        n_jobs: Threads to use; -1 is every core.

    Returns:
        Macro F1, accuracy, kappa and more, with the scores of each class and each subject.

    Raises:
        ValueError: If the data has no labels, they are text where the model's are numbers or the
            reverse, or the model cannot take the data.

    Examples:
        >>> import harcore
        >>> recordings = harcore.datasets.load_watch()
        >>> model = harcore.train(recordings.select(subjects=[1, 2, 3]))
        >>> scores = harcore.score(model, recordings.select(subjects=[4, 5]))
        >>> scores.accuracy > scores.baseline_accuracy, list(scores.per_subject("f1"))
        (True, [4, 5])
    """
    if not isinstance(model, Model):
        raise ValueError(
            f"Expected a Model, not {type(model).__name__}. Get one from train, compile or load."
        )
    data = data if isinstance(data, Table) else model._conform(data)
    if not len(data.classes):
        raise ValueError("The recordings have no labels to score against.")
    require_one_family([data.classes[0], model.classes_[0]])
    classes = np.union1d(data.classes, model.classes_)
    if isinstance(data, Table):
        moments = Moments.of_windows(data.y, model.predict(data.X, n_jobs=n_jobs), data.subjects)
        return Scores.of(moments, classes).trained_on(model.classes_)
    return stream_scores(streamed(model, data, n_jobs, offline), classes).trained_on(model.classes_)


def streamed(
    model: Model, recordings: Recordings, n_jobs: int | None = 1, offline: bool = False
) -> LabelledStream:
    """Runs the model over recordings that already have its channels, units and rate."""
    assert model.window is not None
    assert model.step is not None
    found = model._predict_conformed(recordings, n_jobs, offline=offline)
    events = found.events()
    return LabelledStream(
        np.array([len(recording) for recording in recordings]),
        recordings.subjects,
        Runs(recordings.stretch_recording, recordings.stretches),
        Runs.of_windows(found.recording, found.labels),
        model.window,
        model.step,
        recordings.rate,
        model.unknown,
        Runs(
            events.recording, Stretches(events._samples[:, 0], events._samples[:, 1], events.labels)
        ),
    )


def stream_scores(stream: LabelledStream, classes: NDArray[Any]) -> Scores:
    return replace(Scores.of(stream.moments(), classes), timing=Timing.of(stream, classes))
