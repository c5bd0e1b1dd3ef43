"""The feature sets: each is a list of named measures of signals. docs/features.md defines them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from harcore._core import BURG_ORDER, HISTOGRAM_BINS, MAX_SHIFT
from harcore.features import measures as m
from harcore.features.measures import Node
from harcore.pipeline.stages.sums import PAIR_MEASURES, SIGNAL_MEASURES, Measure, Signal

Columns = Iterator[tuple[str, Node]]
SummedColumns = Iterator[tuple[str, Measure]]
Signals = dict[str, Node]
Measures = Mapping[str, Callable[[Node], Node]]


@dataclass(frozen=True)
class Source:
    """What a set is built on.

    Attributes:
        groups: The places of each sensor's axes, and then of each lone channel.
        shifts: For each channel, the bits that bring its counts to the unit of its sensor.
        bins: The length of a spectrum.
    """

    channels: Sequence[str]
    groups: Sequence[Sequence[int]]
    shifts: Sequence[int]
    bins: int

    def sensors(self) -> Iterator[tuple[Signals, list[Node]]]:
        """Each group's channels, by name and then in one unit."""
        for indices in self.groups:
            axes = {self.channels[i]: m.channel(i) for i in indices}
            yield axes, [self._in_common_unit(i) for i in indices]

    def summed_sensors(self) -> Iterator[tuple[dict[str, Signal], Signal]]:
        """Each group's channels by name, and then all together, as signals to sum."""
        for indices in self.groups:
            axes = {self.channels[i]: Signal((i,)) for i in indices}
            yield axes, Signal(tuple(indices), tuple(self.shifts[i] for i in indices))

    def _in_common_unit(self, index: int) -> Node:
        signal, left = m.channel(index), self.shifts[index]
        for done in range(0, left, MAX_SHIFT):
            signal = m.shrunk(signal, min(left - done, MAX_SHIFT))
        return signal


def _each(measures: Measures, signals: Signals) -> Columns:
    for measure_name, measure in measures.items():
        for name, signal in signals.items():
            yield f"{measure_name}({name})", measure(signal)


def _magnitude_name(axes: Iterable[str]) -> str:
    return f"|{','.join(axes)}|"


def _summed(measure: str, *signals: tuple[str, Signal]) -> tuple[str, Measure]:
    names, own = zip(*signals, strict=True)
    return f"{measure}({','.join(names)})", Measure(measure, own)


def basic(source: Source) -> SummedColumns:
    for axes, together in source.summed_sensors():
        yield from (_summed("mean", axis) for axis in axes.items())
        if len(axes) in (2, 3):
            yield f"mean({'+'.join(axes)})", Measure("total", (together,))
        yield from (_summed("std", axis) for axis in axes.items())
        yield from (_summed("corr", *pair) for pair in combinations(axes.items(), 2))


def standard(source: Source) -> SummedColumns:
    previous: dict[str, Signal] = {}
    for axes, together in source.summed_sensors():
        magnitude = {_magnitude_name(axes): together} if len(axes) == 3 else {}
        for signal in (axes | magnitude).items():
            yield from (_summed(measure, signal) for measure in SIGNAL_MEASURES)
        for pair in combinations(axes.items(), 2):
            yield from (_summed(measure, *pair) for measure in PAIR_MEASURES)
        # A lone channel is compared with just the channel before it.
        earlier = list(previous.items())[-1 if len(axes) == 1 else 0 :]
        yield from (_summed("corr", a, b) for b in axes.items() for a in earlier)
        previous = axes


def wisdm(source: Source) -> Columns:
    for axes, aligned in source.sensors():
        for name, signal in axes.items():
            yield from (
                (f"bin{i}({name})", m.share_in_bin(signal, i)) for i in range(HISTOGRAM_BINS)
            )
        measures = {"mean": m.mean, "peak_interval": m.peak_interval, "mad": m.mad, "std": m.std}
        yield from _each(measures, axes)
        if len(axes) == 3:
            yield f"mean({_magnitude_name(axes)})", m.mean(m.magnitude(*aligned))


