"""The feature sets: each is a list of named measures of signals. docs/features.md defines them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from harcore._core import BURG_ORDER, HISTOGRAM_BINS, MAX_SHIFT
from harcore.features import measures as m
from harcore.features.measures import Node

Columns = Iterator[tuple[str, Node]]
Signals = dict[str, Node]
Measures = Mapping[str, Callable[[Node], Node]]

_OCTAVES = 6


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

    def _in_common_unit(self, index: int) -> Node:
        signal, left = m.channel(index), self.shifts[index]
        for done in range(0, left, MAX_SHIFT):
            signal = m.shrunk(signal, min(left - done, MAX_SHIFT))
        return signal


def _each(measures: Measures, signals: Signals) -> Columns:
    for measure_name, measure in measures.items():
        for name, signal in signals.items():
            yield f"{measure_name}({name})", measure(signal)


def _pairs(measures: Mapping[str, Callable[[Node, Node], Node]], axes: Signals) -> Columns:
    for a, b in combinations(axes, 2):
        for measure_name, measure in measures.items():
            yield f"{measure_name}({a},{b})", measure(axes[a], axes[b])


def _magnitude(axes: Signals, aligned: list[Node]) -> Signals:
    """Only a sensor of three axes has one."""
    return {f"|{','.join(axes)}|": m.magnitude(*aligned)} if len(axes) == 3 else {}


def basic(source: Source) -> Columns:
    for axes, aligned in source.sensors():
        yield from _each({"mean": m.mean}, axes)
        if len(axes) in (2, 3):
            yield f"mean({'+'.join(axes)})", m.total(*map(m.mean, aligned))
        yield from _each({"std": m.std}, axes)
        yield from _pairs({"corr": m.correlation}, axes)


def _standard_of_signal(name: str, signal: Node) -> Columns:
    levels: Measures = {
        "mean": m.mean,
        "std": m.std,
        "root_std": m.root_std,
        "min": m.minimum,
        "max": m.maximum,
        "skew": m.skewness,
        "slope_skew": m.slope_skewness,
    }
    yield from _each(levels, {name: signal})
    for level in range(_OCTAVES):
        yield f"octave{level}({name})", m.octave(signal, level)


def standard(source: Source) -> Columns:
    previous: Signals = {}
    for axes, aligned in source.sensors():
        for name, signal in (axes | _magnitude(axes, aligned)).items():
            yield from _standard_of_signal(name, signal)
        together = {"corr": m.correlation, "slope_corr": m.slope_correlation, "lead": m.lead}
        yield from _pairs(together, axes)
        for b in axes:
            # A lone channel is compared with just the channel before it.
            for a in list(previous)[-1 if len(axes) == 1 else 0 :]:
                yield f"corr({a},{b})", m.correlation(previous[a], axes[b])
        previous = axes


def wisdm(source: Source) -> Columns:
    for axes, aligned in source.sensors():
        for name, signal in axes.items():
            yield from (
                (f"bin{i}({name})", m.share_in_bin(signal, i)) for i in range(HISTOGRAM_BINS)
            )
        measures = {"mean": m.mean, "peak_interval": m.peak_interval, "mad": m.mad, "std": m.std}
        yield from _each(measures, axes)
        yield from _each({"mean": m.mean}, _magnitude(axes, aligned))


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
    if len(signals) == 3:
        yield from _pairs({"corr": m.correlation}, signals)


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

    columns: Callable[[Source], Columns]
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
