"""The whole pipeline through each way in, with threads, and from a cold start."""

import ctypes
import sys
from functools import cache, partial

import numpy as np
import pandas as pd
import pytest

import harcore
from bench import answers, feature_peers
from bench.knn_peers import Numpy
from bench.machine import best_seconds
from bench.test_compiled import ESTIMATORS, fitted
from bench.test_knn import fitted as fitted_knn
from bench.workloads import Workload
from harcore.features.projection import fit_projection
from tests.plain import PLAIN
from tests.programs import run, tool

WINDOW, STEP = 128, 64
FIRST_PUSH = """
import sys, time, numpy
start = time.perf_counter()
import harcore
harcore.load(sys.argv[1]).push(numpy.zeros((200, 6)))
print(time.perf_counter() - start)
"""
#: 36 recordings of 44 s: about 2,000 windows, and a turned copy of each.
WIDE_TRAIN = """
import sys, time, numpy, harcore, scipy.cluster.vq, scipy.spatial.transform
count, random = int(sys.argv[1]), numpy.random.default_rng(0)
names = [f"at{c // 6}_{('acc', 'gyro')[c // 3 % 2]}_{'xyz'[c % 3]}" for c in range(count)]
sizes, (subjects, labels) = random.uniform(0.5, 2, (6, count)), divmod(numpy.arange(36), 6)
signals = [numpy.float32(random.normal(0, sizes[label], (2200, count))) for label in labels]
data = harcore.Recordings.from_arrays(signals, labels, subjects, rate=50, channels=names)
start = time.process_time()
harcore.train(data)
peak = open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
print(time.process_time() - start, int(peak) / 1024)
"""
UNIT = 2.0**-9


@cache
def watch():
    return harcore.datasets.load_watch()


def windows_of(samples):
    return np.lib.stride_tricks.sliding_window_view(samples, WINDOW, 0)[::STEP].swapaxes(1, 2)


def with_the_c_api(model, folder):
    """An export's `push`, built for this machine with no flags for its processor."""
    harcore.export(model, folder, prebuilt=False)
    flags = ["-O2", "-std=c++17", "-fno-math-errno", "-shared", "-fPIC", "-I", folder / "include"]
    run(tool("g++"), *flags, *folder.glob("*.cpp"), "-o", folder / "model.so")
    library, memory = ctypes.CDLL(str(folder / "model.so")), (ctypes.c_uint64 * 2**16)()
    assert library.model_init_into(memory, ctypes.c_size_t(ctypes.sizeof(memory)), 16) == 0
    labels, written = np.empty(2**16, np.uint16), ctypes.c_size_t()
    outputs = labels.ctypes, ctypes.c_size_t(len(labels)), ctypes.byref(written)

    def push(samples):
        count = ctypes.c_size_t(len(samples))
        assert library.model_push(memory, samples.ctypes, count, 0xFFFF, *outputs) == 0
        return model.classes_[labels[: written.value]]

    return push


def with_numpy(model):
    """The adaptive recipe: `standard`, the projection, and five neighbours at 1 / distance⁴."""
    stored, labels = model.stored()
    knn = Numpy(stored, model.classes_.searchsorted(labels), 5, "euclidean")
    one_hot = np.eye(len(model.classes_), dtype=np.float32)[knn.label_array]
    windows = watch().windows(WINDOW, STEP)
    X, dimensions = model._features_of(windows.X), stored.shape[1]
    affine = fit_projection(X, windows.y, dimensions, impute=False, bounded=True)
    centre, scale, matrix = map(np.float32, (affine.centre, affine.scale, affine.matrix))
    held = [np.empty((0, 6), np.float32)]

    def push(samples):
        joined = held[0] = np.concatenate([held[0], samples])
        if len(joined) < WINDOW:
            return model.classes_[:0]
        windows = windows_of(joined)
        held[0] = joined[len(windows) * STEP :]
        rows = feature_peers.in_chunks(feature_peers.standard_with_numpy, windows)
        rows = ((rows - centre) * scale).clip(-affine.bound, affine.bound) @ matrix
        slots = knn.nearest(rows)
        gaps = stored[slots] - rows[:, None]
        weights = np.maximum(np.einsum("ijk,ijk->ij", gaps, gaps), 1e-9) ** -2
        return model.classes_[(weights[:, None] @ one_hot[slots])[:, 0].argmax(axis=1)]

    return push


