import fcntl
import shutil
from pathlib import Path

import numpy as np
import pytest

import harcore
from tests.device import machines
from tests.device.script import results
from tests.programs import ROOT


@pytest.fixture(scope="session")
def small(watch):
    options = {"features": "basic", "capacity": 100, "precision": "int16", "min_agreement": 0}
    return harcore.train(watch[30:50], 128, 64, unit_per_count=1 / 1024, **options)


@pytest.fixture(scope="session")
def firmware_for(tmp_path_factory):
    """Gives a function that makes calls in a firmware that can load any image."""
    programs = {}

    def built(machine):
        folder, kept = tmp_path_factory.mktemp(machine), ROOT / "build" / f"any-{machine}"
        model = harcore.compile(harcore.BoundedKNN(2, 1).fit(np.eye(2), [0, 1]))
        target = "cortex-a53" if machine == machines.SANITIZED else machine
        harcore.export(model, folder, target, name="any", any_model=True, prebuilt=False)
        shutil.copyfile(Path(__file__).with_name("script.c"), folder / "example" / "self_test.c")
        shutil.copy(Path(__file__).with_name("files.h"), folder / "example")
        machines.enlarge_memory(folder)
        kept.mkdir(parents=True, exist_ok=True)
        with (kept / "lock").open("w") as lock:
            # Test files run side by side, and the second to come finds it built.
            fcntl.flock(lock, fcntl.LOCK_EX)
            machines.replace_tree(folder, kept)
            return machines.build(kept, machine)

    def make_calls(machine, *calls):
        if machine not in programs:
            programs[machine] = built(machine)
        folder = tmp_path_factory.mktemp("calls")
        (folder / "script").write_bytes(b"".join(calls))
        machines.start(programs[machine], machine, folder, enlarged=True)
        return results((folder / "output").read_bytes())

    return lambda machine: lambda *calls: make_calls(machine, *calls)
