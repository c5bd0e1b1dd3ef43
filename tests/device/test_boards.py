"""A model that is too large for its board: it is said so, and the example runs all the same."""

import re

import numpy as np
import pytest

import harcore
from tests.device import machines

ROOMY = harcore.Board("roomy", 16, 3, 4, 0.01, flash_kb=512, ram_kb=128)


def knn(rows, capacity, features=64):
    """Its rows take flash, and its capacity RAM."""
    X = np.random.default_rng(0).normal(size=(rows, features))
    return harcore.compile(harcore.BoundedKNN(capacity, 1, "fifo").fit(X, np.arange(rows) % 2))


@pytest.mark.parametrize(
    ("target", "rows", "capacity", "short_of"),
    [
        ("cortex-m0", 10, 240, ["RAM"]),
        ("cortex-m0", 1100, 1100, ["RAM", "flash"]),
        ("cortex-m4", 10, 17_000, ["RAM"]),
        ("cortex-m7", 10, 17_000, ["RAM"]),
        ("cortex-m33", 17_000, 17_000, ["RAM", "flash"]),
    ],
)
def test_export_warns_and_the_example_runs(tmp_path, target, rows, capacity, short_of):
    with pytest.warns(harcore.ExceedsBoardWarning, match="exceeds the board") as said:
        machines.export(knn(rows, capacity), tmp_path, target)
    assert re.findall("RAM|flash", str(said[0].message)) == short_of
    advice = re.findall(r"-global \S+", (tmp_path / "example" / "board.ld").read_text())
    machines.start(machines.build(tmp_path, target), target, tmp_path, *" ".join(advice).split())


def test_a_chip_has_its_processor_and_its_own_memory_as_the_budget(tmp_path, small, watch):
    machines.export(knn(10, 240), tmp_path, "RP2040")
    assert "-mcpu=cortex-m0plus" in (tmp_path / "toolchain.cmake").read_text()
    with pytest.warns(harcore.ExceedsBoardWarning, match=r"\(nRF52832\).*there is 64 KB"):
        machines.export(knn(10, 260), tmp_path, "nrf52832")

    cost = harcore.profile(knn(10, 1700), np.zeros((1, 64)), "esp32-c3")
    assert re.search(r"\(ESP32-C3\).*RAM, where there is 384 KB", cost.exceeds_board)
    # Only the chips whose currents are known get an estimate of energy.
    for chip, board in {"nrf52840": "nRF52840", "stm32f411": None}.items():
        energy = harcore.profile(small, None, chip, samples=watch[0].samples[:128]).energy
        assert (energy and energy.board.name) == board


def test_the_largest_model_that_is_said_to_fit_runs_in_the_boards_own_memory(tmp_path):
    def export_ever_larger():
        for capacity in range(500, 900, 4):
            machines.export(knn(10, capacity, 4), tmp_path / "next", "cortex-m0")
            machines.export(knn(10, capacity, 4), tmp_path, "cortex-m0")

    with pytest.raises(harcore.ExceedsBoardWarning):
        export_ever_larger()
    assert "LENGTH = 16K" in (tmp_path / "example" / "board.ld").read_text()
    machines.start(machines.build(tmp_path, "cortex-m0"), "cortex-m0", tmp_path)


@pytest.mark.parametrize(
    ("board", "short_of"),
    [
        (None, ["RAM"]),
        (ROOMY, []),
        (harcore.Board("unknown", 16, 3, 4, 0.01), []),
        (harcore.Board("small", 16, 3, 4, 0.01, flash_kb=32), ["flash"]),
    ],
)
def test_profile_gives_battery_life_only_on_a_board_that_holds_the_model(watch, board, short_of):
    model = harcore.train(watch[30:50], 128, capacity=400, features="basic")
    cost = harcore.profile(model, None, "cortex-m0", samples=watch[0].samples[:130], board=board)
    assert re.findall("RAM|flash", cost.exceeds_board or "") == short_of
    assert (cost.energy.battery_days is None) == bool(short_of)
