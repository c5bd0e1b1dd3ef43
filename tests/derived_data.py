"""Makes the files that are derived from public data, which `HARCORE_DATA` must hold.

`python -m tests.derived_data dsads.npz` packs dsads.zip beside it.
`python -m tests.derived_data uci_scale.txt` rewrites the package's file from hapt.zip.
"""

import sys
from pathlib import Path

import numpy as np

import harcore
from tests import real_data
from tests.features.test_uci import published_windows

UCI_SCALE = Path(harcore.__file__).parent / "features" / "uci_scale.txt"
_UCI_HEADER = """\
The scale and offset that take each uci feature to [-1, 1] over the 10,299 windows of
UCI HAR (Anguita et al., 2013), from its least and greatest value on their raw recordings."""
_UNIT_PER_COUNT = {"acc": 2.0**-6, "gyro": 2.0**-8, "mag": 2.0**-11}


def packed_dsads(archive):
    """The torso, right arm and left leg, in 16-bit counts. Activities are numbered from 1."""
    everything = harcore.datasets.load_dsads(archive)
    channels = [c for c in everything.channels if c.startswith(real_data.DSADS_PLACES)]
    units = np.array([_UNIT_PER_COUNT[channel.split("_")[-2]] for channel in channels])
    segments = everything.select(channels=channels)
    numbers = np.array([[part[1:] for part in each.name.split("/")] for each in segments], np.int8)
    return {
        "counts": np.rint(np.stack([each.samples for each in segments]) / units).astype(np.int16),
        "unit_per_count": units,
        "channel": np.array(channels),
        **dict(zip(("label", "subject", "segment"), numbers.T, strict=True)),
    }


def uci_scale():
    """A row of (scale, offset) for each feature."""
    features = harcore.Features("uci")
    X = np.vstack([features.sliding(run.samples, starts=at) for run, _, at in published_windows()])
    low, high = X.min(axis=0).astype(float), X.max(axis=0).astype(float)
    return np.column_stack([2 / (high - low), -(high + low) / (high - low)])


if __name__ == "__main__":
    if sys.argv[1:] == ["dsads.npz"]:
        source = real_data.find("dsads.zip")
        np.savez_compressed(source.with_suffix(".npz"), **packed_dsads(source))
    elif sys.argv[1:] == ["uci_scale.txt"]:
        np.savetxt(UCI_SCALE, uci_scale(), "%.9g", header=_UCI_HEADER)
    else:
        sys.exit(__doc__)
