import csv
import json

import numpy as np
import pytest
from scipy import stats
from sklearn.neighbors import KNeighborsClassifier
from typer.testing import CliRunner

import harcore
from harcore.cli import app
from harcore.datasets.pamap2 import PROTOCOL_ACTIVITIES
from harcore.reproduce.substitution import substitution
from harcore.reproduce.substitution_runs import METHODS
from tests import real_data


@pytest.fixture(scope="module")
def result():
    """DSADS stands in for PAMAP2: one wearer does each activity in turn."""
    return substitution(real_data.dsads_table(), capacities=[100, 200, 500, 1000], seeds=2)


def test_fifo_collapses_at_small_capacity_on_an_activity_ordered_stream(result):
    assert result.mean("replay", "fifo", 100) < 0.15
    assert result.mean("replay", "ss6", 100) > 0.75


def test_replacing_the_nearest_row_learns_worst(result):
    scores = [result.mean("test_then_train", f"ss{number}") for number in range(1, 9)]
    assert max(scores[6:]) < min(scores[:6])


def test_schemes_by_class_survive_a_repeated_activity_and_paw_does_not(result):
    assert result.mean("repeated_100", "paw") < 0.15
    for method in ("ss2", "ss6", "adaptive"):
        assert result.mean("repeated_100", method) > result.mean("replay", method) - 0.02


def test_the_papers_index_changes_no_prediction(result):
    assert result.mean("searched", "ss6+lsh") == 1
    assert result.mean("replay", "ss6+lsh") == result.mean("replay", "ss6")


def test_the_command_writes_a_row_for_each_run_and_the_plots(tmp_path):
    options = "--dataset watch --seeds 2 --capacity 50 --capacity 300 --hold-out 3 --json -o"
    done = CliRunner().invoke(app, ["reproduce", "substitution", *options.split(), str(tmp_path)])
    assert json.loads(done.stdout)["held_out"] == "subject 3"
    with (tmp_path / "substitution.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 2 * 2 * len(METHODS)
    assert len({row["no_learning"] for row in rows}) > 1
    assert len(list(tmp_path.glob("*.png"))) == len(list(tmp_path.glob("*.svg"))) == 6


def test_each_seed_streams_other_people_and_the_interval_is_over_them(watch):
    result = substitution(watch, capacities=[100], seeds=3)
    own = [run for run in result.runs if run.method == "ss6"]
    assert len({run.held_out for run in own}) == 3
    low, high = stats.ttest_1samp([run.later for run in own], 0).confidence_interval()
    assert result.interval("later", "ss6") == pytest.approx(((low + high) / 2, (high - low) / 2))


def test_the_paper_streams_the_last_rows_of_a_table_unscaled():
    random = np.random.default_rng(0)
    y = random.integers(2, size=300)
    X = (random.normal(size=(300, 3)) + y[:, None]) * [1, 30, 900]
    result = substitution(harcore.Table(X, y), protocol="paper", capacities=[300], seeds=3)
    expected = KNeighborsClassifier(3).fit(X[:210], y[:210]).score(X[210:], y[210:])
    assert result.mean("no_learning", "fifo") == pytest.approx(expected)
    assert len({run.held_out for run in result.runs + result.other_splits}) == 3


def test_on_pamap2_the_paper_streams_user_5s_twelve_activities_scaled_by_magnitude():
    random, activities = np.random.default_rng(0), [*PROTOCOL_ACTIVITIES, "car driving"]
    labels, subjects = activities * 3, np.repeat([101, 105, 102], 13)
    signals = [
        (random.normal(size=(2000 - subject, 3)) + 0.05 * activities.index(label)) * [1, 9, 99] + 5
        for label, subject in zip(labels, subjects, strict=True)
    ]
    data = harcore.Recordings.from_arrays(signals, labels, subjects, rate=100)
    result = substitution(data, protocol="paper", capacities=[1000], seeds=1)
    assert (result.held_out, result.repeated) == ("subject 105", "running")

    windows = data.windows(300, 270)
    X, is_user = harcore.Features("basic").transform(windows.X), windows.subjects == 105
    X, stream = X / np.abs(X[~is_user]).max(axis=0), is_user & (windows.y != "car driving")
    store = harcore.BoundedKNN(1000, 3).fit(X[~is_user], windows.y[~is_user])
    expected = store.score(X[stream], windows.y[stream])
    assert result.mean("no_learning", "fifo") == pytest.approx(expected)


def test_on_wisdm_fifo_collapses_and_lsh_loses_accuracy_as_the_paper_found(tmp_path):
    options = "--dataset wisdm --protocol paper --seeds 3 --capacity 100 --capacity 6000 --json -o"
    arguments = [str(real_data.find("WISDM_ar_v1.1")), *options.split(), str(tmp_path)]
    printed = json.loads(CliRunner().invoke(app, ["reproduce", "substitution", *arguments]).stdout)
    assert printed["figures"][0]["ours"][0] < 0.5
    assert {"claim": "LSH is the least accurate while learning", "holds": True} in printed[
        "findings"
    ]
    searched = [run["searched"] for run in printed["trials"] if run["capacity"] == 6000]
    assert max(filter(None, searched)) < 0.2


def test_a_target_adds_the_estimated_energy_and_its_plot(watch, tmp_path):
    result = substitution(watch, capacities=[20, 200], seeds=1, target="cortex-m4")
    assert 0 < result.mean("joules", "ss6", 20) < result.mean("joules", "ss6", 200)
    assert tmp_path / "energy.png" in result.save(tmp_path)
