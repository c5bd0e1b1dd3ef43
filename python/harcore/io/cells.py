"""Turns a column of cells into numbers, or into the codes of labels."""

import re
import unicodedata
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore._core import MAX_CLASSES

#: How loggers and spreadsheets write "no value", in lower case.
MISSING = frozenset({"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "-", "--", "?"})
#: "none" is a class of its own in many studies.
_UNLABELLED = MISSING - {"none"}
PADDING = ' \t\r\0"\N{NO-BREAK SPACE}\N{ZERO WIDTH NO-BREAK SPACE}'
NO_CODE, BAD_CODE = -1, -2


def as_numbers(cells: pl.Series, decimal_comma: bool) -> tuple[pl.Series, pl.Series | None]:
    """The numbers, null where there is none, and which cells are neither a number nor missing."""
    if cells.dtype.is_float():
        return cells, None
    if cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null):
        return cells.cast(pl.Float64), None
    text = pl.first().cast(pl.String).str.strip_chars(PADDING)
    spelled = text.str.replace("\N{MINUS SIGN}", "-", literal=True)
    if decimal_comma:
        spelled = spelled.str.replace(",", ".", literal=True)
    number = spelled.cast(pl.Float64, strict=False)
    bad = number.is_null() & text.is_not_null() & ~text.str.to_lowercase().is_in(list(MISSING))
    both = cells.to_frame().select(number=number, bad=bad)
    return both["number"], both["bad"] if both["bad"].any() else None


def as_words(cells: pl.Series) -> pl.Series:
    """Names or numbers as comparable text, and null where there is none."""
    text = cells.cast(pl.String).str.strip_chars(PADDING).str.strip_suffix(".0")
    return text.str.to_lowercase().replace("", None)


def tidy_label(text: str) -> str | None:
    """The same for every way of writing one label. None if it means "unlabelled"."""
    label = " ".join(unicodedata.normalize("NFC", text).strip(PADDING).split())
    whole = re.fullmatch(r"(-?\d+)[.,]0*", label)
    return None if label.lower() in _UNLABELLED else whole[1] if whole else label


class Vocabulary:
    """Numbers labels, or subjects, in the order in which they are met."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._codes: dict[str, int] = {}
        self._words: list[str] = []

    def word_of(self, code: int) -> str | None:
        return None if code == NO_CODE else self._words[code]

    def code_of(self, text: str | None, *, skip_bad: bool = False) -> int:
        """With `skip_bad`, what cannot be a label or a subject gives `BAD_CODE` and no error."""
        word = None if text is None else tidy_label(text)
        if word is None:
            return NO_CODE
        fault = None
        if "\N{REPLACEMENT CHARACTER}" in word:
            fault = f"{word!r} is not in the encoding that the file begins in. Name its encoding=."
        elif re.fullmatch(r"-?\d*[.,]\d+(e[-+]?\d+)?", word) and self._what == "label":
            fault = f"{word} is not text or a whole number. Name the right column with label=."
        if fault is not None:
            if skip_bad:
                return BAD_CODE
            raise ValueError(f"the {self._what} {fault}")
        if word not in self._codes:
            self._codes[word] = len(self._words)
            self._words.append(word)
        return self._codes[word]

    def encode(self, cells: pl.Series, skip_bad: bool) -> NDArray[np.int32]:
        lengths, values = cells.rle().struct.unnest()
        values = values.cast(pl.String).fill_null("")
        distinct = values.unique(maintain_order=True)
        if len(self._codes) + len(distinct) > 2 * MAX_CLASSES:
            raise ValueError(f"the column of {self._what}s has too many different values.")
        codes = values.replace_strict(
            distinct, [self.code_of(text, skip_bad=skip_bad) for text in distinct]
        )
        return np.repeat(codes.to_numpy().astype(np.int32), lengths.to_numpy())

    def values(self) -> NDArray[Any]:
        """Each code's value: whole numbers if all are written plainly as such, or else text."""
        words = self._words
        if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) for word in words):
            return np.array(list(map(int, words)), dtype=np.int64)
        return np.array(words)
