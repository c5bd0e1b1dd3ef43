"""Designs the filters of the `uci` set, for the core's BodyFilter."""

import numpy as np
from numpy.typing import NDArray

from harcore._core import FILTER_PLACES
from harcore.pipeline.stages.front_end import FilterSpec

_UNCHANGED = (1.0, 0, 0, 1, 0, 0)


def filter_spec(rate: float, gains: NDArray[np.float32]) -> FilterSpec:
    """`gains` take the six channels to g and rad/s."""
    noise = _low_pass(10, 20, rate, sections=5)
    gravity, drift = (_low_pass(*design, rate, sections=2) for design in ((3, 0.3), (2, 0.1)))
    by_channel = np.zeros((FILTER_PLACES, 7, 6))
    by_channel[:3] = np.vstack([noise, gravity])
    by_channel[3:6] = np.vstack([noise, drift])
    by_channel[:6, 0, :3] *= gains[:, None]
    return FilterSpec(np.delete(by_channel, 3, axis=2).transpose(1, 2, 0))


def _low_pass(order: int, cutoff: float, rate: float, sections: int) -> NDArray[np.float64]:
    """A signal has nothing above half its rate, so a cutoff there needs no filter."""
    from scipy.signal import butter

    designed = butter(order, cutoff, fs=rate, output="sos") if cutoff < rate / 2 else []
    return np.array([*designed, *[_UNCHANGED] * (sections - len(designed))])
