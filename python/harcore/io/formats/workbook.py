"""An Excel workbook's sheets as text, so that titles and rows of units are found as in a CSV."""

import io
from dataclasses import replace
from functools import partial
from typing import IO

import polars as pl

from harcore._base.extras import require
from harcore.io.archives import InputFile
from harcore.io.formats.text import NotALogError


def sheets_of(file: InputFile) -> list[InputFile]:
    """Several sheets are as files in a folder with the workbook's name."""
    require("fastexcel")
    from fastexcel import FastExcelError

    try:
        sheets = pl.read_excel(
            file.read(), sheet_id=0, has_header=False, infer_schema_length=0,
            drop_empty_rows=False, raise_if_empty=False,
        )  # fmt: skip
    except (FastExcelError, pl.exceptions.PolarsError) as error:
        reason = str(error).splitlines()[0]
        raise NotALogError(f"{file.name} is not a whole Excel workbook: {reason}.") from None
    texts = {
        name: sheet.write_csv(include_header=False, separator="\t").encode()
        for name, sheet in sheets.items()
        if not sheet.is_empty()
    }
    if not texts:
        raise NotALogError(f"{file.name} is empty.")
    several = len(texts) > 1
    return [
        replace(
            file,
            name=f"{file.name}/{name}" if several else file.name,
            open=partial(_opened, text),
            is_named=file.is_named and not several,
        )
        for name, text in texts.items()
    ]


def _opened(text: bytes) -> IO[bytes]:
    return io.BufferedReader(io.BytesIO(text))
