"""Times everything on one thread, and ends the run with tables of what it measured."""

import time
from collections import defaultdict
from functools import partial

import pytest
from threadpoolctl import threadpool_limits

import harcore
from bench import publishing
from bench.workloads import SIZES
from harcore.device.meters import Meter

SECONDS_PER_CASE = 0.5

#: Each is by table, row and column.
microseconds = defaultdict(lambda: defaultdict(dict))
tables = defaultdict(lambda: defaultdict(dict))


def pytest_addoption(parser):
    parser.addoption("--publish", action="store_true", help="Rewrite the tables in docs/.")


@pytest.fixture(autouse=True)
def in_a_temporary_folder(tmp_path, monkeypatch):
    """Some peers, such as emlearn, build in the working folder."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def measure(benchmark):
    """Times `function(*arguments)`, where `setup()` gives both afresh for each round.

    `case` is "table | row". `estimate` is an item's joules on a Cortex-M4. They are also measured
    here, if Linux has a sensor. With `--benchmark-disable` it runs once, for the checks alone.
    """

    def run(case, name, items, setup, estimate=None):
        benchmark.group, (table, row) = case, case.split(" | ")
        if benchmark.disabled:
            function, *arguments = setup()
            return function(*arguments)
        with threadpool_limits(1):
            start = time.perf_counter()
            function, *arguments = setup()
            function(*arguments)
            rounds = min(max(int(SECONDS_PER_CASE / (time.perf_counter() - start)), 2), 500)
            result = benchmark.pedantic(
                lambda function, *arguments: function(*arguments),
                setup=lambda: (setup(), {}),
                rounds=rounds,
            )
            joules = {"estimated": estimate} if estimate else {}
            if meter := Meter.find():
                joules["measured"] = meter.joules_per_call(partial(*setup())) / items
        benchmark.extra_info.update(contender=name, items=items, joules=joules)
        microseconds[table][row][name] = benchmark.stats["min"] / items * 1e6
        for kind, value in joules.items():
            tables[table][row][f"{name.removeprefix('harcore ')}, µJ {kind}"] = rounded(value * 1e6)
        return result

    return run


@pytest.fixture
def record():
    """Puts text in some cells of the row that `case` names."""

    def put(case, cells):
        table, row = case.split(" | ")
        tables[table][row] |= cells

    return put


def rounded(value):
    return f"{value:,.0f}" if value >= 10 else f"{value:#.2g}".rstrip(".")


def with_ratios(times):
    """Against the fastest peer."""
    peers = [t for name, t in times.items() if not name.startswith("harcore")]
    return {
        name: rounded(own)
        + (f" (**{rounded(min(peers) / own)}x**)" if peers and name.startswith("harcore") else "")
        for name, own in times.items()
    }


def pytest_terminal_summary(terminalreporter, config, exitstatus):
    for table, rows in microseconds.items():
        for row, times in rows.items():
            tables[table][row] = with_ratios(times) | tables[table][row]
    terminalreporter.section(f"microseconds an item, best round, {harcore.chosen_isa()} kernels")
    for table, rows in tables.items():
        terminalreporter.write_line(f"{table}\n{publishing.markdown(rows)}")
    timed = not config.getoption("--benchmark-disable")
    if config.getoption("--publish") and timed and exitstatus == pytest.ExitCode.OK:
        publishing.publish(tables)
        publishing.draw(microseconds, SIZES)
