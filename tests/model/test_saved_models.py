import json

import pytest

import harcore
from tests.model.saved_models import FOLDER, behaviour, recipes


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.harcore")), ids=lambda path: path.stem)
def test_a_model_saved_earlier_opens_whole_and_gives_the_same_labels(path, isa):
    expected = json.loads(path.with_suffix(".json").read_text())
    assert len(set(expected["labels"].split())) > 1
    assert behaviour(harcore.load(path)) == expected


@pytest.mark.parametrize("name", recipes())
def test_the_present_format_has_a_model_of_each_kind_that_saves_as_it_was(name):
    path = FOLDER / f"v1-{name}.harcore"
    assert harcore.load(path).to_bytes() == path.read_bytes()
