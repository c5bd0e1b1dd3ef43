"""The measures of a stream, one sample at a time, from `predict_recordings` and scikit-learn."""

import numpy as np
from sklearn import metrics

#: What a sample is given if its recording has no window.
NOTHING = "(nothing)"


def by_sample(model, recordings, **options):
    """The true and the predicted label of each labelled sample, as text."""
    found, true, predicted = model.predict_recordings(recordings, **options), [], []
    for number, recording in enumerate(recordings):
        labels = found.labels[found.recording == number].astype(str)
        centres = np.arange(len(labels)) * model.step + model.window // 2
        for sample, label in enumerate(recording.labels.tolist()):
            if label is not None:
                true.append(str(label))
                # Of two centres that are as near, the later wins.
                distances = np.abs(centres - sample - 0.25)
                predicted.append(labels[distances.argmin()] if len(labels) else NOTHING)
    return np.array(true), np.array(predicted)


def measures(true, predicted):
    classes, counts = np.unique(true, return_counts=True)
    return {
        "f1": metrics.f1_score(true, predicted, labels=classes, average="macro"),
        "accuracy": metrics.accuracy_score(true, predicted),
        "baseline_accuracy": counts.max() / len(true),
        "kappa": metrics.cohen_kappa_score(true, predicted),
    }


def measures_of(scores):
    names = "f1", "accuracy", "baseline_accuracy", "kappa"
    return {name: getattr(scores, name) for name in names}
