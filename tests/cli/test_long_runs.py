"""compare and reproduce, with tiny budgets."""

import io
import json
import zipfile
from itertools import product

import numpy as np
import pytest

import harcore
from harcore.evaluation.workers import Workers
from harcore.reproduce.lstm import cut_windows, pamap2_as_published, reproduce_lstm
from tests import logs, real_data

COMPARE = ("compare", "--dataset", "watch", "--family", "knn", "--precision", "int16")
COMPARE += ("--folds", 2, "--tuning", "none")


def test_compare_prints_a_table_and_never_replaces_an_earlier_run(run, watch, tmp_path):
    printed = run(*COMPARE)
    result = json.loads(run(*COMPARE, "--json"))
    expected = harcore.compare(watch, families="knn", precisions="int16", folds=2, tuning="none")
    assert f"Best: {expected.best.name}" in printed
    assert [entry["scores"] for entry in result["entries"]] == [
        e.scores.by_fold() for e in expected
    ]
    assert result["files"][0] == "comparison-2/best.harcore"
    assert (tmp_path / "comparison/best.harcore").read_bytes() == expected.best.model.to_bytes()
    assert "already has" in run(*COMPARE, "-o", "comparison", status=2)


def test_compare_takes_logs_and_its_winner_predicts_them(run, tmp_path):
    for (subject, start), activity in product(
        {"a": 0, "b": 0.013, "c": 0.027}.items(), logs.ACTIVITIES
    ):
        (tmp_path / f"{subject}-{activity}.csv").write_text(logs.plain_log(activity, start=start))
    printed = run("compare", "{subject}-{label}.csv", "--rate", 25, "--family", "linear-svm")
    assert "3 folds. Each fold is scored on people" in printed
    assert harcore.load(tmp_path / "comparison/best.harcore").rate == 25
    rows = run("predict", "comparison/best.harcore", "b-walk.csv").splitlines()[1:]
    assert {"walk" in row.split(",") for row in rows} == {True}


def test_compare_fails_if_no_model_fits(run, tmp_path):
    run(*COMPARE, "--max-bytes", "1k", "-o", "out", status=1)
    assert json.loads((tmp_path / "out/comparison.json").read_text())["best"] is None
    assert not list(tmp_path.glob("out/best*"))


def test_the_classical_models_come_within_reach_of_the_paper(run, tmp_path, monkeypatch):
    monkeypatch.setattr("harcore.reproduce.complexity.load_uci_har", lambda _: real_data.uci_har())
    options = ("--no-deep", "--no-small", "--seeds", 1, "--json", "--plot", "bars.png")
    result = json.loads(run("reproduce", "complexity", "uci_har.zip", *options))
    published = {"knn": 92.07, "forest": 88.34, "linear-svm": 95.62, "rbf-svm": 96.02}
    assert [model["name"] for model in result["models"]] == list(published)
    for model in result["models"]:
        assert 100 * model["f1"] >= published[model["name"]] - 1.5
        assert model["agreement"] == 1
    assert (tmp_path / "bars.png").read_bytes().startswith(b"\x89PNG")


@pytest.fixture(scope="module")
def little_uci_har(tmp_path_factory):
    """The published layout, with every 40th row."""
    path = tmp_path_factory.mktemp("uci") / "little.zip"
    with (
        zipfile.ZipFile(real_data.find("uci_har.zip")) as whole,
        zipfile.ZipFile(path, "w") as part,
    ):
        for name in whole.namelist():
            lines = whole.read(name).splitlines(keepends=True)
            part.writestr(name, b"".join(lines[::40] if len(lines) > 1000 else lines))
    return path


def test_the_signals_are_those_behind_the_features(little_uci_har):
    table = harcore.datasets.load_uci_har(little_uci_har)
    signals = harcore.datasets.uci_har.load_uci_har_signals(little_uci_har)
    assert signals.shape == (len(table), 128, 9)
    for name, channel in (("tBodyAcc-std()-X", 3), ("tBodyGyro-std()-Z", 8)):
        feature = table.X[:, table.feature_names.index(name)]
        assert np.corrcoef(feature, signals[:, :, channel].std(axis=1))[0, 1] > 0.9999


