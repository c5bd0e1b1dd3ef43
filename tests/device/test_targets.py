"""Exported firmware gives the host's labels and learns the host's store, on every target."""

from functools import cache

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import harcore
from harcore._core import Section
from harcore.device.firmware import Firmware
from harcore.pipeline.image import unpack
from tests.device.machines import MACHINES
from tests.device.script import NO_LABEL, call
from tests.reference.knn import SCHEMES

UNIT = 1 / 1024
PRECISIONS = ["float32", "int16", "int8"]
CLASSIFIERS = {
    "knn": "knn",
    "manhattan": harcore.BoundedKNN(100, 5, "ss8", "manhattan", "distance"),
    "lsh": harcore.BoundedKNN(100, index=harcore.LSH(recall=0.8)),
    "linear-svm": "linear-svm",
    "logistic": make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()),
    "rbf-svm": "rbf-svm",
    "forest": RandomForestClassifier(15),
    "shallow forest": RandomForestClassifier(20, max_depth=4),
    "boosted": HistGradientBoostingClassifier(max_iter=6, max_bins=31, min_samples_leaf=3),
    "pca": make_pipeline(StandardScaler(), SelectKBest(k=15), PCA(9), SVC(break_ties=True)),
}
WINDOWS = {"basic": 128, "standard": 17, "wisdm": 200, "uci": 100}
RECIPES = {
    **{
        f"{name} {precision}": {"classifier": classifier, "precision": precision}
        for name, classifier in CLASSIFIERS.items()
        for precision in PRECISIONS
    },
    **{
        f"{name} {precision}": {
            "features": name,
            "window": size,
            "step": 70,
            "precision": precision,
        }
        for name, size in WINDOWS.items()
        for precision in PRECISIONS[:2]
    },
    **{
        f"{scheme} {precision}": {
            "classifier": harcore.BoundedKNN(25, scheme=scheme),
            "features": "basic",
            "window": 32,
            "precision": precision,
        }
        for scheme in SCHEMES
        for precision in PRECISIONS[:2]
    },
}


@cache
def session(name):
    """The calls that a device is to make, and what the host gives for each."""
    watch = harcore.datasets.load_watch()
    recipe = RECIPES[name] | ({} if "classifier" in RECIPES[name] else {"capacity": 100})
    model = harcore.train(watch[30:50], min_agreement=0, unit_per_count=UNIT, **recipe)
    start = model.to_bytes(), Firmware.of(model, max_classes=16)
    calls, expected = [], [b""]

    def both(kind, values, label):
        label = label if model.can_learn else None
        if kind != "predict":
            found = getattr(model, kind)(values, label)
        else:
            found = model.prequential(values, [label] * 9) if label else model.predict(values)
        numbers = model._labels.codes
        calls.append(call(kind, values, numbers[label] if label else NO_LABEL))
        expected.append(np.array([numbers.get(each, 0xFFFE) for each in found], "<u2").tobytes())
        if kind == "predict":
            # A learner has room for more classes on the device, and those score nothing.
            scores = model._engine.class_scores(values[-1:])[0]
            calls.append(call("scores"))
            expected.append(np.pad(scores, (0, (16 - len(scores)) * model.can_learn)).tobytes())

    for number, recording in enumerate(watch[:7]):
        samples, label = recording.samples[:600], recording.stretches.labels[0]
        both("push", samples[:250], None)
        both("push_counts", np.rint(samples[250:] / UNIT).astype(np.int16), label)
        if number % 2:
            model.reset()
            calls.append(call("reset"))
            expected.append(b"")
    # Far outside the calibrated range, where integers saturate.
    both("push", watch[8].samples[:400] * np.float32(1e12), None)
    both("push", watch[9].samples[:400] * np.float32(-30), "a new class")
    both("push_counts", np.tile(np.int16([[32767], [-32768]]), (150, 6)), None)
    rows = np.random.default_rng(0).normal(size=(9, model.n_features_in_)).astype(np.float32)
    both("predict", rows, None)
    both("predict", rows * 3, "another")
    assert len(set(b"".join(expected))) > 2
    return *start, calls, expected, unpack(model.state()) if model.can_learn else None


@pytest.mark.parametrize("name", RECIPES)
@pytest.mark.parametrize("machine", MACHINES)
def test_labels_scores_and_the_learned_store_are_the_hosts(firmware_for, machine, name):
    image, firmware, calls, expected, sections = session(name)
    room = firmware.memory_bytes
    *found, saved = firmware_for(machine)(call("load", image, room=room), *calls, call("save"))
    assert found == expected
    if sections is not None:
        # The script teaches its classes by number, so on the device they have no names.
        unnamed = {Section.CLASS_NAMES: None}
        assert unpack(saved) | unnamed == sections | unnamed
