"""Streams of unseen wearers, and what a recogniser's decisions on them are measured by."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

import harcore
from tests import real_data

DATA = {
    "HAPT, 12 classes": real_data.hapt,
    "SPHERE": real_data.sphere,
    "ActRecTut": real_data.actrectut,
    "TUG": real_data.tug,
    "watch": harcore.datasets.load_watch,
    "HAPT": lambda: real_data.hapt().select(
        labels=[c for c in real_data.hapt().classes if " to " not in c]
    ),
}
#: Seconds on each side of a change of activity that are not scored.
SETTLING = 2


@cache
def folds(name, **options):
    """For each of four groups of subjects: a model of the others, and the group's recordings."""
    data = DATA[name]()
    group = np.unique(data.subjects, return_inverse=True)[1] % 4
    return [
        (harcore.train(data[group != g], **options), data[group == g]) for g in np.unique(group)
    ]


def like(data, signals, labels=None):
    names = {"channels": data.channels, "units": data.units}
    return harcore.Recordings.from_arrays(signals, labels, rate=data.rate, **names)


def shuffled(data, seconds, seed=0):
    """A recording for each wearer: the starts of their labelled stretches, in a random order."""
    random, signals, labels = np.random.default_rng(seed), [], []
    for subject in np.unique(data.subjects):
        bouts = [
            (r.samples[begin:end][: round(seconds * data.rate)], label)
            for r in data.select(subjects=[subject])
            for begin, end, label in zip(
                r.stretches.begin, r.stretches.end, r.stretches.labels, strict=True
            )
        ]
        bouts = [bouts[i] for i in random.permutation(len(bouts))]
        signals.append(np.concatenate([samples for samples, _ in bouts]))
        labels.append(np.repeat([label for _, label in bouts], [len(s) for s, _ in bouts]))
    return like(data, signals, labels)


def by_sample(model, data, **options):
    """For each recording that has a window: its labels, and those and the confidence of the window
    whose centre is nearest to each sample. The others' samples get None."""
    found = model.predict_recordings(data, **options)
    for number, recording in enumerate(data):
        own = np.flatnonzero(found.recording == number)
        if len(own) == 0:
            yield recording.labels, np.full(len(recording), None), np.zeros(len(recording))
            continue
        places = np.rint((np.arange(len(recording)) - model.window / 2) / model.step).astype(int)
        nearest = own[places.clip(0, len(own) - 1)]
        yield recording.labels, found.labels[nearest], found.confidence[nearest]


def pooled(pairs, **options):
    """The labelled samples' true and predicted labels, as text."""
    parts = [
        (true.compressed().astype(str), labels[~np.ma.getmaskarray(true)].astype(str))
        for model, data in pairs
        for true, labels, _ in by_sample(model, data, **options)
    ]
    return [np.concatenate(side) for side in zip(*parts, strict=True)]


def macro_f1(true, labels):
    classes, codes = np.unique(true, return_inverse=True)
    right = np.bincount(codes[true == labels], minlength=len(classes))
    given = np.array([np.count_nonzero(labels == label) for label in classes])
    return 100 * np.mean(2 * right / (np.bincount(codes) + given))


def calibration_error(confidence, is_right, bins=15):
    places = np.minimum((confidence * bins).astype(int), bins - 1)
    return 100 * np.abs(np.bincount(places, confidence - is_right)).sum() / len(confidence)


def on_streams(pairs, seconds=30):
    """Percentages away from the changes, extra changes a minute, and the median delay."""
    columns, extra, minutes, delays = [], 0, 0, []
    for model, data in pairs:
        for true, labels, confidence in by_sample(model, shuffled(data, seconds)):
            true, reach = true.data, round(SETTLING * data.rate)
            changes = np.flatnonzero(true[1:] != true[:-1]) + 1
            scored = np.ones(len(true), bool)
            for begin, end in zip(changes, [*changes[1:], len(true)], strict=True):
                scored[max(begin - reach, 0) : begin + reach] = False
                delays.append(
                    np.append(labels[begin:end] == true[begin], True).argmax() / data.rate
                )
            known = labels[labels != model.unknown]
            extra += np.count_nonzero(known[1:] != known[:-1]) - len(changes)
            minutes += len(true) / data.rate / 60
            columns.append(
                [(labels == true)[scored], (labels == model.unknown)[scored], confidence[scored]]
            )
    right, unknown, confidence = map(np.concatenate, zip(*columns, strict=True))
    return {
        "wrong": 100 * np.mean(~right & ~unknown),
        "unknown": 100 * unknown.mean(),
        "changes": extra / minutes,
        "calibration": calibration_error(confidence[~unknown], right[~unknown]),
        "delay": np.median(delays),
    }


def on_a_table(data, count=50, seed=0):
    """Ten seconds at each of many tilts, with a sensor's noise, in g and rad/s."""
    random = np.random.default_rng(seed)
    down = Rotation.random(count, random_state=seed).apply([0, 0, 1])
    signals = random.normal(0, 0.004, (count, round(10 * data.rate), len(data.channels)))
    signals[:, :, :3] += down[:, None]
    return like(data, signals)


def unknown_share(models, data):
    return 100 * np.mean([np.mean(m.predict_recordings(data).labels == m.unknown) for m in models])


def event_counts(model, data):
    """Events that overlap a true one of their class that no earlier event did, all events, and all
    true ones."""
    events, right, true = model.predict_recordings(data).events(), 0, 0
    for number, recording in enumerate(data):
        runs = recording.stretches.only(recording.stretches.labels != model.unknown)
        begin, end = (recording.time_of(edge, data.rate) for edge in (runs.begin, runs.end))
        free, true = np.ones(len(begin), bool), true + len(begin)
        for i in np.flatnonzero(events.recording == number):
            fits = (
                free
                & (runs.labels == events.labels[i])
                & (begin < events.end[i])
                & (end > events.start[i])
            )
            free[fits.argmax()] &= not fits.any()
            right += fits.any()
    return np.array([right, len(events), true])


def event_f1(counts):
    return 200 * counts[0] / (counts[1] + counts[2])


def gesture_stream(takes, seed):
    """The takes in a random order, each after 3 s of stillness at its first sample's tilt."""
    random, signals, labels = np.random.default_rng(seed), [], []
    for take in takes[random.permutation(len(takes))]:
        still = random.normal(0, [0.004] * 3 + [0.2] * 3, (round(3 * takes.rate), 6))
        still[:, :3] += take.samples[0, :3] / np.linalg.norm(take.samples[0, :3])
        signals += [still, take.samples]
        labels += [None] * len(still) + [take.labels[0]] * len(take)
    return like(takes, np.concatenate(signals), np.array(labels, object))