def test_complexity_tunes_all_six_and_chooses_a_small_model(run, little_uci_har):
    budget = ("--trials", 1, "--rfe-step", 200, "--folds", 2, "--epochs", 1, "--seeds", 1)
    printed = run("reproduce", "complexity", little_uci_har, "--tune", *budget)
    assert printed.count("505,990") == printed.count("219,526") == 2  # ours, and the paper's
    assert (printed.count("Tuned "), printed.count("100.00%")) == (6, 6)
    assert "Chosen by compare on the training subjects" in printed


@pytest.fixture(scope="module")
def pamap2_file():
    path = real_data.find("pamap2_subject109.zip")
    with zipfile.ZipFile(path) as archive:
        name = next(name for name in archive.namelist() if name.endswith("subject109.dat"))
        return path, np.loadtxt(io.BytesIO(archive.read(name)))


def test_pamap2_is_cleaned_and_cut_as_in_the_paper(pamap2_file, run):
    path, raw = pamap2_file
    orientation = [3 + 17 * unit + column for unit in range(3) for column in range(13, 17)]
    expected = np.delete(raw, [0, 1, *orientation], axis=1)
    for column in expected.T:
        known = np.flatnonzero(~np.isnan(column))
        column[:] = np.interp(np.arange(len(column)), known, column[known])
    jumping = [s for s in range(0, len(raw) - 99, 50) if (raw[s : s + 100, 1] == 24).all()]
    windows = cut_windows(pamap2_as_published(path))
    assert (windows.X.shape, set(windows.y)) == ((len(jumping), 100, 40), {"rope jumping"})
    np.testing.assert_allclose(windows.X, [expected[s : s + 100] for s in jumping], atol=1e-4)
    assert "only the activities ['rope jumping']" in run("reproduce", "lstm", path, status=2)


def test_lstm_runs_on_pamap2s_layout(pamap2_file, run, tmp_path):
    """The one real file stands for six subjects, and its rest after the jumping for standing."""
    raw = pamap2_file[1]
    for subject in range(6):
        rows = raw[raw[:, 1] == 24][300 * subject :][:300]
        rest = raw[raw[:, 1] == 0][300 * subject :][:300]
        rest[:, 1] = 3
        np.savetxt(tmp_path / f"subject10{subject}.dat", np.vstack([rows, rest]), "%.8g")
    budget = ("--epochs", 1, "--folds", 2, "--trials", 1, "--checkpoint", "kept")
    result = json.loads(run("reproduce", "lstm", tmp_path, *budget, "--json"))
    assert result["window_shape"] == [100, 40]
    assert sum(result["windows"].values()) == len(cut_windows(pamap2_as_published(tmp_path)))
    runs = [(r["held_out"], r["batch_norm"], r["overlapping_training"] > 0) for r in result["runs"]]
    assert runs == [
        ("window", True, True),
        ("window", False, True),
        ("subject", True, False),
        ("subject", False, False),
    ]
    assert {np.sum(r["confusion"]) for r in result["runs"]} == {result["windows"]["folds"]}
    printed = run("reproduce", "lstm", tmp_path, *budget)
    assert "97.71" in printed
    assert f"{100 * result['runs'][2]['f1']['mean']:.2f}" in printed


def test_the_lstms_search_and_its_folds_share_no_subject(monkeypatch):
    met = []

    class Spy(harcore.deep.DeepLSTM):
        def fit(self, X, y):
            self.loss_curve_ = [0.0]
            self.predict(X)
            return self

        def predict(self, X):
            met.append((self.epochs, set(X[:, 0, 0])))
            return np.zeros(len(X), dtype=int)

    monkeypatch.setattr("harcore.reproduce.lstm.DeepLSTM", Spy)
    subjects = np.repeat(range(10), 2)
    signals = [np.full((40, 1), subject) for subject in subjects]
    recordings = harcore.Recordings.from_arrays(signals, [0, 1] * 10, subjects, rate=10)
    reproduce_lstm(recordings, Workers(), epochs=2, search_epochs=1, trials=2, folds=3)
    search, folds = (set().union(*(own for e, own in met if e == epochs)) for epochs in (1, 2))
    assert (len(search), len(folds), search & folds) == (3, 7, set())
