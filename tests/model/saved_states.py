"""What each saved kNN's firmware saved after being taught. Later firmware must restore it.

`python -m tests.model.saved_states` saves any that the present format version lacks.
"""

import json
import tempfile
from pathlib import Path

import numpy as np

import harcore
from harcore import _core
from tests.model.saved_models import FOLDER, signal
from tests.programs import run, tool

NO_LABEL, NEW_CLASS = 0xFFFF, 3
#: Bouts of 130 samples, as (activity, wearer, the class that is taught).
TEACHING = [(1, 9, NEW_CLASS), (2, 9, 0), (1, 8, NEW_CLASS), (0, 9, 1), (2, 8, 0)]
AFTERWARDS = [(n % 3, 5 + n, NEW_CLASS + 1 if n in (3, 4) else NO_LABEL) for n in range(9)]

#: Restores the file that it is given, prints the label of each window in "bouts", and saves.
PROGRAM = r"""
#include <stdio.h>
#include "model.h"
static model_t model;
static uint64_t state[(MODEL_STATE_BYTES + 7) / 8];
int main(int count, char** arguments) {
  float bout[1 + 130 * MODEL_CHANNELS];
  harcore_label labels[130];
  size_t size = 0;
  FILE* bouts = fopen("bouts", "rb");
  harcore_status status = model_init(&model);
  if (!status && count > 1) {
    size = fread(state, 1, sizeof state, fopen(arguments[1], "rb"));
    status = model_restore(&model, state, size);
  }
  while (!status && fread(bout, sizeof bout, 1, bouts)) {
    status = model_push(&model, bout + 1, 130, (harcore_label)bout[0], labels, 130, &size);
    for (size_t i = 0; i < size; ++i) printf("%d ", labels[i]);
  }
  if (!status) status = model_save(&model, state, sizeof state, &size);
  if (status) return printf("status %d", status);
  return fwrite(state, size, 1, fopen("state", "wb")) != 1;
}
"""


def build_firmware(model_path, folder):
    """Exports the model for this machine. Gives a function from bouts, and a state, to labels."""
    harcore.export(harcore.load(model_path), folder, prebuilt=False)
    (folder / "main.c").write_text(PROGRAM)
    sources = ["main.c", *folder.glob("*.cpp")]
    run(tool("gcc"), "-I.", "-Iinclude", *sources, "-o", "program", cwd=folder)

    def labels(bouts, *state):
        rows = [np.append(taught, signal(*source, length=130)) for *source, taught in bouts]
        np.array(rows, np.float32).tofile(folder / "bouts")
        return run(folder / "program", *state, cwd=folder).decode().strip()

    return labels


def has_state(name):
    """SAM runs only on the host."""
    return "knn" in name and "sam" not in name


def save_missing():
    for model_path in FOLDER.glob(f"v{_core.FORMAT_VERSION}-knn-*.harcore"):
        path = model_path.with_suffix(".state")
        if path.exists() or not has_state(path.stem):
            continue
        with tempfile.TemporaryDirectory() as folder:
            labels = build_firmware(model_path, Path(folder))
            labels(TEACHING)
            path.write_bytes((Path(folder) / "state").read_bytes())
            found = {"restored": labels(AFTERWARDS, path), "untaught": labels(AFTERWARDS)}
        path.with_suffix(".state.json").write_text(json.dumps(found, indent=1) + "\n")


if __name__ == "__main__":
    save_missing()
