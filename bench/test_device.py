"""Emulated instructions and sizes on Cortex-M, beside its peers. All are built by GCC."""

from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import harcore
from bench import answers, cmsis_peers
from bench.device_peers import in_counts, with_emlearn, with_m2cgen
from bench.workloads import Workload
from harcore.classifiers.knn.store import KnnRecipe
from tests import real_data

TARGETS = ["cortex-m4", "cortex-m0"]
STOP_MARGIN = 8
PAPERS = KnnRecipe(k=3, scheme="ss6", weights="uniform", prototypes="sample", projection=0)
RECIPES = {
    "`basic`, `ss6`": {"features": "basic", "classifier": PAPERS},
    "`basic`": {"features": "basic"},
    "The defaults": {},
}


@cache
def split():
    X, y, new, new_y = real_data.uci_har_split()
    return in_counts(X), y, in_counts(new), new_y


@cache
def forest(trees=81):
    return RandomForestClassifier(trees, random_state=0).fit(*split()[:2])


def votes_of(estimator, rows):
    return np.transpose([tree.predict(rows) for tree in estimator.estimators_])


def classifier_cost(estimator, X, rows, target, stop_margin=None, **options):
    """Without the affine stage, as the peers are given their input in integers."""
    model = harcore.compile(estimator, "int16", X, stop_margin=stop_margin)
    cost = harcore.profile(model, rows, target, compiler="gcc", **options)
    return model, cost.stages["classifier"]


def count(cost):
    return f"{cost.instructions:,.0f} ({cost.worst_instructions:,})"


def beside(own, name, peer):
    return {
        "harcore": count(own),
        "Flash": f"{own.flash_bytes:,}",
        "Peer": name,
        "Its instructions": count(peer),
        "Its flash": f"{peer.flash_bytes:,}",
        "Ratio": f"**{peer.instructions / own.instructions:.2f}x**",
    }


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(("optimize", "method"), [("size", "loadable"), ("speed", "inline")])
def test_forest(record, target, optimize, method):
    X, _, new, y = split()
    rows = np.ascontiguousarray(new[::10])
    peer = with_emlearn(forest(), rows, target, method=method, dtype="int16_t")
    answers.assert_a_commonest_label(peer.labels, votes_of(forest(), rows))
    for margin in (None, STOP_MARGIN):
        model, own = classifier_cost(forest(), X, rows, target, margin, optimize=optimize)
        form = "code" if optimize == "speed" else "data"
        case = f"{target} | Forest as {form}" + f", `stop_margin={margin}`" * bool(margin)
        record(case, beside(own, f"emlearn, {method}", peer))
        f1 = [f1_score(y, each.predict(new), average="macro") for each in (model, forest())]
        assert f1[0] > f1[1] - 0.005


@pytest.mark.parametrize("target", TARGETS)
def test_small_forest(record, target):
    """GCC takes many minutes over m2cgen's source for 81 trees."""
    X, _, new, _ = split()
    peer = with_m2cgen(forest(9), new[::30], target)
    answers.assert_same_labels(peer.labels, forest(9).predict(new[::30]))
    own = classifier_cost(forest(9), X, new[::30], target, optimize="speed")[1]
    record(f"{target} | 9 trees as code", beside(own, "m2cgen", peer))


@pytest.mark.parametrize("target", TARGETS)
def test_knn(record, target):
    X, y, new, _ = split()
    kept = np.random.default_rng(0).permutation(len(X))[:500]
    knn = KNeighborsClassifier(3).fit(X[kept, :90], y[kept])
    rows = np.ascontiguousarray(new[::50, :90])
    peer = with_emlearn(knn, rows[::10].copy(), target)
    neighbours = y[kept][knn.kneighbors(rows[::10], return_distance=False)]
    answers.assert_a_commonest_label(peer.labels, neighbours)
    stream = np.concatenate([new[start : start + 30, :90] for start in range(0, len(new), 500)])
    for name, given in (("a stream", stream), ("scattered rows", rows)):
        own = classifier_cost(knn, X[:, :90], given, target)[1]
        record(f"{target} | 3-NN, 500 x 90, {name}", beside(own, "emlearn", peer))


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("svc", [SVC(kernel="linear", C=3), SVC(C=64, gamma=2**-5)], ids=str)
def test_svc(record, target, svc):
    X, y, new, _ = real_data.uci_har_split()
    rows = new[:: 10 if svc.kernel == "linear" else 500]
    svc.fit(X, y)
    name = f"RBF SVC, {len(svc.support_)} vectors" if svc.kernel == "rbf" else "Linear SVC"
    peer = getattr(cmsis_peers, f"{svc.kernel}_svc")(svc, rows, target)
    answers.assert_same_labels(svc.classes_[peer.labels], svc.predict(rows))
    kind = "float32" if svc.kernel == "rbf" else "q15"
    own = classifier_cost(svc, X, rows, target)[1]
    record(f"{target} | {name}", beside(own, f"CMSIS-DSP, {kind}", peer))
    if kind == "float32":
        own = harcore.profile(harcore.compile(svc), rows, target, compiler="gcc").stages[
            "classifier"
        ]
        record(f"{target} | The same in float32", beside(own, f"CMSIS-DSP, {kind}", peer))


