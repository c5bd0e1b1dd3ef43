"""Any order of teaching calls, with saving between them, gives what the plain oracle gives."""

import pickle
from functools import cache

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import harcore
from harcore.pipeline.stages.guarded import HistoryState
from tests.plain import PLAIN
from tests.reference.guarded import ReferenceGuarded

WINDOW, STEP, KEPT = 8, 4, 5
FACTORY, ADDED = ["run", "sit", "walk"], ["row", "swim"]
SEEDS, LABELS = st.integers(0, 2**32 - 1), st.sampled_from([*FACTORY, *ADDED])
#: Five activities, and a frozen sensor.
MOTIONS = st.integers(0, 5)


def samples_of(motion, count, seed):
    noise = np.random.default_rng(seed).normal(size=(count, 3)) * (1 + motion / 4) * (motion < 5)
    return (noise + np.roll([3, 1, 0], motion) * (1 + motion // 3)).astype(np.float32)


@cache
def trained(precision, metric, capacity):
    signals = [samples_of(motion, 200, motion) for motion in range(3)]
    data = harcore.Recordings.from_arrays(signals, FACTORY, rate=4, units="g")
    options = {"features": "basic", "projection": 4, "history": WINDOW + (KEPT - 1) * STEP, "k": 6}
    return harcore.train(
        data, WINDOW, STEP, capacity, precision=precision, metric=metric, **options, **PLAIN
    ).to_bytes()


class Teaching(RuleBasedStateMachine):
    @initialize(
        precision=st.sampled_from(["float32", "int16", "int8"]),
        metric=st.sampled_from(["euclidean", "manhattan"]),
        capacity=st.sampled_from([5, 12, 26]),
    )
    def begin(self, precision, metric, capacity):
        self.image = trained(precision, metric, capacity)
        self.model, self.probe = (harcore.Model.from_bytes(self.image) for _ in range(2))
        self.numbers = np.float32 if precision == "float32" else np.int64
        rows, labels = self.model.stored()
        own = rows.astype(self.numbers), labels.tolist(), capacity - len(rows)
        self.oracle = ReferenceGuarded(*own, metric, 6)
        self.stream, self.history = [], []

    def look_at(self, window):
        """Its row, as another copy of the model projects it, and whom it is too still for."""
        self.probe.reset()
        self.probe.push(window)
        kept = self.probe._spec()[HistoryState].data[8:].view(self.probe.precision)
        too_still = set()
        for label in (*FACTORY, *ADDED):
            self.probe.learn_last(label, 1)
            too_still |= {label} if self.probe.last_taught.dropped else set()
            self.probe.undo()
        if not np.ptp(window, axis=0).any():
            assert too_still == {*FACTORY, *ADDED}
        return kept[:4].astype(self.numbers), too_still

    def check_label(self, found, shares):
        # Integer weights have 12 bits, so a close vote may go either way.
        assert shares.get(found, 0) > max(shares.values()) - 0.03

    @rule(
        seed=SEEDS,
        motion=MOTIONS,
        count=st.integers(1, 60) | st.just(230),
        label=st.none() | LABELS,
    )
    def push(self, seed, motion, count, label):
        samples, oracle = samples_of(motion, count, seed), self.oracle
        found = self.model.push(samples, label).tolist()
        for sample in samples * np.float32(self.model.placement):
            self.stream.append((sample, label))
            if len(self.stream) < WINDOW or (len(self.stream) - WINDOW) % STEP:
                continue
            window, labels = zip(*self.stream[-WINDOW:], strict=True)
            taught = label if set(labels) == {label} else None
            row, too_still = self.look_at(np.array(window))
            self.history.append((row, too_still))
            if taught != oracle.label:
                oracle.end()
            self.check_label(found.pop(0), oracle.shares(row))
            if taught is not None:
                if not oracle.is_open:
                    oracle.begin(taught)
                oracle.add(row, taught in too_still)
        assert found == []

    @rule(signs=st.sampled_from([(1, 1, 1), (1, 1, 1), (-1, -1, 1)]))
    def reset_and_wear_it_so(self, signs):
        self.model.reset()
        self.model.placement = signs
        self.oracle.end()
        self.stream, self.history = [], []

    @precondition(lambda self: self.history)
    @rule(label=LABELS, windows=st.integers(1, KEPT))
    def learn_last(self, label, windows):
        self.model.learn_last(label, seconds=(WINDOW + (windows - 1) * STEP) / 4)
        self.oracle.begin(label)
        for row, too_still in self.history[-windows:]:
            self.oracle.add(row, label in too_still)
        self.oracle.end()

    @rule(seed=SEEDS, motion=MOTIONS, labels=st.lists(LABELS, min_size=1, max_size=4))
    def prequential(self, seed, motion, labels):
        windows = samples_of(motion, len(labels) * WINDOW, seed).reshape(-1, WINDOW, 3)
        found = self.model.prequential(self.model._features_of(windows), labels).tolist()
        for window, label, own in zip(windows, labels, found, strict=True):
            row = self.look_at(window)[0]
            self.oracle.end()
            self.check_label(own, self.oracle.shares(row))
            self.oracle.learn_one(row, label)

    @rule(seed=SEEDS, motion=MOTIONS)
    def predict(self, seed, motion):
        window = samples_of(motion, WINDOW, seed)
        shares = self.oracle.shares(self.look_at(window)[0])
        expected = [shares.get(label, 0) for label in self.model.classes_]
        found = self.model.predict_proba(self.model._features_of(window[None]))[0]
        assert found == pytest.approx(expected, abs=1e-4 if self.numbers is np.float32 else 0.03)

    @rule()
    def undo(self):
        assert self.model.undo() == self.oracle.undo()

    @rule(label=st.none() | LABELS)
    def forget(self, label):
        if label is None or label in self.model.classes_:
            self.model.forget(label)
            self.oracle.forget(label)
            added = set(self.model.classes_) - set(FACTORY)
            assert not added if label is None else label not in added
            # A label that is reused takes over the part-filled window.
            self.reset_and_wear_it_so(self.model.placement)

    @rule(label=st.sampled_from(FACTORY))
    def rename_and_back(self, label):
        factory = harcore.Model.from_bytes(self.image)
        for model in (self.model, factory):
            model.rename(label, "for a moment")
            assert label not in model.stored()[1]
            model.rename("for a moment", label)
        self.image = factory.to_bytes()

    @rule()
    def start_again_from_a_copy(self):
        self.model = pickle.loads(pickle.dumps(self.model))

    @rule()
    def lose_power(self):
        state, self.model = self.model.state(), harcore.Model.from_bytes(self.image)
        self.model.restore(state)
        assert self.model.state() == state
        self.stream, self.history = [], []

    @invariant()
    def the_stores_and_the_latest_bout_are_equal(self):
        (rows, labels), expected = self.model.stored(), self.oracle.stored()
        assert labels.tolist() == expected[1]
        assert (rows == expected[0]).all()
        assert self.model.last_taught == harcore.Taught(*self.oracle.last_taught())


TestTeaching = Teaching.TestCase
TestTeaching.settings = settings(max_examples=50, stateful_step_count=40)
