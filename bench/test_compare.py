"""A whole comparison of the smartwatch data, on one core, with its files written."""

import os

import pytest

import harcore

CASES = {
    "`compare`": {},
    "`compare`, with two folds and a Cortex-M4": {"folds": 2, "target": "cortex-m4"},
}


def processor_seconds():
    """With the compiler's."""
    return sum(os.times()[:4])


@pytest.mark.parametrize("case", CASES, ids=["host", "cortex-m4"])
def test_comparing_the_watch_data(record, tmp_path, monkeypatch, case):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    start = processor_seconds()
    result = harcore.compare(harcore.datasets.load_watch(), output=tmp_path / "out", **CASES[case])
    record(f"whole jobs | {case}", {"Seconds": f"{processor_seconds() - start:.0f}"})
    assert (len(result), result.skipped) == (45, {})