@pytest.mark.parametrize("name", ["harcore", "harcore int16", "harcore C API", "numpy"])
@pytest.mark.parametrize("chunk", [1, STEP, 64_000])
def test_push(measure, tmp_path, chunk, name):
    precision = "int16" if "int16" in name else "float32"
    model = harcore.train(watch(), WINDOW, STEP, scheme="adaptive", precision=precision, **PLAIN)
    samples = np.concatenate([recording.samples for recording in watch()])
    samples = samples[: 6400 if chunk == 1 else 64_000]
    push = model.push
    if name == "harcore C API":
        if chunk <= STEP:
            pytest.skip("this would time ctypes")
        push = with_the_c_api(model, tmp_path)
    elif name == "numpy":
        push = with_numpy(model)
    chunks = list(samples.reshape(-1, chunk, 6))
    expected = model.predict(model._features_of(windows_of(samples)))
    answers.assert_same_labels(np.concatenate(list(map(push, chunks))), expected)
    case = f"push | {chunk:,} at a time"
    measure(case, name, len(samples) // STEP, lambda: (lambda: list(map(push, chunks)),))


@cache
def counting_model():
    return harcore.train(watch()[::5], WINDOW, STEP, unit_per_count=UNIT).to_bytes()


def each_row(frame):
    return [frame[at : at + 1] for at in range(len(frame))]


ONE_SAMPLE = {
    "`push`, float32 array": lambda counts: list(np.float32(counts * UNIT)),
    "`push`, list": lambda counts: (counts * UNIT).tolist(),
    "`push`, one-row DataFrame": lambda counts: each_row(
        pd.DataFrame(counts * UNIT, columns=watch().channels)
    ),
    "`push_counts`, int16 array": list,
    "`push_counts`, list": np.ndarray.tolist,
}


@pytest.mark.parametrize("way", ONE_SAMPLE)
def test_one_sample_a_call(measure, way):
    counts = np.rint(watch()[1].samples[:1280] / UNIT).astype(np.int16)
    model, given = harcore.Model.from_bytes(counting_model()), ONE_SAMPLE[way](counts)
    expected = harcore.Model.from_bytes(counting_model()).push_counts(counts)
    push = model.push_counts if "counts" in way else model.push
    answers.assert_same_labels(np.concatenate(list(map(push, given))), expected)
    measure(
        f"small calls | {way}", "harcore", len(given), lambda: (lambda: list(map(push, given)),)
    )


def test_one_short_recording(measure):
    model, samples = harcore.Model.from_bytes(counting_model()), watch()[1].samples[:300]
    layout = {"rate": model.rate, "channels": model.channels, "units": model.units}
    call = model.predict_recordings, harcore.Recordings.from_arrays(samples, **layout)
    found = measure("small calls | `predict_recordings`, 300 samples", "harcore", 1, lambda: call)
    answers.assert_same_labels(found.labels, model.push(samples))


@pytest.mark.parametrize("channels", [60, 120, 300])
def test_train_on_many_channels(record, channels):
    seconds, megabytes = map(float, run(sys.executable, "-c", WIDE_TRAIN, str(channels)).split())
    cells = {"Seconds": f"{seconds:.1f}", "Peak, MB": f"{megabytes:,.0f}"}
    record(f"train by channels | {channels}", cells)


@pytest.mark.parametrize("job", ["kNN", *ESTIMATORS, "basic", "standard", "uci"])
def test_two_threads(record, job):
    if job == "kNN":
        X, y, new, _ = Workload(8000).data()
        call, given = fitted_knn(X, y, 3, "euclidean").predict, np.tile(new, (50, 1))
    elif job in ESTIMATORS:
        estimator, _, new, _ = fitted("UCI HAR 91", job)
        call, given = harcore.compile(estimator).predict, np.tile(new, (300, 1))
    else:
        call = harcore.Features(job).sliding
        given = np.concatenate([recording.samples for recording in watch()] * 20)
    one, two = (best_seconds(partial(call, given, n_jobs=jobs)) for jobs in (1, 2))
    record("two threads | Speed-up", {job: f"{one / two:.2f}x"})


def test_whole_jobs(record, tmp_path):
    path, command = tmp_path / "model", [sys.executable, "-m", "harcore"]
    harcore.train(watch()).save(path)
    first = min(float(run(sys.executable, "-c", FIRST_PUSH, path)) for _ in range(5))
    record("whole jobs | `import harcore`, `load` and a first `push`", {"Seconds": f"{first:.3f}"})
    model, samples = harcore.load(path), np.concatenate([own.samples for own in watch()])
    day = np.resize(samples, (round(24 * 3600 * model.rate), samples.shape[1]))
    layout = {"rate": model.rate, "channels": model.channels, "units": model.units}
    day = harcore.Recordings.from_arrays(day, **layout)
    jobs = {
        "`predict_recordings`, on 24 hours": lambda: model.predict_recordings(day),
        "`train`": lambda: harcore.train(watch()),
        "`train`, on ten times the data": lambda: harcore.train(watch()[list(range(140)) * 10]),
        '`train(classifier="forest")`': lambda: harcore.train(watch(), classifier="forest"),
        "`evaluate`": lambda: harcore.evaluate(watch()),
    }
    for words in ("--help", "demo", "export MODEL -o OUT"):
        named = [{"MODEL": path, "OUT": tmp_path / "out"}.get(word, word) for word in words.split()]
        jobs[f"`harcore {words}`"] = partial(run, *command, *named)
    for name, job in jobs.items():
        record(f"whole jobs | {name}", {"Seconds": f"{best_seconds(job, 3):.2f}"})
