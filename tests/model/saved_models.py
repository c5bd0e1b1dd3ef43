"""One small saved model of each kind, with the labels that it gave. Later versions must open them.

`python -m tests.model.saved_models` saves any that the present format version lacks.
"""

import json
from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import harcore
from harcore import BoundedKNN, Features, _core

FOLDER = Path(__file__).with_name("saved")
LABELS = ["run", "sit", "walk"]


def signal(activity, wearer, length=400):
    """Triangle waves and noise from whole numbers alone, so that it is the same everywhere."""
    time, channel = np.arange(length)[:, None], np.arange(6)
    wave = np.abs((time * (40 + 90 * activity) + 300 * channel) % 2048 - 1024) - 512
    noise = (time * time * 7919 + time * 104_729 * (channel + 1) + wearer * 1_299_709) % 701 - 350
    return (wave * (2 + activity + wearer % 2) // 2 + noise) / np.float32(1024)


def recipes():
    few = {"select": range(0, 131, 11)}
    knn = {"capacity": 12, "prototypes": "cluster"}
    hashed = BoundedKNN(12, 3, "paw-adwin", "manhattan", index=harcore.LSH(3, 2, 1.0))
    pca = [SimpleImputer(), StandardScaler(), SelectKBest(k=8), PCA(4)]
    trees = {"n_estimators": 5, "max_features": 1}
    uci = Features("uci", select=range(0, 561, 23))
    guarded = {"features": Features(**few), "capacity": 12, "projection": 6, "history": 80}
    return {
        "knn-float32": {"features": Features(**few), "capacity": 12, "scheme": "adaptive"},
        "knn-int16": {
            "features": "basic",
            "capacity": 12,
            "unit_per_count": 2**-10,
            "scheme": "adaptive",
        },
        "knn-guarded-float32": guarded,
        "knn-guarded-int16": guarded | {"unit_per_count": 2**-10},
        "knn-ss5-float32": {"features": "basic", "classifier": BoundedKNN(scheme="ss5", **knn)},
        "knn-sam-float32": {"features": Features(**few), "scheme": "sam", "capacity": 12},
        "knn-lsh-float32": {"features": Features(**few), "classifier": hashed},
        "knn-lsh-int8": {"features": Features(**few), "classifier": hashed},
        "linear-uci-float32": {"features": uci, "classifier": LogisticRegression()},
        "linear-int16": {"features": Features(**few), "classifier": "linear-svm"},
        "rbf-pca-float32": {"features": "basic", "classifier": make_pipeline(*pca, SVC())},
        "rbf-wisdm-int16": {
            "features": Features("wisdm", select=range(0, 86, 7)),
            "classifier": "rbf-svm",
        },
        "forest-float32": {
            "features": "basic",
            "classifier": RandomForestClassifier(max_depth=1, **trees),
        },
        "forest-int8": {"features": "basic", "classifier": RandomForestClassifier(**trees)},
        "boosted-float32": {"features": "basic", "classifier": GradientBoostingClassifier(**trees)},
        "boosted-int16": {
            "features": "basic",
            "classifier": HistGradientBoostingClassifier(max_iter=4, min_samples_leaf=5),
        },
    }


def behaviour(model):
    """It carries on from the middle of a window, and learns if it can."""
    found = []
    for activity in (2, 0, 1, 0):
        samples = signal(activity, wearer=9, length=130)
        found += model.push(samples, "new" if model.can_learn and activity == 1 else None).tolist()
    found += model.push(signal(1, wearer=8, length=130)).tolist()
    return {"labels": " ".join(found), "channels": " ".join(model.channels), "rate": model.rate}


def save_missing():
    signals = [signal(activity, wearer) for wearer in range(2) for activity in range(3)]
    for name, recipe in recipes().items():
        # Units show the sensors, which gives a model a placement.
        units = ["g"] * 3 + ["rad/s"] * 3 if "guarded" in name else None
        data = harcore.Recordings.from_arrays(signals, LABELS * 2, rate=50, units=units)
        path = FOLDER / f"v{_core.FORMAT_VERSION}-{name}.harcore"
        if path.exists():
            continue
        precision = name.split("-")[-1]
        model = harcore.train(data, 32, 24, precision=precision, min_agreement=0, **recipe)
        model.push(signal(0, wearer=7, length=70), "run" if model.can_learn else None)
        model.save(path)
        path.with_suffix(".json").write_text(json.dumps(behaviour(model), indent=1) + "\n")


if __name__ == "__main__":
    save_missing()
