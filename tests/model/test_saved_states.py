import json

import pytest

from harcore import _core
from tests.model.saved_models import FOLDER, recipes
from tests.model.saved_states import AFTERWARDS, build_firmware, has_state


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.state")), ids=lambda path: path.stem)
def test_todays_export_restores_a_state_saved_earlier_and_gives_the_same_labels(path, tmp_path):
    expected = json.loads(path.with_suffix(".state.json").read_text())
    assert expected["restored"] != expected["untaught"]
    labels = build_firmware(path.with_suffix(".harcore"), tmp_path)
    assert {"restored": labels(AFTERWARDS, path), "untaught": labels(AFTERWARDS)} == expected


def test_the_present_format_has_a_state_of_each_kind_of_knn():
    names = [f"v{_core.FORMAT_VERSION}-{name}.state" for name in recipes() if has_state(name)]
    assert [name for name in names if not (FOLDER / name).is_file()] == []
