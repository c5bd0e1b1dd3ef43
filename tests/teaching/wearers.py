"""Wearers whom a model has not met, who teach it and wear it in other ways.

The benchmarks publish these measures, and the tests check smaller runs of them. Scores are in
percent. Subjects are held out in four folds, by their sorted place modulo 4.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

import harcore

FOLDS = 4
HALF_TURN, MIRROR = np.diag([-1.0, -1, 1]), np.diag([-1.0, 1, 1])
#: The least that each of `lesson_gains` may be.
LEAST_GAINS = {
    "everything": 5,
    "one class": -0.5,
    "half": 0,
    "frozen": -0.5,
    "wrong label": -5,
    "correction": 30,
}


@dataclass
class Wearer:
    """`bouts` are all of their labelled stretches, as (samples, label)."""

    model: harcore.Model
    bouts: list
    random: np.random.Generator

    @cached_property
    def earlier(self):
        return [(samples[: len(samples) // 2], label) for samples, label in self.bouts]

    @cached_property
    def later(self):
        return [(samples[len(samples) // 2 :], label) for samples, label in self.bouts]

    def teach(self, bouts):
        """Starts again from the factory's model."""
        self.model.forget()
        for samples, label in bouts:
            self.model.push(samples, label)
            self.model.reset()
        return self

    def lessons(self, *labels):
        return [bout for bout in self.earlier if bout[1] in labels]

    def labels_of(self, samples):
        labels = self.model.push(samples)
        self.model.reset()
        return labels

    def recalls(self):
        """Of each class, in the later halves."""
        hits = {}
        for samples, label in self.later:
            hits.setdefault(label, []).extend(self.labels_of(samples) == label)
        return {label: 100 * np.mean(own) for label, own in hits.items() if own}

    def recall(self):
        return np.mean(list(self.recalls().values()))


def wearers(data, folds=range(FOLDS), without=None, **options):
    """Each held-out subject in turn. Those of a fold share a model, which lacks `without`."""
    subjects = np.unique(data.subjects)
    known = data if without is None else data.relabel({without: None})
    for fold in folds:
        held = subjects[fold::FOLDS]
        model = harcore.train(known.select(subjects=np.setdiff1d(subjects, held)), **options)
        for number, subject in enumerate(held):
            bouts = [
                (recording.samples[begin:end], label)
                for recording in data.select(subjects=[subject])
                for begin, end, label in _stretches(recording)
            ]
            yield Wearer(model, bouts, np.random.default_rng([fold, number])).teach([])


def _stretches(recording):
    own = recording.stretches
    return zip(own.begin, own.end, own.labels.tolist(), strict=True)


def turned(samples, matrix):
    """For an accelerometer and then a gyroscope, whose signs a mirror also reverses."""
    both = samples.reshape(-1, 2, 3) @ matrix * [[1], [round(np.linalg.det(matrix))]]
    return both.reshape(-1, 6).astype(np.float32)


def random_turn(degrees, random):
    axis = random.normal(size=3)
    return Rotation.from_rotvec(axis / np.linalg.norm(axis) * degrees, degrees=True).as_matrix()


