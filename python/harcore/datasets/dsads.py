"""Daily and Sports Activities."""

import numpy as np

from harcore._base.files import PathLike
from harcore.data.channels import Layout, sensor_channels
from harcore.data.recording import checked_recording
from harcore.data.recordings import Recordings
from harcore.datasets.activities import named
from harcore.datasets.dataset_files import DatasetFiles, numbers_in

_PLACES = ("torso", "right_arm", "left_arm", "right_leg", "left_leg")
_LAYOUT = Layout(
    sensor_channels(*(f"{place}_{kind}" for place in _PLACES for kind in ("acc", "gyro", "mag"))),
    (("m/s^2",) * 3 + ("rad/s",) * 3 + (None,) * 3) * len(_PLACES),
    25.0,
)
ACTIVITIES = {
    1: "sitting",
    2: "standing",
    3: "lying on back",
    4: "lying on right side",
    5: "ascending stairs",
    6: "descending stairs",
    7: "standing in elevator",
    8: "moving in elevator",
    9: "walking in parking lot",
    10: "walking on flat treadmill",
    11: "walking on inclined treadmill",
    12: "running on treadmill",
    13: "stepper",
    14: "cross trainer",
    15: "cycling horizontal",
    16: "cycling vertical",
    17: "rowing",
    18: "jumping",
    19: "basketball",
}


def load_dsads(path: PathLike) -> Recordings:
    """19 activities by 8 subjects with five body units: 45 channels at 25 Hz.

    Each published segment of 125 samples is one recording, because consecutive segments do not
    always join up. They come by activity, then subject, then time.

    Cite Altun, Barshan and Tuncel (2010).

    Args:
        path: The publisher's archive, or its unpacked folder.

    Returns:
        Recordings, labelled with the activities' names.

    Raises:
        FileNotFoundError: If `path` does not exist.
        ValueError: If a file is missing from it or damaged.
    """
    recordings = []
    dataset = DatasetFiles(path, "DSADS")
    segments = dataset.find(r"a(\d\d)/p(\d)/s(\d\d)\.txt", "a01/p1/s01.txt")
    for (activity, subject, segment), member in sorted(segments.items()):
        samples = numbers_in(member, len(_LAYOUT.channels), delimiter=",")
        (label,) = named(np.array([int(activity)]), ACTIVITIES, member.name)
        name = f"a{activity}/p{subject}/s{segment}"
        start = 5.0 * (int(segment) - 1)
        recordings.append(checked_recording(samples, label, int(subject), name, start))
    return Recordings(recordings, _LAYOUT)
