"""The feature sets beside numpy, numba and tsfel, on windows cut from real samples."""

import tracemalloc
from functools import partial

import numpy as np
import pytest

import harcore
from bench import feature_peers as peers
from bench.feature_peers import with_numba, with_numpy
from bench.machine import best_seconds
from tests import real_data

EXTRACTORS = {
    "harcore": harcore.Features("basic").transform,
    "harcore transform_one": harcore.Features("basic").transform_one,
    "numpy": with_numpy,
    "numba": with_numba,
}


def cut(count, size, channels):
    samples = np.concatenate([r.samples[:, :channels] for r in real_data.dsads()[::-1]])
    return samples[: count * size].reshape(count, size, channels)


def one_call_each(extract, windows):
    return [extract(window) for window in windows]


@pytest.mark.parametrize(
    ("calls", "name"),
    [("one batch", name) for name in ("harcore", "numpy", "numba")]
    + [("one call each", name) for name in EXTRACTORS],
)
@pytest.mark.parametrize("shape", [(300, 27), (128, 6)], ids=str)
def test_basic_features(measure, shape, calls, name):
    windows, extract = cut(1000, *shape), EXTRACTORS[name]
    with_numba(windows[:1])
    singles = list(windows[:, None])
    if name == "harcore transform_one":
        singles = list(windows)
    call = (extract, windows) if calls == "one batch" else (one_call_each, extract, singles)
    case = f"basic features | {shape[0]} x {shape[1]}, {calls}"
    features = measure(case, name, len(windows), lambda: call)
    expected = EXTRACTORS["harcore"](windows)
    peers.assert_same_features(features, expected)


#: The nearest that tsfel has to `standard`. It has nothing that relates two channels.
TSFEL_EQUIVALENT = ["Mean", "Standard deviation", "Min", "Max", "Skewness", "Mean absolute diff"]
STANDARD = {
    "harcore": harcore.Features("standard").transform,
    "numpy": lambda windows: peers.in_chunks(peers.standard_with_numpy, windows),
    "tsfel": lambda windows: peers.with_tsfel(windows, 50, [*TSFEL_EQUIVALENT, "Wavelet energy"]),
    "tsfel, no wavelets": lambda windows: peers.with_tsfel(windows, 50, TSFEL_EQUIVALENT),
}


@pytest.mark.parametrize("name", STANDARD)
@pytest.mark.parametrize("shape", [(128, 6), (300, 27)], ids=str)
def test_standard_features(measure, shape, name):
    windows = cut(20 if name.startswith("tsfel") else 1000, *shape)
    case = f"standard features | {shape[0]} x {shape[1]}, one batch"
    features = measure(case, name, len(windows), lambda: (STANDARD[name], windows))
    check = peers.assert_tsfel_agrees if name.startswith("tsfel") else peers.assert_same_features
    check(features, STANDARD["numpy" if name == "harcore" else "harcore"](windows))


@pytest.mark.parametrize("name", ["harcore", "numpy"])
def test_standard_features_of_one_window(measure, name):
    windows = cut(200, 128, 6)
    call = (one_call_each, harcore.Features().transform_one, list(windows))
    if name == "numpy":
        call = (one_call_each, peers.standard_with_numpy, list(windows[:, None]))
    found = measure("standard features | 128 x 6, one call each", name, len(windows), lambda: call)
    peers.assert_same_features(found, STANDARD["harcore"](windows))


UCI = {
    "harcore": harcore.Features("uci").sliding,
    "harcore, 91 selected": harcore.Features("uci", select=real_data.UCI_HAR_91).sliding,
    "harcore, 1 selected": harcore.Features("uci", select=[0]).sliding,
    "numpy": peers.uci_with_numpy,
}


@pytest.mark.parametrize("name", UCI)
def test_uci_features(measure, name):
    samples = np.concatenate([recording.samples for recording in real_data.hapt()[:4]])
    expected = UCI["harcore"](samples)
    features = measure(
        "uci features | 128 x 6, step 64", name, len(expected), lambda: (UCI[name], samples)
    )
    if name == "numpy":
        assert (np.abs(features - expected) < 1e-3 * expected.std(axis=0)).mean() > 0.9999
    elif name != "harcore":
        selected = real_data.UCI_HAR_91 if "91" in name else [0]
        np.testing.assert_array_equal(features, expected[:, selected])


@pytest.mark.parametrize("name", ["standard", "uci"])
def test_time_follows_the_length_and_memory_ignores_the_overlap(record, name):
    samples = np.concatenate([recording.samples for recording in real_data.hapt()])
    sliding, seconds, spare = harcore.Features(name).sliding, [], []
    for length in (len(samples) // 10, len(samples)):
        seconds.append(best_seconds(partial(sliding, samples[:length])))
    for step in (64, 1):
        tracemalloc.start()
        features = sliding(samples[:20000], 128, step)
        spare.append((tracemalloc.get_traced_memory()[1] - features.nbytes) / len(features))
        tracemalloc.stop()
    cells = {"Time for 10x the samples": f"{seconds[1] / seconds[0]:.1f}x"}
    cells |= {"Bytes beside the result, step 64": f"{spare[0]:.0f}", "Step 1": f"{spare[1]:.0f}"}
    record(f"feature growth | `{name}`", cells)