def _uci_statistics(group: str, signals: Signals) -> Columns:
    first = {"mean": m.mean, "std": m.std, "mad": m.mad, "max": m.maximum, "min": m.minimum}
    yield from _each(first, signals)
    yield f"sma({group})", m.sma(*signals.values())
    yield from _each({"energy": m.energy, "iqr": m.iqr, "entropy": m.entropy}, signals)


def _uci_time(group: str, signals: Signals) -> Columns:
    yield from _uci_statistics(group, signals)
    for name, signal in signals.items():
        yield from (
            (f"ar{lag}({name})", m.autoregression(signal, lag)) for lag in range(1, BURG_ORDER + 1)
        )
    for a, b in combinations(signals, 2):
        yield f"corr({a},{b})", m.correlation(signals[a], signals[b])


def _uci_frequency(group: str, signals: Signals, bins: int) -> Columns:
    spectra = {f"fft({name})": m.spectrum(signal) for name, signal in signals.items()}
    yield from _uci_statistics(f"fft({group})", spectra)
    yield from _each({"peak_bin": m.peak_bin, "mean_bin": m.mean_bin}, spectra)
    for name, amplitudes in spectra.items():
        yield from _each({"skew": m.skewness, "kurtosis": m.kurtosis}, {name: amplitudes})
    bands = [(at, at + width) for width in (8, 16, 24) for at in range(0, 65 - width, width)]
    for name, amplitudes in spectra.items() if len(spectra) == 3 else ():
        for begin, end in bands:
            band = m.energy(amplitudes, begin * bins // 64, (64 - end) * bins // 64)
            yield f"band{begin + 1}_{end}({name})", band


def uci(source: Source) -> Columns:
    """Its windows hold the filter's nine outputs, and one sample more for the jerk."""

    def axes(group: str, first: int) -> Signals:
        jerk = group.endswith("jerk")
        series = [m.channel(first + i, lookahead=0 if jerk else 1) for i in range(3)]
        named = zip("xyz", map(m.difference, series) if jerk else series, strict=True)
        return {f"{group}_{axis}": signal for axis, signal in named}

    firsts = {"body_acc": 0, "gravity": 3, "body_acc_jerk": 0, "gyro": 6, "gyro_jerk": 6}
    groups = {group: axes(group, first) for group, first in firsts.items()}
    moving = [group for group in groups if group != "gravity"]
    magnitudes = {f"|{group}|": m.magnitude(*groups[group].values()) for group in moving}
    for group, signals in groups.items():
        yield from _uci_time(group, signals)
    # Where the magnitude of gravity should be, the published table repeats that of the body.
    body = magnitudes["|body_acc|"]
    for name, signal in ({"|body_acc|": body, "|body_acc|_again": body} | magnitudes).items():
        yield from _uci_time(name, {name: signal})
    for group in moving[:3]:
        yield from _uci_frequency(group, groups[group], source.bins)
    for name, signal in magnitudes.items():
        yield from _uci_frequency(name, {name: signal}, source.bins)
    means = {
        group: [m.mean(axis) for axis in signals.values()] for group, signals in groups.items()
    }
    down = means.pop("gravity")
    directions = {axis: [m.ONE if a == axis else m.ZERO for a in "xyz"] for axis in "xyz"}
    for name, vector in (means | directions).items():
        yield f"angle({name},gravity)", m.angle(vector, down)


@dataclass(frozen=True)
class FeatureSet:
    """`window` and `rate` are its defaults; a set with no rate does not depend on one."""

    columns: Callable[[Source], Columns | SummedColumns]
    window: int = 128
    rate: float | None = None
    needs_sensors: bool = True
    filtered: bool = False


FEATURE_SETS = {
    "standard": FeatureSet(standard, needs_sensors=False),
    "basic": FeatureSet(basic),
    "wisdm": FeatureSet(wisdm, window=200, rate=20.0),
    "uci": FeatureSet(uci, rate=50.0, filtered=True),
}
