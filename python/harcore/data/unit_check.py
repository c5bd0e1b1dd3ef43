"""Refuses a signal that is plainly in another unit than the one a model was trained in.

The signal is cut into short blocks, and each block of each sensor is compared with the sizes seen
in training. A block may say nothing: a gyroscope at rest reads about 0 in every unit. A sensor is
refused when 10 s of its latest 20 s of telling blocks are out of scale, so rest of any length
hides nothing, and one burst proves nothing.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from harcore.data.channels import Layout, are_numbered
from harcore.data.scales import BLOCK, Scale
from harcore.data.sensors import meaning_of

Values = NDArray[np.float32]
Mask = NDArray[np.bool_]

_SECONDS = 10
#: One sample in this many shows a block's size well enough.
_STRIDE = 4
#: The closest units, g and m/s^2, differ by 9.8; the next, degrees and radians, by 57.
_GRAVITY_MARGIN, _MARGIN = 4, 8
#: The wearer is moving when an accelerometer's spread is this share of its size.
_MOVING = 0.1


class UnitError(ValueError):
    """A sensor's values seem to be in another unit."""


def require_units(layout: Layout, units: Sequence[str | None], signals: Sequence[Values]) -> None:
    """Raises what a `UnitCheck` of these whole recordings would."""
    if not _is_plainly_in_scale(layout, units, signals):
        check = UnitCheck(layout, units)
        check.add(signals)
        check.finish()


def _is_plainly_in_scale(
    layout: Layout, units: Sequence[str | None], signals: Sequence[Values]
) -> bool:
    """A quick verdict on one recording, where setting up the whole check is most of the work."""
    if len(signals) != 1:
        return False
    blocks = _thinned(signals[0])
    is_brief = len(blocks) < _blocks_needed(layout)
    judged = [
        s
        for s in layout.scales
        if s.swing is not None or not (is_brief or _are_stated(s, layout, units))
    ]
    if not judged or not len(blocks):
        return True
    if any(scale.swing is None for scale in judged):
        return False
    powers = np.einsum("bsc,bsc->cb", blocks, blocks)
    for scale in judged:
        own, usual = (
            powers.take(scale.columns, 0).sum(axis=0).tolist(),
            scale.typical**2 * blocks.shape[1],
        )
        # Well inside the margin, so that rounding cannot matter.
        if not usual / _GRAVITY_MARGIN < min(own) <= max(own) < usual * _GRAVITY_MARGIN:
            return False
    return True


def _blocks_needed(layout: Layout) -> int:
    """To refuse a sensor. A burst of just under 10 s touches one block more than it fills."""
    return math.ceil(_SECONDS * layout.rate / BLOCK) + 1


def _are_stated(scale: Scale, layout: Layout, units: Sequence[str | None]) -> bool:
    return bool(layout.units[scale.columns[0]] and units[scale.columns[0]])


