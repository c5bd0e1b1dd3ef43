"""The feature sets' accuracy by subject."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GroupKFold, cross_val_score

import harcore
from bench.feature_peers import assert_tsfel_agrees, with_tsfel
from tests import real_data

DATASETS = {
    "watch": harcore.datasets.load_watch,
    "HAPT": lambda: harcore.datasets.load_hapt(real_data.find("hapt.zip"), transitions=False),
    "DSADS": real_data.dsads,
}


@pytest.mark.parametrize(("name", "every"), [("watch", 2), ("HAPT", 4), ("DSADS", 5)])
def test_standard_features_beside_basic_and_tsfel(record, name, every):
    """One window in `every`, as tsfel takes 5 ms for each channel of each."""
    data = DATASETS[name]()
    windows = data.windows(min(128, len(data[0])))
    X, y, subjects = (part[::every] for part in (windows.X, windows.y, windows.subjects))
    sets = {kind: harcore.Features(kind).transform(X) for kind in ("basic", "standard")}
    found = with_tsfel(X, data.rate)
    assert_tsfel_agrees(found, sets["standard"])
    sets["tsfel"] = np.nan_to_num(found.to_numpy(np.float32))
    forest = RandomForestClassifier(random_state=0)
    scores = {
        kind: cross_val_score(forest, rows, y, groups=subjects, cv=GroupKFold(8), n_jobs=-1).mean()
        for kind, rows in sets.items()
    }
    cells = {kind: f"{score:.1%} ({sets[kind].shape[1]})" for kind, score in scores.items()}
    record(f"feature accuracy | {name}", cells)
    assert scores["standard"] > scores["basic"]
