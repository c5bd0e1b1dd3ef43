import json
import sys
from dataclasses import replace

import numpy as np
import pytest

import harcore
from harcore import _core
from harcore._core import Section
from harcore.pipeline.image import unpack
from tests.model.saved_models import FOLDER, behaviour, recipes
from tests.programs import run


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.harcore")), ids=lambda path: path.stem)
def test_a_model_saved_earlier_opens_whole_and_gives_the_same_labels(path, isa):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert len(set(expected["labels"].split())) > 1
    assert behaviour(harcore.load(path)) == expected


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.harcore")), ids=lambda path: path.stem)
def test_a_model_saves_as_it_was_read(path):
    read, saved = unpack(path.read_bytes()), unpack(harcore.load(path).to_bytes())
    if path.name.startswith("v1"):
        # The migration may replace the features. All the rest, with rows and window, stays.
        added = {Section.DESCRIPTION, Section.IDENTITY, Section.SUMS}
        read |= {section: saved[section] for section in added & saved.keys()}
        if Section.SUMS in saved:
            del read[Section.FEATURES]
    assert saved == read


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.harcore")), ids=lambda path: path.stem)
def test_each_spec_writes_from_its_fields_the_bytes_that_it_read(path):
    for spec in harcore.load(path)._spec():
        assert replace(spec).content == spec.content


def test_a_released_integer_model_keeps_its_labels_on_the_smartwatch_data(watch):
    """Version 0.1 trained it on wearers 3 to 10, and gave a class number for each window of all."""
    path = FOLDER / "watch" / "v1-knn-int16.harcore"
    expected = json.loads(path.with_suffix(".json").read_text())
    labels = np.take(expected["classes"], list(map(int, "".join(expected["labels"]))))
    assert np.mean(harcore.load(path).predict_recordings(watch).labels == labels) >= 0.995


def test_the_present_format_has_a_model_of_each_kind():
    names = [f"v{_core.FORMAT_VERSION}-{name}.harcore" for name in recipes()]
    assert [name for name in names if not (FOLDER / name).is_file()] == []


def test_what_the_first_release_pickled_opens_in_a_fresh_process():
    program = """
import pickle, sys, warnings
warnings.simplefilter("ignore")
with open(sys.argv[1], "rb") as file:
    saved, rows, labels = pickle.load(file)
assert {name: each.predict(rows).tolist() for name, each in saved.items()} == labels
saved["knn"].learn_one([20, 20], "new")
print(saved["knn"].predict_one([19, 20]), saved["knn"].index.tables, len(saved))
"""
    assert run(sys.executable, "-c", program, FOLDER / "v1-estimators.pickle").split() == [
        b"new",
        b"3",
        b"3",
    ]
