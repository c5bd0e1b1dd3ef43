"""The decision stage on unseen wearers: its scores, what it calls unknown, and what it costs."""

import numpy as np
import pytest
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import StandardScaler

import harcore
from bench import streams
from bench.streams import DATA, folds
from tests import real_data

OTHER = {"watch": "HAPT", "HAPT": "watch"}
INTEGERS = {"precision": "int16"}
PEERS = {
    "`LocalOutlierFactor`": lambda: LocalOutlierFactor(novelty=True),
    "`IsolationForest`": lambda: IsolationForest(random_state=0),
    "Gaussian mixture": lambda: GaussianMixture(16, covariance_type="diag", random_state=0),
}


@pytest.mark.parametrize("name", DATA)
def test_macro_f1(record, name):
    cases = {
        "No smoothing": streams.pooled(folds(name, reject=0, smoothing=0)),
        "The defaults": streams.pooled(folds(name, reject=0)),
        "In int16": streams.pooled(folds(name, reject=0, **INTEGERS)),
        "Offline": streams.pooled(folds(name, reject=0), offline=True),
    }
    scores = {column: streams.macro_f1(*labels) for column, labels in cases.items()}
    record(f"macro F1 | {name}", {column: f"{score:.1f}" for column, score in scores.items()})
    assert scores["Offline"] > scores["The defaults"] - 0.3


@pytest.mark.parametrize(
    ("name", "row", "options"),
    [
        *((name, "kNN", {}) for name in OTHER),
        *((name, "kNN, int16", INTEGERS) for name in OTHER),
        *((name, "kNN, no smoothing", {"smoothing": 0}) for name in OTHER),
        *(("watch", f"`{c}`", {"classifier": c}) for c in ("linear-svm", "rbf-svm", "forest")),
        ("watch", "`boosted`", {"classifier": "boosted"}),
    ],
)
def test_streams(record, name, row, options):
    pairs, data = folds(name, **options), DATA[name]()
    found, models = streams.on_streams(pairs), [model for model, _ in pairs]
    foreign = streams.like(data, [recording.samples for recording in DATA[OTHER[name]]()[::3]])
    cells = {
        "Wrong, %": f"{found['wrong']:.1f}",
        "Unknown, %": f"{found['unknown']:.1f}",
        "Extra changes a minute": f"{found['changes']:.1f}",
        "Delay, s": f"{found['delay']:.1f}",
        "Calibration error": f"{found['calibration']:.1f}",
        "The other data, % unknown": f"{streams.unknown_share(models, foreign):.0f}",
    }
    if name == "watch":
        on_a_table = streams.unknown_share(models, streams.on_a_table(data))
        cells["A table, % unknown"] = f"{on_a_table:.0f}"
    record(f"streams | {name}, {row}", cells)


@pytest.mark.parametrize("name", OTHER)
def test_short_bouts(record, name):
    for column, options in {"Smoothed": {}, "`smoothing=0`": {"smoothing": 0}}.items():
        found = streams.on_streams(folds(name, **options), seconds=8)
        record(f"short bouts | {name}", {column: f"{found['wrong']:.1f}%, {found['delay']:.1f} s"})


def test_events(record):
    model, takes = harcore.train(real_data.wand("train")), real_data.wand("test")
    streamed = [(model, streams.gesture_stream(takes, seed)) for seed in range(5)]
    cases = {"ActRecTut": folds("ActRecTut"), "Wand": streamed}
    for name, pairs in (cases | {"Wand, each take by itself": [(model, takes)]}).items():
        counts = sum(streams.event_counts(*pair) for pair in pairs)
        record(f"events | {name}", {"Event F1": f"{streams.event_f1(counts):.0f}"})
        record(f"events | {name}", {"Events for each true one": f"{counts[1] / counts[2]:.2f}"})


@pytest.mark.parametrize("name", OTHER)
def test_an_activity_left_out(record, name):
    """Each activity in turn, with the next of the four groups of subjects as the wearers."""
    data = DATA[name]()
    group, areas = np.unique(data.subjects, return_inverse=True)[1] % 4, []
    for turn, new in enumerate(data.classes):
        known = data[group != turn % 4].select(labels=[c for c in data.classes if c != new])
        model, worn = harcore.train(known), data[group == turn % 4]
        windows, found = worn.windows(model.window, model.step), model.predict_recordings(worn)
        places = found.recording.searchsorted(windows.recording) + windows.starts // model.step
        X = harcore.Features().transform(known.windows(model.window).X)
        scaler = StandardScaler().fit(X)
        X, rows = scaler.transform(X), scaler.transform(harcore.Features().transform(windows.X))
        scores = [found.novelty[places], *(-p().fit(X).score_samples(rows) for p in PEERS.values())]
        areas.append([roc_auc_score(windows.y == new, score) for score in scores])
    columns = zip(["harcore", *PEERS], 100 * np.mean(areas, axis=0), strict=True)
    record(f"left out | {name}", {column: f"{area:.0f}" for column, area in columns})


@pytest.mark.parametrize("contender", ["harcore", "A 100-tree forest"])
@pytest.mark.parametrize("name", OTHER)
def test_training_time(measure, name, contender):
    data = DATA[name]()
    job = harcore.train, data
    if contender != "harcore":
        model = harcore.train(data)
        windows = data.windows(model.window, model.step)
        X = harcore.Features().transform(windows.X)
        job = RandomForestClassifier(random_state=0).fit, X, windows.y
    measure(f"train | {name}", contender, 1000, lambda: job)


@pytest.mark.parametrize("contender", ["harcore", "harcore with no stage"])
@pytest.mark.parametrize("precision", ["float32", "int16"])
def test_time_in_a_bulk_push(measure, precision, contender):
    data, options = DATA["watch"](), {} if contender == "harcore" else {"reject": 0, "smoothing": 0}
    model = harcore.train(data, capacity=100, precision=precision, **options)
    samples = np.concatenate([recording.samples for recording in data])
    windows = len(samples) // model.step
    measure(f"decision time | {precision}", contender, windows, lambda: (model.push, samples))
