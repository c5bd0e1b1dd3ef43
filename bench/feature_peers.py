"""The feature sets by other means, each written to be as fast as its library allows."""

import numba
import numpy as np
from scipy import fft, signal, special

_PAIRS = ((0, 1), (0, 2), (1, 2))


def with_numpy(windows):
    """Float32 throughout, in chunks that stay in the cache, with BLAS doing the sums."""
    count, size, channels = windows.shape
    out = np.empty((count, channels // 3, 10), np.float32)
    shares = np.full(size, 1 / size, np.float32)
    x = np.arange(0, channels, 3)[:, None]
    rows, columns = x + np.array([0, 1, 2, 0, 0, 1]), x + np.array([0, 1, 2, 1, 2, 2])
    chunk = max(2**17 // (size * channels), 1)
    for first in range(0, count, chunk):
        part, features = windows[first : first + chunk], out[first : first + chunk]
        mean = shares @ part
        centred = part - mean[:, None]
        moments = (centred.transpose(0, 2, 1) @ centred)[:, rows, columns] / size
        deviation = np.sqrt(moments[..., :3])
        features[..., :3] = mean.reshape(len(part), -1, 3)
        features[..., 3] = features[..., :3].sum(axis=2)
        features[..., 4:7] = deviation
        spread = deviation[..., [0, 0, 1]] * deviation[..., [1, 2, 2]]
        features[..., 7:] = moments[..., 3:] / np.maximum(spread, 1e-30)
    return out.reshape(count, -1)


@numba.njit(fastmath=True, error_model="numpy")
def with_numba(windows):
    """One pass for each sensor, with all nine sums in registers."""
    count, size, channels = windows.shape
    out = np.empty((count, channels // 3 * 10), np.float32)
    share = np.float32(1 / size)
    for w in range(count):
        window = windows[w]
        for c in range(0, channels, 3):
            x0, y0, z0 = window[0, c], window[0, c + 1], window[0, c + 2]
            sx = sy = sz = xx = yy = zz = xy = xz = yz = np.float32(0)
            for i in range(size):
                x, y, z = window[i, c] - x0, window[i, c + 1] - y0, window[i, c + 2] - z0
                sx, sy, sz = sx + x, sy + y, sz + z
                xx, yy, zz = xx + x * x, yy + y * y, zz + z * z
                xy, xz, yz = xy + x * y, xz + x * z, yz + y * z
            shift = (sx * share, sy * share, sz * share)
            squares, products = (xx, yy, zz), (xy, xz, yz)
            features = out[w, c // 3 * 10 :]
            for axis in range(3):
                features[axis] = window[0, c + axis] + shift[axis]
                features[4 + axis] = np.sqrt(max(squares[axis] * share - shift[axis] ** 2, 0))
            features[3] = features[0] + features[1] + features[2]
            for pair, (a, b) in enumerate(_PAIRS):
                spread = max(features[4 + a] * features[4 + b], 1e-30)
                features[7 + pair] = (products[pair] * share - shift[a] * shift[b]) / spread
    return out


def in_chunks(extract, windows, values=2**16):
    """Keeps numpy's temporaries in the cache."""
    chunk = max(values // windows[0].size, 1)
    return np.vstack([extract(windows[at : at + chunk]) for at in range(0, len(windows), chunk)])


def _mean(x):
    return x @ np.full(x.shape[-1], 1 / x.shape[-1], x.dtype)


def _mean_product(a, b):
    return np.einsum("...t,...t->...", a, b) / max(a.shape[-1], 1)


def _pairs(a, b):
    """For arrays of (windows, sensors, axes, samples)."""
    return (a @ b.swapaxes(2, 3))[..., [0, 0, 1], [1, 2, 2]] / a.shape[-1]


def standard_with_numpy(windows):
    """For whole sensors, in float32."""
    count, size, channels = windows.shape
    x = np.empty((count, channels // 3, 4, size), np.float32)
    x[:, :, :3] = windows.transpose(0, 2, 1).reshape(count, -1, 3, size)
    np.sqrt(np.einsum("wsat,wsat->wst", x[:, :, :3], x[:, :, :3]), out=x[:, :, 3])
    mean = _mean(x)
    z = x - mean[..., None]
    std = np.sqrt(_mean_product(z, z))
    z *= (1 / np.maximum(std, 1e-30))[..., None]
    slope, blocks = np.diff(z), z
    roughness = [np.sqrt(_mean_product(slope, slope))]
    slope *= (1 / np.maximum(roughness[0], 1e-30))[..., None]
    for level in range(1, 6):
        blocks = blocks[..., 0:-1:2] + blocks[..., 1::2]
        steps = np.diff(blocks)
        roughness.append(np.sqrt(_mean_product(steps, steps)) / 2**level)
    skews = _mean_product(z * z, z), _mean_product(slope * slope, slope)
    own = [mean, std, np.sqrt(std), x.min(axis=3), x.max(axis=3), *skews, *np.sqrt(roughness)]
    z, slope = z[:, :, :3], slope[:, :, :3]
    within = [_pairs(z, z), _pairs(slope, slope), _pairs(z[..., :-1], slope)]
    out = np.zeros((count, channels // 3, 70), np.float32)
    out[..., :52] = np.stack(own, axis=3).reshape(count, -1, 52)
    out[..., 52:61] = np.stack(within, axis=3).reshape(count, -1, 9)
    out[:, 1:, 61:] = (z[:, 1:] @ z[:, :-1].swapaxes(2, 3)).reshape(count, -1, 9) / size
    return np.delete(out.reshape(count, -1), np.s_[61:70], axis=1)


def _uci_statistics(x):
    """For (windows, signals, samples). One sort serves the extremes, quartiles and entropy."""
    size = x.shape[2]
    mean, ordered = _mean(x), np.sort(x)
    centred = x - mean[..., None]
    std = np.sqrt(_mean_product(centred, centred))
    low, high = (ordered[..., at - 1] + ordered[..., at] for at in (size // 4, 3 * size // 4))
    levels = (np.clip(ordered, 0, 1) * 255 + 0.5).astype(np.uint8).reshape(-1, size)
    begins = np.ones(levels.shape, bool)
    np.not_equal(levels[:, 1:], levels[:, :-1], out=begins[:, 1:])
    firsts = np.flatnonzero(begins)
    terms = special.entr(np.arange(size + 1) / size)[np.diff(firsts, append=levels.size)]
    entropy = np.bincount(firsts // size, terms).reshape(mean.shape) / np.log(2)
    found = [mean, std, _mean(np.abs(centred)), ordered[..., -1], ordered[..., 0], _mean(np.abs(x))]
    found += [std**2 + mean**2, (high - low) / 2, entropy]
    return np.stack(found, axis=1), centred / std[..., None]


def _burg(x):
    forward, backward, polynomial = x, x, np.zeros((*x.shape[:2], 5))
    polynomial[..., 0] = 1
    for order in range(1, 5):
        forward, backward = forward[..., 1:], backward[..., :-1]
        power = _mean_product(forward, forward) + _mean_product(backward, backward)
        k = (-2 * _mean_product(forward, backward) / power)[..., None]
        if order < 4:
            forward, backward = forward + k * backward, backward + k * forward
        polynomial[..., : order + 1] += k * polynomial[..., order::-1]
    return polynomial[..., 1:]


def _uci_of_windows(windows):
    count = len(windows)
    x = np.empty((count, 19, 128))
    x[:, :6], x[:, 9:12] = windows[:, :6, :-1], windows[:, 6:, :-1]
    x[:, 6:9], x[:, 12:15] = np.diff(windows[:, :3]), np.diff(windows[:, 6:])
    axes = x[:, :15].reshape(count, 5, 3, 128)
    x[:, 15:] = np.sqrt(np.einsum("wsat,wsat->wst", axes, axes))[:, [0, 2, 3, 4]]
    time, z = _uci_statistics(x)
    ar, z = _burg(x), z[:, :15].reshape(count, 5, 3, 128)
    corr = _pairs(z, z)
    s = np.abs(fft.rfft(x[:, [0, 1, 2, *range(6, 12), *range(15, 19)]])[..., 1:]) / 64
    frequency, z = _uci_statistics(s)
    peak, centroid = s.argmax(axis=2) + 1, s @ np.arange(1.0, 65) / s.sum(axis=2)
    squares = z * z
    shape = np.stack([_mean_product(squares, z), _mean_product(squares, squares) - 3], axis=2)
    bins = np.arange(64)
    spans = [(bins // width == i) / width for width in (8, 16, 24) for i in range(64 // width)]
    bands = s[:, :9] ** 2 @ np.transpose(spans)

    def statistics(found, own):
        return [found[:, :5, own], found[:, 5, own].sum(axis=1), found[:, 6:, own]]

    parts = []
    for group in range(5):
        own = slice(3 * group, 3 * group + 3)
        parts += [*statistics(time, own), ar[:, own], corr[:, group]]
    for signal_ in (15, 15, 16, 17, 18):
        parts += [time[:, :, signal_], ar[:, signal_]]
    for own in [*(slice(at, at + 3) for at in (0, 3, 6)), *(slice(i, i + 1) for i in range(9, 13))]:
        parts += [*statistics(frequency, own), peak[:, own], centroid[:, own], shape[:, own]]
        parts.append(bands[:, own])
    means = time[:, 0, :15].reshape(count, 5, 3)
    means = means / np.linalg.norm(means, axis=2, keepdims=True)
    parts += [np.arccos(means[:, [0, 2, 3, 4]] @ means[:, 1, :, None]), np.arccos(means[:, 1])]
    return np.hstack([part.reshape(count, -1) for part in parts])


def uci_with_numpy(samples):
    """Every window of 128, step 64, of one recording."""
    x = np.pad(samples.T.astype(np.float64), ((0, 0), (1, 0)))
    a, b, c = x[:, :-2], x[:, 1:-1], x[:, 2:]
    x = np.maximum(np.minimum(a, b), np.minimum(np.maximum(a, b), c))
    acc, gyro = signal.sosfilt(signal.butter(10, 20, fs=50, output="sos"), x).reshape(2, 3, -1)
    gravity = signal.sosfilt(signal.butter(3, 0.3, fs=50, output="sos"), acc)
    drift = signal.sosfilt(signal.butter(2, 0.1, fs=50, output="sos"), gyro)
    filtered = np.vstack([acc - gravity, gravity, gyro - drift])
    windows = np.lib.stride_tricks.sliding_window_view(filtered, 129, axis=1)[:, ::64]
    return in_chunks(_uci_of_windows, windows.transpose(1, 0, 2))


def with_tsfel(windows, rate, names=None):
    """Its default features, or only those named, as a DataFrame."""
    import tsfel

    settings = tsfel.get_features_by_domain()
    for domain in settings.values() if names else ():
        for name, feature in domain.items():
            feature["use"] = "yes" if name in names else "no"
    return tsfel.time_series_features_extractor(
        settings, list(windows), fs=rate, verbose=0, n_jobs=None
    )


def assert_same_features(found, expected):
    """To float32's rounding, with the cancellation in a variance."""
    np.testing.assert_allclose(np.vstack(found), expected, rtol=1e-3, atol=1e-3)


def assert_tsfel_agrees(found, standard):
    """On the measures that it shares with `standard`, for every channel."""
    places = {"Mean": 0, "Standard deviation": 1, "Min": 3, "Max": 4, "Skewness": 5}
    # Each sensor has 13 features for each of its axes, and 70 in all, or 61 for the first.
    channels = range((standard.shape[1] + 9) // 70 * 3)
    firsts = np.array([max(c // 3 * 70 - 9, 0) + c % 3 * 13 for c in channels])
    for name, place in places.items():
        columns = found[[f"{channel}_{name}" for channel in channels]].to_numpy()
        assert_same_features(columns, standard[:, firsts + place])
