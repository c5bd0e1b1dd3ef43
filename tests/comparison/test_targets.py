"""Comparing for a processor, with real builds and emulation."""

import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import harcore
from harcore.comparison.budget import Budget
from harcore.comparison.costs import DeviceCost
from harcore.deep import CNN
from tests.made_up import tones

DATA = tones(4)
TINY = CNN(4, 3, dense_units=8, epochs=1)
OPTIONS = {"families": [], "folds": 2, "precisions": ["float32", "int16"], "target": "cortex-m4"}


@pytest.fixture(scope="module")
def free():
    estimators = {"lda": LinearDiscriminantAnalysis(), "tiny": TINY}
    return harcore.compare(DATA, 32, estimators=estimators, **OPTIONS)


def test_costs_are_the_profilers_for_the_whole_pipeline(free):
    result = free["lda int16"]
    cost = harcore.profile(result.model, samples=DATA[0].samples, target="cortex-m4")
    assert result.device.flash_bytes == cost.flash_bytes
    assert result.device.ram_bytes == pytest.approx(cost.ram_bytes, rel=0.02)
    assert result.device.instructions == pytest.approx(cost.instructions, rel=0.05)
    assert result.device.joules == pytest.approx(cost.energy.joules_per_window, rel=0.05)
    assert f"{cost.flash_bytes:,}" in str(free)
    assert free.to_html().count("<img") == 6


def test_a_network_is_ranked_but_cannot_win_on_a_microcontroller(free):
    network = free["tiny float32"]
    assert (network.violations, network.device, network.latency > 0) == (("host only",), None, True)


def test_the_winner_keeps_to_the_flash_and_ram(free):
    options = OPTIONS | {"estimators": {"lda": LinearDiscriminantAnalysis()}}
    for limit, word in (("flash", "flash"), ("ram", "RAM")):
        sizes = {n: getattr(free[n].device, f"{limit}_bytes") for n in ("lda int16", "lda float32")}
        small, large = sorted(sizes, key=sizes.get)
        found = harcore.compare(DATA, 32, **{limit: sizes[small]}, **options)
        assert found.best.name == small
        assert found[large].violations == (word,)
    none = harcore.compare(DATA, 32, flash=100, **options)
    assert (none.best, {result.violations for result in none}) == (None, {("flash",)})


def test_a_tables_model_is_emulated_on_rows():
    table = harcore.Table(np.random.default_rng(0).normal(size=(60, 5)), [0, 1] * 30)
    best = harcore.compare(table, estimators={"lda": LinearDiscriminantAnalysis()}, **OPTIONS).best
    cost = harcore.profile(best.model, rows=table.X, target="cortex-m4")
    assert best.device.instructions == pytest.approx(cost.instructions, rel=0.05)


def test_a_model_that_exceeds_the_board_is_named():
    table = harcore.Table(np.random.default_rng(0).normal(size=(60, 5)), [0, 1] * 30)
    options = OPTIONS | {"target": "cortex-m0", "precisions": ["float32"]}
    estimators = {"small": harcore.BoundedKNN(50), "large": harcore.BoundedKNN(2000)}
    found = harcore.compare(table, estimators=estimators, **options)
    assert found["small float32"].device.exceeds_board is None
    assert "KB of RAM" in found["large float32"].device.exceeds_board
    assert "exceeds the board of that estimate: large float32." in " ".join(str(found).split())


def test_a_model_must_keep_up_with_the_sensor():
    budget = Budget("cortex-m0")
    late, prompt = (DeviceCost(1, 1, 1.0, seconds, 1.0) for seconds in (0.51, 0.49))
    assert (budget.exceeded_by(1, late, 0.5), budget.exceeded_by(1, prompt, 0.5)) == (
        ["too slow"],
        [],
    )


def test_an_unknown_target_is_refused_before_any_fit(monkeypatch):
    monkeypatch.delattr("harcore.comparison.compare.measure")
    with pytest.raises(ValueError, match="cortex-m4"):
        harcore.compare(DATA, 32, target="z80")
