"""WISDM Activity Prediction, version 1.1."""

import re

import numpy as np

from harcore._base.files import PathLike
from harcore.data.table import Table
from harcore.datasets.dataset_files import DatasetFiles, text_of

_FILE = "WISDM_ar_v1.1_transformed.arff"
_ATTRIBUTE = re.compile(r"^\s*@attribute\s+[\"']?(\w+)", re.IGNORECASE | re.MULTILINE)
_DATA = re.compile(r"^\s*@data\s*$", re.IGNORECASE | re.MULTILINE)


def load_wisdm(path: PathLike) -> Table:
    """5,418 rows of 43 features from 36 subjects and 6 activities. Missing values are NaN.

    Cite Kwapisz, Weiss and Moore (2010).

    Args:
        path: The publisher's archive, or its unpacked folder.

    Returns:
        A table, labelled with the activities' names.

    Raises:
        FileNotFoundError: If `path` does not exist.
        ValueError: If a file is missing from it or damaged.
    """
    # ARFF libraries refuse this file, whose last attribute is declared as "class{".
    with text_of(DatasetFiles(path, "WISDM").one(_FILE)) as file:
        header, *body = _DATA.split(file.read(), maxsplit=1)
        names = _ATTRIBUTE.findall(header)
        if names[:2] != ["UNIQUE_ID", "user"] or names[-1] != "class" or not "".join(body).strip():
            raise ValueError("expected the attributes UNIQUE_ID, user, ..., class and then @data.")
        columns = [("id", "U1"), ("user", "i8"), ("X", "f4", len(names) - 3), ("class", "O")]
        lines = body[0].replace("?", "nan").splitlines()
        rows = np.loadtxt(filter(str.strip, lines), columns, "%", ",", quotechar='"', ndmin=1)
    labels = np.strings.lower(np.strings.strip(rows["class"].astype(np.str_)))
    return Table(rows["X"], labels, rows["user"].copy(), names[2:-1])
