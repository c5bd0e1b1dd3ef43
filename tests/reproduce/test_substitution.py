import csv
import json

import pytest
from typer.testing import CliRunner

from harcore.cli import app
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
    assert len(list(tmp_path.glob("*.png"))) == 6


def test_only_the_papers_protocol_by_name_lets_the_store_know_the_wearers(watch):
    scores = {
        protocol: substitution(watch, protocol=protocol, capacities=[3000], seeds=1)
        for protocol in ("subject", "paper")
    }
    assert scores["paper"].mean("later", "ss6") is None
    assert (
        scores["paper"].mean("no_learning", "ss6")
        > scores["subject"].mean("no_learning", "ss6") + 0.1
    )


def test_a_target_adds_the_estimated_energy_and_its_plot(watch, tmp_path):
    result = substitution(watch, capacities=[20, 200], seeds=1, target="cortex-m4")
    assert 0 < result.mean("joules", "ss6", 20) < result.mean("joules", "ss6", 200)
    assert tmp_path / "energy.png" in result.save(tmp_path)