def lesson_gains(everyone):
    """The recall gained from each kind of teaching, as a mean over wearers and classes."""
    gains = {}

    def note(lesson, gain):
        gains.setdefault(lesson, []).append(gain)

    for wearer in everyone:
        before, start = wearer.recalls(), wearer.recall()
        classes = list(before)
        note("everything", wearer.teach(wearer.earlier).recall() - start)
        frozen = [(np.tile(own[:1], (len(own), 1)), label) for own, label in wearer.earlier]
        note("frozen", wearer.teach(frozen).recall() - start)
        for label in classes:
            note("one class", wearer.teach(wearer.lessons(label)).recall() - start)
            half = wearer.random.permutation(classes)[: len(classes) // 2].tolist()
            note("half", wearer.teach(wearer.lessons(*half)).recall() - start)
            wrong = wearer.random.choice([c for c in classes if c != label]).item()
            mistake = [(wearer.lessons(label)[0][0], wrong)]
            note("wrong label", wearer.teach(mistake).recalls()[label] - before[label])
        worst = min(classes, key=before.get)
        if before[worst] < 80:
            corrected = wearer.teach(wearer.lessons(worst)[:2]).recalls()
            note("correction", corrected[worst] - before[worst])
    return {lesson: np.mean(own) for lesson, own in gains.items()}


def week(everyone, bouts):
    """The recall with no learning, after so many bouts of up to a minute that are each turned 5
    degrees, and after the same with 3% of them under a wrong label."""
    scores = []
    for wearer in everyone:
        never, random = wearer.recall(), wearer.random
        classes, minute = wearer.model.classes_.tolist(), round(60 * wearer.model.rate)
        clean, noisy = [], []
        for drawn in random.integers(len(wearer.earlier), size=bouts):
            samples, label = wearer.earlier[drawn]
            length = random.integers(len(samples) // 3, min(len(samples), minute) + 1)
            start = random.integers(len(samples) - length + 1)
            bout = samples[start : start + length], random_turn(5, random)
            wrong = random.choice([c for c in classes if c != label]).item()
            clean.append((*bout, label))
            noisy.append((*bout, wrong if random.random() < 0.03 else label))
        lessons = (((turned(*bout), label) for *bout, label in own) for own in (clean, noisy))
        scores.append([never, *(wearer.teach(own).recall() for own in lessons)])
    return dict(zip(("never", "clean", "mislabelled"), np.mean(scores, axis=0), strict=True))


def new_class(data, classes, folds=range(FOLDS), **options):
    """Each of these classes is left out of training, and then taught alone: its recall, its share
    that is called unknown, and the recall that the others lose."""
    scores = []
    for new in classes:
        for wearer in wearers(data, folds, without=new, **options):
            before, after = wearer.recalls(), wearer.teach(wearer.lessons(new)).recalls()
            labels = [wearer.labels_of(own) for own, label in wearer.later if label == new]
            unknown = 100 * np.mean(np.concatenate(labels) == wearer.model.unknown)
            lost = np.mean([before[c] - after[c] for c in before if c != new])
            scores.append([after[new], unknown, lost])
    return dict(zip(("recall", "unknown", "lost"), np.mean(scores, axis=0), strict=True))


def _worn(wearer, seconds, ways):
    """For each of `ways`, a matrix and what to find the placement from: whether each window of one
    shuffled stream of short bouts is right, and whether it is unknown."""
    model, length = wearer.model, round(seconds * wearer.model.rate)
    bouts = [wearer.bouts[i] for i in wearer.random.permutation(len(wearer.bouts))]
    stream = np.concatenate([samples[:length] for samples, _ in bouts])
    truth = np.concatenate([[label] * len(samples[:length]) for samples, label in bouts])
    for matrix, find in ways:
        samples, model.placement = turned(stream, matrix), (1, 1, 1)
        if find:
            shown = samples if find == "the stream" else turned(bouts[0][0], matrix)
            model.find_placement(shown[: round(60 * model.rate)])
        labels = wearer.labels_of(samples)
        own = truth[model.window // 2 :: model.step][: len(labels)]
        yield labels == own, labels == model.unknown


def placement_losses(everyone):
    """The accuracy lost to each way of wearing, in bouts of 10 s, over five shuffles."""
    right = {}
    for wearer in (own for own in everyone for _ in range(5)):
        ways = {
            "as trained": (np.eye(3), None),
            "30 degrees": (random_turn(30, wearer.random), None),
            "half turn": (HALF_TURN, "the stream"),
            "mirror": (MIRROR, "the stream"),
            "searched in vain": (np.eye(3), "the stream"),
            "in vain, one bout": (np.eye(3), "one bout"),
            "half turn, one bout": (HALF_TURN, "one bout"),
            "half turn, no search": (HALF_TURN, None),
            "mirror, no search": (MIRROR, None),
        }
        for name, (own, _) in zip(ways, _worn(wearer, 10, ways.values()), strict=True):
            right.setdefault(name, []).extend(own)
    usual = np.mean(right.pop("as trained"))
    return {name: 100 * (usual - np.mean(own)) for name, own in right.items()}


def wrong_when_flipped(everyone):
    """The labels that are wrong and not unknown, turned half way round with no search."""
    found = [next(_worn(wearer, 30, [(HALF_TURN, None)])) for wearer in everyone]
    return 100 * np.mean(np.concatenate([~right & ~unknown for right, unknown in found]))
