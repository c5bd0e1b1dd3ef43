"""The guarded scheme in plain numpy, from the rules in docs/learning.md. Undo is a whole copy."""

import copy
from collections import Counter
from dataclasses import dataclass
from itertools import combinations

import numpy as np

ONE = 1 << 16
TABLE = np.rint(ONE * np.log2(1 + np.arange(65) / 64)).astype(int).tolist()


def log2(value):
    """The core's fixed-point logarithm, so that a near tie goes the same way."""
    if value == 0:
        return -160 * ONE
    fraction, exponent = np.frexp(float(value))
    place, between = divmod(int((2 * fraction - 1) * 64 * ONE), ONE)
    rise = (TABLE[place + 1] - TABLE[place]) * between >> 16
    return (int(exponent) - 1) * ONE + TABLE[place] + rise


def mixed(a, b, part, whole):
    if a.dtype == np.float32:
        share = np.float32(part) / np.float32(whole)
        return a + (b * share - a * share)
    return a + ((b - a) * (32768 * part // whole) + 16384 >> 15)


@dataclass
class Row:
    """Its trust is 0 while it is held."""

    at: np.ndarray
    label: str
    windows: int
    trust: int
    agrees: bool
    bout: int
    time: int


class ReferenceGuarded:
    """Rows have four features. Floats are float32, and integers int64."""

    def __init__(self, rows, labels, room, metric, k):
        self.factory, self.labels, self.metric, self.k = rows, labels, metric, k
        self.slots, self.before = [None] * room, None
        self.label, self.is_open, self.means, self.counts = None, False, [], Counter()
        self.bout = self.time = 0

    def distance(self, a, b):
        terms = np.abs(a - b) if self.metric == "manhattan" else (a - b) ** 2
        total = (terms[0] + terms[2]) + (terms[1] + terms[3])
        return log2(total) * (2 if self.metric == "manhattan" else 1)

    @property
    def rows(self):
        return [row for row in self.slots if row]

    def stored(self):
        voters = [row for row in self.rows if row.trust]
        rows = np.array([*self.factory, *(row.at for row in voters)])
        return rows, self.labels + [row.label for row in voters], voters

    def shares(self, x):
        rows, labels, voters = self.stored()
        order = 1 if self.metric == "manhattan" else 2
        distances = np.linalg.norm(rows.astype(float) - x, order, axis=1)
        nearest, votes = np.argsort(distances, kind="stable")[: self.k], Counter()
        named = [labels[i] for i in nearest if i < len(self.factory)]
        taught = not named or named[0] in [labels[i] for i in nearest if i >= len(self.factory)]
        trusts = [1.0] * len(self.factory) + [self._weight(row, taught) for row in voters]
        for i in nearest:
            ratio = distances[nearest[0]] / distances[i] if distances[i] else 1
            votes[labels[i]] += trusts[i] * ratio**8
        return {label: vote / votes.total() for label, vote in votes.items()}

    def _weight(self, row, taught):
        if row.label not in self.labels:
            return 2
        if row.trust > 1 and taught:
            return 1
        return 1 / 16 if row.agrees else 1 / 4 if row.trust == 1 else 1

    def begin(self, label):
        self.end()
        self.before, self.bout = copy.deepcopy(self.slots), self.bout + 1
        self.label, self.is_open, self.counts, self.written = label, True, Counter(), set()

    def add(self, x, too_still):
        if too_still:
            self.counts["dropped"] += 1
            return
        self.means.append((x, 1))
        if len(self.means) > 4:
            pairs = sorted(combinations(range(5), 2), key=lambda pair: pair[::-1])
            a, b = min(pairs, key=lambda pair: self._ward(*(self.means[i] for i in pair)))
            (first, m), (second, n) = self.means[a], self.means[b]
            self.means[a] = mixed(first, second, n, m + n), m + n
            self.means[b] = self.means[-1]
            self.means.pop()
        if sum(n for _, n in self.means) == 48:
            self._commit(0)

    def _ward(self, a, b):
        return self.distance(a[0], b[0]) + log2(a[1] * b[1]) - log2(a[1] + b[1])

    def end(self):
        if self.means:
            self._commit(0)
        self.is_open = False

    def learn_one(self, x, label):
        self.begin(label)
        self.add(x, False)
        self._commit(2)
        self.is_open = False

    def last_taught(self):
        ended = copy.deepcopy(self)
        ended.end()
        return self.label, *(ended.counts[kind] for kind in ("learned", "held", "dropped"))

    def undo(self):
        found = self.label is not None
        if found:
            self.slots = self.before
        self.label, self.is_open, self.means, self.counts = None, False, [], Counter()
        return found

    def forget(self, label):
        if label not in (None, self.label):
            self.end()
        self.before = [
            row if row and label not in (None, row.label) else None for row in self.slots
        ]
        self.slots = self.before
        self.undo()

    def _margin(self, rows, labels):
        def least(x, own):
            chosen = zip(rows, labels, strict=True)
            return min(self.distance(x, r) for r, label in chosen if (label == self.label) == own)

        margins = [least(x, True) - least(x, False) for x, _ in self.means]
        return np.average(margins, weights=[n for _, n in self.means]) / ONE

    def _commit(self, least):
        label, means = self.label, self.means
        to_factory = np.array([[self.distance(x, row) for row in self.factory] for x, _ in means])
        radii = to_factory.min(axis=1)
        agrees = ((to_factory == radii[:, None]) & np.equal(self.labels, label)).any(axis=1)
        earlier = [row for row in self.rows if row.trust and row.bout != self.bout]
        both = [*self.factory, *(r.at for r in earlier)], self.labels + [r.label for r in earlier]
        doubted = label in self.labels and self._margin(self.factory, self.labels) > 0
        trust = max(least, 0 if doubted and self._margin(*both) > np.log2(1.5**2) else 1)

        def nearness(row):
            return ([self.distance(x, row.at) for x, _ in means] - radii).min() / ONE

        for row in self.rows:
            if row.label == label and nearness(row) < 0:
                trust = max(trust, min(row.trust + (row.bout != self.bout), 3))
        for slot, row in enumerate(self.slots if trust else []):
            if row is None or nearness(row) >= 0:
                continue
            if row.label == label:
                row.trust = max(row.trust, trust)
            elif not row.agrees and (row.label in self.labels or nearness(row) < np.log2(0.7**2)):
                row.trust -= 1
                self.slots[slot] = row if row.trust > 0 else None
        for (x, n), radius, agree in zip(means, radii, agrees, strict=True):
            self.time += 1
            self._store(Row(x, label, n, trust, agree, self.bout, self.time), radius)
        self.counts["learned" if trust else "held"] += sum(n for _, n in means)
        self.means = []

    def _store(self, new, radius):
        overwritten = sum(self.before[slot] is not None for slot in self.written)
        has_copies = overwritten < min(8, len(self.slots))
        open_ = [
            slot
            for slot, old in enumerate(self.before)
            if has_copies or old is None or slot in self.written
        ]
        free = [slot for slot in open_ if self.slots[slot] is None]
        peers = [
            slot
            for slot, row in enumerate(self.slots)
            if row and row.label == new.label and bool(row.trust) == bool(new.trust)
        ]
        enough_held = not new.trust and len(peers) >= 4
        peers = [slot for slot in peers if slot in open_]
        if free and not enough_held:
            return self._write(free[0], new)
        giver, counts = new.label, Counter(row.label for row in self.rows)
        if has_copies and not enough_held and max(counts.values()) > counts[giver] + 1:
            giver = counts.most_common(1)[0][0]
        near = {slot: self.distance(new.at, self.slots[slot].at) for slot in peers}
        if giver == new.label and min(near.values(), default=radius) < radius:
            slot = min(near, key=near.get)
            row, whole = self.slots[slot], self.slots[slot].windows + new.windows
            row.at, row.windows = mixed(row.at, new.at, new.windows, whole), min(whole, 32)
            row.bout, row.time = new.bout, new.time
            return self._write(slot, row)
        ages = {
            s: (self.slots[s].label != giver, self.slots[s].time)
            for s in (peers if enough_held else open_)
        }
        return self._write(min(ages, key=ages.get), new) if ages else None

    def _write(self, slot, row):
        self.slots[slot] = row
        self.written.add(slot)
