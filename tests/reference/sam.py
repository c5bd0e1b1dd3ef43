"""SAM-kNN written plainly from its rules, for streams that never fill it."""

from collections import Counter

import numpy as np


class ReferenceSam:
    def __init__(self, X, y, k):
        self.y, self.k = y, k
        self.distances = np.linalg.norm(X[:, None].astype(float) - X, axis=2)
        self.short, self.long = [], []
        self.right = {}  # for each row: by the short-term memory, the long-term one, and both
        self.records = {}  # for each number of halvings: whether each row was labelled rightly

    def nearest(self, row, among):
        among = np.array([other for other in among if other != row], dtype=int)
        return among[np.argsort(self.distances[row, among])[: self.k]].tolist()

    def vote(self, row, among):
        votes = Counter()
        for other in self.nearest(row, among):
            votes[self.y[other]] += 1 / self.distances[row, other]
        return votes.most_common(1)[0][0] if votes else None

    def cleaned(self, rows, against):
        alike = [r for r in self.nearest(against, self.short) if self.y[r] == self.y[against]]
        reach = self.distances[against, alike[-1]] if alike else -1
        wrong = [r for r in self.nearest(against, rows) if self.y[r] != self.y[against]]
        return [r for r in rows if r not in wrong or self.distances[against, r] > reach]

    def candidate(self, halvings):
        return self.short[len(self.short) - (len(self.short) >> halvings) :]

    def replay(self, halvings):
        rows = self.candidate(halvings)
        self.records[halvings] = {
            row: self.vote(row, rows[:i]) == self.y[row] for i, row in enumerate(rows)
        }

    def accuracy(self, halvings):
        return np.mean([self.records[halvings][row] for row in self.candidate(halvings)[self.k :]])

    def predict_then_learn(self, row):
        guesses = [self.vote(row, m) for m in (self.short, self.long, self.short + self.long)]
        totals = np.sum([self.right[r] for r in self.short] or [[0] * 3], axis=0)
        predicted = guesses[totals.argmax() if self.long else 0]
        self.right[row] = [guess == self.y[row] for guess in guesses]
        self.short.append(row)
        self.long = self.cleaned(self.long, row)
        self.shrink(row)
        return predicted

    def shrink(self, row):
        candidates = [h for h in range(20) if h == 0 or len(self.short) >> h >= 50]
        for halvings in candidates:
            if halvings in self.records:
                guess = self.vote(row, self.candidate(halvings))
                self.records[halvings][row] = guess == self.y[row]
            else:
                self.replay(halvings)
        rivals = [h for h in candidates[1:] if self.accuracy(h) > self.accuracy(0)]
        if not rivals:
            return
        for halvings in candidates[rivals[0] :]:
            self.replay(halvings)
        best = max(candidates, key=self.accuracy)
        kept = self.candidate(best)
        leaving, self.short = self.short[: -len(kept)], kept
        self.records = {h - best: record for h, record in self.records.items() if h >= best}
        for other in kept if leaving else ():
            leaving = self.cleaned(leaving, other)
        self.long += leaving
