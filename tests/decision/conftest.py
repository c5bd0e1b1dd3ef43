import copy

import numpy as np
import pytest

import harcore


@pytest.fixture(scope="session")
def trained(watch):
    """Gives a fresh copy of a model of wearers 4 to 10."""
    models = {}

    def model(**options):
        key = tuple(options.items())
        if key not in models:
            models[key] = harcore.train(watch[watch.subjects > 3], **options)
        return copy.deepcopy(models[key])

    return model


@pytest.fixture(scope="session")
def day(watch):
    """Wearer 1 does 15 s of each exercise, with the watch on a table for 10 s after the third."""
    own = watch[watch.subjects == 1]
    firsts = np.unique([recording.labels[0] for recording in own], return_index=True)[1]
    parts = [(own[int(i)].samples[:750], own[int(i)].labels[0]) for i in firsts]
    table = np.random.default_rng(0).normal([0, 0, 1, 0, 0, 0], 0.004, (500, 6))
    parts.insert(3, (table, "table"))
    return harcore.Recordings.from_arrays(
        np.concatenate([samples for samples, _ in parts]),
        np.repeat([label for _, label in parts], [len(samples) for samples, _ in parts]),
        rate=watch.rate,
        channels=watch.channels,
        units=watch.units,
    )
