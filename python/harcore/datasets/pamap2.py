"""PAMAP2 Physical Activity Monitoring."""

from dataclasses import replace

import numpy as np

from harcore._base.files import PathLike
from harcore.data.channels import Layout, sensor_channels
from harcore.data.gaps import unbroken_spans
from harcore.data.recording import Stretches, checked_recording
from harcore.data.recordings import Recordings
from harcore.datasets.activities import named
from harcore.datasets.dataset_files import DatasetFiles, numbers_in

_PLACES = ("hand", "chest", "ankle")
_LAYOUT = Layout(
    sensor_channels(*(f"{place}_{kind}" for place in _PLACES for kind in ("acc", "gyro", "mag"))),
    (("m/s^2",) * 3 + ("rad/s",) * 3 + ("uT",) * 3) * len(_PLACES),
    100.0,
)
#: Each unit has 17 columns from column 3. The readme recommends the 16 g accelerometer (1-3) over
#: the 6 g one (4-6); the gyroscope and magnetometer follow, and the orientation is invalid.
_COLUMNS = [3 + 17 * unit + column for unit in range(3) for column in (1, 2, 3, *range(7, 13))]
_SENSORS = ("acc", "acc6g", "gyro", "mag")
_FULL_LAYOUT = Layout(
    (
        "heart_rate",
        *(
            channel
            for place in _PLACES
            for channel in (
                f"{place}_temperature",
                *sensor_channels(*(f"{place}_{kind}" for kind in _SENSORS)),
            )
        ),
    ),
    ("bpm", *("degC", *("m/s^2",) * 6, *("rad/s",) * 3, *("uT",) * 3) * len(_PLACES)),
    100.0,
)
_FULL_COLUMNS = [2, *(3 + 17 * unit + column for unit in range(3) for column in range(13))]
_LONGEST_BRIDGE = 25
_ACTIVITIES = {
    1: "lying",
    2: "sitting",
    3: "standing",
    4: "walking",
    5: "running",
    6: "cycling",
    7: "Nordic walking",
    9: "watching TV",
    10: "computer work",
    11: "car driving",
    12: "ascending stairs",
    13: "descending stairs",
    16: "vacuum cleaning",
    17: "ironing",
    18: "folding laundry",
    19: "house cleaning",
    20: "playing soccer",
    24: "rope jumping",
}
#: The twelve that every subject was asked to do.
PROTOCOL_ACTIVITIES = tuple(_ACTIVITIES[n] for n in (1, 2, 3, 4, 5, 6, 7, 12, 13, 16, 17, 24))


def load_pamap2(path: PathLike, *, all_channels: bool = False) -> Recordings:
    """18 activities by 9 subjects with three body units: 27 channels at 100 Hz.

    Reads the Protocol files, then the Optional ones. Transient activity (number 0) is unlabelled.
    A drop-out of up to 0.25 s is interpolated; a longer one, or a jump in time, ends a recording.

    Cite Reiss and Stricker (2012).

    Args:
        path: The publisher's archive, or its unpacked folder.
        all_channels: Gives 40: also the temperatures, the 6 g accelerometers and the heart rate,
            which is sampled at about 9 Hz and is interpolated over any gap.

    Returns:
        Recordings, labelled with the activities' names.

    Raises:
        FileNotFoundError: If `path` does not exist.
        ValueError: If a file is missing from it or damaged.
    """
    layout, columns = (_FULL_LAYOUT, _FULL_COLUMNS) if all_channels else (_LAYOUT, _COLUMNS)
    recordings = []
    bridged = dropped = 0
    dataset = DatasetFiles(path, "PAMAP2")
    files = dataset.find(r"(Optional/|)subject(\d+)\.dat", "subject101.dat")
    for (optional, subject), member in sorted(files.items()):
        table = numbers_in(member, 54, dtype=np.float64)
        time, activity = table[:, 0], table[:, 1]
        samples = table[:, columns].astype(np.float32, order="C")
        if all_channels:
            beats = np.flatnonzero(~np.isnan(samples[:, 0]))
            if len(beats) == 0:
                raise ValueError(f"{member.name} has no heart rate. Leave out all_channels.")
            samples[:, 0] = np.interp(np.arange(len(samples)), beats, samples[beats, 0])
        incomplete = np.isnan(samples.sum(axis=1))
        dropped += len(samples)
        for span in unbroken_spans(samples, time, layout.rate, _LONGEST_BRIDGE):
            name = f"{optional or 'Protocol/'}subject{subject}"
            runs = Stretches.of(activity[span], span.stop - span.start, name)
            runs = runs.only(runs.labels != 0)
            runs = replace(runs, labels=named(runs.labels, _ACTIVITIES, member.name))
            start = float(time[span.start])
            recordings.append(checked_recording(samples[span], runs, int(subject), name, start))
            bridged += int(incomplete[span].sum())
            dropped -= span.stop - span.start
    notes = [f"{bridged:,} samples with missing values were interpolated."] * (bridged > 0)
    notes += [f"{dropped:,} samples in longer drop-outs were left out."] * (dropped > 0)
    return Recordings(recordings, layout, notes)