class UnitCheck:
    """Follows one stream, already converted to `layout` from the `units` that it stated.

    Attributes:
        error: What to raise, once a sensor has been refused.
    """

    def __init__(self, layout: Layout, units: Sequence[str | None]) -> None:
        self._layout, self.units = layout, units
        self.error: UnitError | None = None
        self._needed = _blocks_needed(layout)
        self._unjudged = np.empty((0, len(layout.channels)), dtype=np.float32)
        #: For each sensor, its latest telling blocks: the size of one out of scale, or else 0.
        self._latest = [np.empty(0, dtype=np.float32) for _ in layout.scales]
        #: For each sensor, the blocks that were in scale since `finish` was last called.
        self._in_scale = np.zeros(len(layout.scales), dtype=np.int64)

    @property
    def is_in_doubt(self) -> bool:
        """Whether some recent blocks were out of scale."""
        return any(latest.any() for latest in self._latest)

    def add(self, signals: Sequence[Values], *, continues: bool = False) -> int | None:
        """Judges the next recordings, or with `continues` the next samples of the last one.

        Returns the number of the first sample that is out of scale, if there is one.
        """
        if not self._layout.scales:
            return None
        carried = len(self._unjudged) if continues else 0
        if carried:
            signals = [np.concatenate([self._unjudged, *signals])]
        self._unjudged = signals[-1][len(signals[-1]) // BLOCK * BLOCK :]
        blocks = _blocks(signals)
        if not blocks.size:
            return None
        firsts = []
        for number, (size, telling, wrong) in enumerate(self._judge(blocks)):
            latest = np.append(self._latest[number], (size * wrong)[telling | wrong])
            self._latest[number] = latest[-2 * self._needed :]
            self._in_scale[number] += np.count_nonzero(telling & ~wrong)
            places = np.flatnonzero(latest)
            spans = places[self._needed - 1 :] - places[: max(len(places) - self._needed + 1, 0)]
            if (spans < 2 * self._needed).any():
                self._refuse(self._layout.scales[number], latest)
            firsts += np.flatnonzero(wrong)[:1].tolist()
        return max(min(firsts) * BLOCK - carried, 0) if firsts else None

    def finish(self) -> None:
        """Ends a log, and raises any `error`. Gravity shows its unit even in under 10 s."""
        for number, scale in enumerate(self._layout.scales):
            latest = self._latest[number]
            if scale.swing is not None and not self._in_scale[number] and latest[-1:].any():
                self._refuse(scale, latest)
        self._in_scale[:] = 0
        if self.error is not None:
            raise self.error

    def _judge(self, blocks: Values) -> list[tuple[Values, Mask, Mask]]:
        """For each sensor: each block's size, which are telling, and which are out of scale."""
        verdicts = []
        split = blocks.reshape(len(blocks), 2, -1, blocks.shape[2])
        # Each channel's mean square in either half of each block, and its squared mean.
        powers = np.einsum("chsb,chsb->chb", split, split) / split.shape[2]
        steady = np.square(blocks.mean(axis=1))
        # How much the nearest accelerometer before this sensor moves, and moved in training.
        motion: tuple[Values, float] | None = None
        for scale in self._layout.scales:
            halves = powers[list(scale.columns)].sum(axis=0)
            # One corrupt sample leaves the quieter half of its block as it was.
            size, quieter = np.sqrt(halves.mean(axis=0)), np.sqrt(halves.min(axis=0))
            if scale.swing is not None:
                mean = np.sqrt(steady[list(scale.columns)].sum(axis=0))
                spread = np.sqrt(np.maximum(1 - np.square(mean / (size + 1e-30)), 0))
                motion = spread, scale.swing / scale.typical
                telling, wrong = size > 0, _wrong_with_gravity(scale, size, spread)
            elif _are_stated(scale, self._layout, self.units):
                telling = wrong = np.zeros(len(size), dtype=bool)
            else:
                telling = size > scale.typical if motion is None else motion[0] > _MOVING
                wrong = quieter > scale.high * _MARGIN
                if motion is not None:
                    spread, usual = motion
                    wrong |= telling & (spread >= usual) & (size < scale.low / _MARGIN)
                    if usual and self._is_gyroscope(scale):
                        # A limb turns about as much faster as it shakes harder.
                        expected = spread * (scale.typical / usual)
                        wrong |= telling & (quieter > np.maximum(1.5 * scale.high, 10 * expected))
                        wrong |= telling & (size < np.minimum(scale.high / 40, expected / 15))
            # A sensor that is switched off reads 0 in every unit.
            verdicts.append((size, telling & (size > 0), wrong & (size > 0)))
        return verdicts

    def _is_gyroscope(self, scale: Scale) -> bool:
        if are_numbered(self._layout.channels):
            return scale.high > 3 * scale.low  # A magnetic field's strength varies less.
        return meaning_of(self._layout.channels[scale.columns[0]]).kind == "gyro"

    def _refuse(self, scale: Scale, sizes: Values) -> None:
        channels = self._layout.channels
        unit = self._layout.units[scale.columns[0]]
        unit = unit or (None if are_numbered(channels) else scale.gravity_unit)
        is_light = scale.swing is not None and bool(np.median(sizes[sizes > 0]) < scale.typical)
        self.error = self.error or UnitError(
            f"The channels {', '.join(channels[column] for column in scale.columns)} are about "
            f"{np.median(sizes[sizes > 0]):.3g} in size, but were about {scale.typical:.3g}"
            f"{f' {unit}' if unit else ''} in training, so they seem to be in another unit. State "
            f"the data's unit with units={'' if unit else ', both here and in training'}."
            " For raw counts, give each channel's unit and scale with schema=."
            + " If it is acceleration without gravity, log the gravity or the total too."
            * is_light
        )


def _thinned(signal: Values) -> Values:
    """Its whole blocks, as (blocks, samples, channels)."""
    whole = signal[: len(signal) // BLOCK * BLOCK]
    return whole.reshape(-1, BLOCK, signal.shape[1])[:, ::_STRIDE]


def _blocks(signals: Sequence[Values]) -> Values:
    """Their whole blocks, thinned, as (channels, samples, blocks): sums then run along rows."""
    channels = signals[0].shape[1]
    parts = list(map(_thinned, signals))
    blocks = np.empty((channels, BLOCK // _STRIDE, sum(map(len, parts))), dtype=np.float32)
    np.concatenate(parts, out=blocks.T)
    return blocks


def _wrong_with_gravity(scale: Scale, size: Values, spread: Values) -> Mask:
    """An accelerometer reads about 1 g, and further from it only while it is shaken."""
    lowest, highest = scale.typical / _GRAVITY_MARGIN, scale.typical * _GRAVITY_MARGIN
    unseen = (size < scale.low / 1.5) | (size > scale.high * 1.5)
    is_steady = (spread < 0.5) & (scale.gravity_unit is not None)
    return ((size < lowest) | (size > highest)) & (unseen | is_steady)