@pytest.mark.parametrize("target", TARGETS)
def test_converting_float_rows(record, target):
    X, y, new, _ = real_data.uci_har_split()
    model = harcore.compile(SVC(kernel="linear").fit(X[:, :90], y), "int16", X[:, :90])
    cost = harcore.profile(model, new[::100, :90], target, compiler="gcc").stages["affine"]
    record(f"{target} | 90 floats to int16, before any of these", {"harcore": count(cost)})


def test_against_a_spectral_pipeline(record):
    """Both are scored on the same windows, in five folds by subject, with no learning."""
    watch = harcore.datasets.load_watch()
    windows = watch.windows(128, 64)
    spectra, right = cmsis_peers.spectral_features(windows.X), {"own": [], "peer": []}
    for held_out in np.arange(1, 11).reshape(5, 2):
        is_new = np.isin(windows.subjects, held_out)
        network = MLPClassifier((20, 10), max_iter=300, random_state=0)
        peer = make_pipeline(StandardScaler(), network).fit(spectra[~is_new], windows.y[~is_new])
        right["peer"] += list(peer.predict(spectra[is_new]) == windows.y[is_new])
        others = watch.select(subjects=np.setdiff1d(range(1, 11), held_out))
        own = harcore.train(others, 128, 64, capacity=100, precision="int16", unit_per_count=2**-10)
        rows = own._features_of(windows.X)[is_new]
        right["own"] += list(own.predict(rows) == windows.y[is_new])
    names = {"own": "harcore's defaults, int16", "peer": "Spectral features on CMSIS-DSP, float32"}
    some = np.asarray(windows.X)[::400]
    for target in TARGETS:
        costs = {
            "own": harcore.profile(
                own, None, target, samples=watch[0].samples[:1280], compiler="gcc"
            ),
            "peer": cmsis_peers.spectral_pipeline(peer, some, target),
        }
        answers.assert_same_labels(
            peer.classes_[costs["peer"].labels], peer.predict(spectra[::400])
        )
        core = target.removeprefix("cortex-").upper()
        for side, cost in costs.items():
            cells = {f"{core} instructions": count(cost), f"{core} flash": f"{cost.flash_bytes:,}"}
            accuracy = {"Accuracy": f"{np.mean(right[side]):.1%}"}
            record(f"spectral pipeline | {names[side]}", accuracy | cells)


def stream_cost(model, target):
    """Three exercises of a new wearer, each of which is taught."""
    new = harcore.datasets.load_watch().select(subjects=[1])[:3]
    samples = np.concatenate([recording.samples[:768] for recording in new])
    labels = np.repeat([recording.stretches.labels[0] for recording in new], 768)
    return harcore.profile(model, None, target, samples=samples, labels=labels, compiler="gcc")


@cache
def trained(recipe, precision, window=(128, 64)):
    options = {"capacity": 100, "precision": precision, "min_agreement": 0, **RECIPES[recipe]}
    others = harcore.datasets.load_watch().select(subjects=range(2, 11))
    return harcore.train(others, *window, unit_per_count=2**-10, **options)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("window", [(128, 64), (None, None)], ids=["given", "automatic"])
def test_other_costs(record, target, window):
    model = trained("The defaults", "int16", window)
    cost = stream_cost(model, target)
    cells = {
        "A window": cost.instructions,
        "A second": cost.instructions_per_second,
        "A window, one sample a call": cost.instructions_sample_by_sample,
        "`init`": cost.init_instructions,
        "Stack to save": cost.saving_stack_bytes,
        **{f"Flash for `{name}`": size for name, size in cost.optional_flash_bytes.items()},
    }
    core = target.removeprefix("cortex-").upper()
    row = f"{core}, {model.window} / {model.step}" + ", the automatic window" * (window[0] is None)
    record(f"other costs | {row}", {name: f"{n:,.0f}" for name, n in cells.items()})


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("precision", ["int16", "int8", "float32"])
@pytest.mark.parametrize("recipe", RECIPES)
def test_whole_pipeline(record, target, precision, recipe):
    cost = stream_cost(trained(recipe, precision), target)
    core = target.removeprefix("cortex-").upper()
    cells = {f"{core} instructions": count(cost), f"{core} flash": f"{cost.flash_bytes:,}"}
    record(f"pipelines | {recipe}, {precision}", cells | {f"{core} RAM": f"{cost.ram_bytes:,}"})


@pytest.mark.parametrize("stored", [500, 2000, 8000])
@pytest.mark.parametrize("features", [20, 90])
def test_lsh(record, stored, features):
    X, y, stream, _ = Workload(stored, features).data()
    rows = np.concatenate([stream[start : start + 4] for start in range(0, len(stream), 150)])
    indexes = {"Exact": None, "`LSH()`": harcore.LSH()}
    indexes |= {f"`recall={share}`": harcore.LSH(recall=share) for share in (0.95, 0.8)}
    for name, index in indexes.items():
        knn = harcore.BoundedKNN(stored, index=index).fit(X, y)
        model = harcore.compile(knn, "int16", X, min_agreement=0)
        cost = harcore.profile(model, rows, compiler="gcc")
        cell = f"{cost.stages['classifier'].instructions:,.0f} / {cost.ram_bytes / 1024:,.0f}"
        record(f"LSH on a device | {stored:,} x {features}", {name: cell})
