"""A made-up half minute of three activities."""

import csv

import numpy as np

from tests.logs import CHANNELS, motion

PATTERN = "logs/{subject}/{label}_*.csv"
HEADER = "time," + ",".join(CHANNELS)
TIME = np.arange(1500) / 50
DOING = np.repeat(["walk", "sit", "stairs_up"], 500)


def day(time=TIME):
    return np.select(
        [time[:, None] < 10, time[:, None] < 20],
        [motion(time), motion(time, "sit")],
        motion(time, "stairs_up"),
    )


def rows_of(printed):
    return list(csv.DictReader(printed.splitlines()))
