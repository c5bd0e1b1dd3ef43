"""Reading logs, beside the table libraries' bare parsing of the same text."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import harcore
from harcore.data.channels import sensor_channels

CHANNELS = sensor_channels("acc", "gyro")
#: Rows in a log of 70 KB, and of 1 GB.
SMALL, LARGE = 1000, 15_000_000
READERS = {"harcore": harcore.read, "polars": pl.read_csv, "pandas": pd.read_csv}

# The peak comes from the kernel, in a process that has done nothing else.
PREDICT = """
import atexit, re
from harcore.cli import main
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
main()
"""


def samples_of(rows):
    return np.random.default_rng(0).standard_normal((rows, 6), np.float32)


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")

    def write(rows):
        path = folder / f"{rows}.csv"
        if not path.exists():
            samples = pl.DataFrame(samples_of(rows), list(CHANNELS))
            table = samples.select(
                pl.Series("time", 1_700_000_000_000 + 20 * np.arange(rows)), pl.all()
            )
            table.write_csv(path, float_precision=6)
        return path

    yield write
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("rows", [SMALL, LARGE])
def test_reading(measure, log, rows, name):
    path = log(rows)
    result = measure(f"reading | {rows:,} rows", name, rows, lambda: (READERS[name], path))
    found = result[0].samples if name == "harcore" else np.asarray(result[list(CHANNELS)])
    # The text has six decimals.
    assert found.shape == (rows, 6)
    assert np.abs(found - samples_of(rows)).max() < 2e-6


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_of_predict(record, log, tmp_path):
    samples = harcore.read(log(SMALL))[0].samples
    labelled = harcore.Recordings.from_arrays(samples, np.arange(SMALL) // 500, rate=50)
    harcore.train(labelled).save(tmp_path / "model")
    for rows in (LARGE // 5, LARGE):
        arguments = ["predict", tmp_path / "model", log(rows), "-o", tmp_path / "rows.csv"]
        peak = int(subprocess.check_output([sys.executable, "-c", PREDICT, *arguments])) / 1024
        size = f"{log(rows).stat().st_size / 1e6:,.0f} MB"
        record("memory of predict | Peak, MB", {size: f"{peak:.0f}"})
        assert peak < 300
