import os
import platform

import pytest
from hypothesis import HealthCheck, settings

import harcore

settings.register_profile(
    "harcore",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("harcore")

ISAS = ["avx512", "avx2"] if platform.machine() in ("x86_64", "AMD64") else ["neon"]
CPU_LACKS = "this CPU lacks"


@pytest.fixture(params=[*ISAS, "portable"])
def isa(request, monkeypatch):
    """Runs a test once on each instruction set."""
    if request.param not in harcore.supported_isas():
        pytest.skip(f"{CPU_LACKS} {request.param}")
    monkeypatch.setenv("HARCORE_ISA", request.param)
    assert harcore.chosen_isa() == request.param
    return request.param


@pytest.fixture(scope="session")
def watch():
    return harcore.datasets.load_watch()


@pytest.fixture
def watch_model(watch):
    return harcore.train(watch, 128, capacity=100)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With HARCORE_NO_SKIPS set, missing data or tools are failures."""
    report = yield
    if (
        report.skipped
        and os.environ.get("HARCORE_NO_SKIPS")
        and CPU_LACKS not in report.longrepr[2]
    ):
        report.outcome, report.longrepr = "failed", f"Not allowed to skip. {report.longrepr[2]}"
    return report
