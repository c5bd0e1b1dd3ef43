"""Reading logs, beside the table libraries' bare parsing of the same text."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest

import harcore
from harcore.data.channels import sensor_channels

CHANNELS = sensor_channels("acc", "gyro")
#: Rows in a log of 70 KB, and of 1 GB.
SMALL, LARGE = 1000, 15_000_000
FILES, FILE_ROWS = 5000, 250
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


def table_of(rows):
    samples = pl.DataFrame(samples_of(rows), list(CHANNELS))
    return samples.select(pl.Series("time", 1_700_000_000_000 + 20 * np.arange(rows)), pl.all())


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("takes")
    for number, part in enumerate(table_of(FILES * FILE_ROWS).iter_slices(FILE_ROWS)):
        part.write_csv(folder / f"take_{number:04}.csv", float_precision=6)
    return folder


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    folder = tmp_path_factory.mktemp("logs")

    def write(rows):
        path = folder / f"{rows}.csv"
        if not path.exists():
            table_of(rows).write_csv(path, float_precision=6)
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


@pytest.mark.parametrize("name", READERS)
def test_reading_many_small_files(measure, small_files, name):
    paths = sorted(small_files.iterdir())

    def read():
        return harcore.read(small_files) if name == "harcore" else list(map(READERS[name], paths))

    rows = FILES * FILE_ROWS
    result = measure(f"reading | {FILES:,} files of {FILE_ROWS} rows", name, rows, lambda: (read,))
    parts = [own.samples if name == "harcore" else own[list(CHANNELS)] for own in result]
    assert np.abs(np.concatenate(list(map(np.asarray, parts))) - samples_of(rows)).max() < 2e-6


def test_processor_time(record, log, small_files):
    """All threads' time, which shows what parsing in parallel costs."""
    paths, large = sorted(small_files.iterdir()), log(LARGE // 5)
    for row, folder, own in (
        (f"{FILES:,} files of {FILE_ROWS} rows", small_files, paths),
        (f"{LARGE // 5:,} rows", large, [large]),
    ):
        for name, reader in READERS.items():
            start = time.process_time()
            list(map(reader, [folder] if name == "harcore" else own))
            record(
                f"processor time of reading, s | {row}",
                {name: f"{time.process_time() - start:.2f}"},
            )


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
