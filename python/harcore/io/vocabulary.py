"""Numbers the labels and the subjects that logs name."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from harcore._core import MAX_CLASSES
from harcore.data.labels import are_whole_numbers, case_key
from harcore.io.cells import MISSING, PADDING

NO_CODE, BAD_CODE = -1, -2
#: "none" and "null" are classes of their own in many studies.
_UNLABELLED = MISSING - {"none", "null"}
#: So few runs of one word are quicker to look up than to sort out.
_FEW_RUNS = 32


def tidy_label(text: str) -> str | None:
    """The same for every way of writing one label. None if it means "unlabelled"."""
    label = " ".join(unicodedata.normalize("NFC", text).strip(PADDING).split())
    whole = re.fullmatch(r"(-?\d+)[.,]0*", label)
    return None if label.lower() in _UNLABELLED else whole[1] if whole else label


class Vocabulary:
    """Numbers labels, or subjects, in the order in which they are met.

    Labels that differ only in case are one. Its spelling is a known one's, or else lower case.

    Attributes:
        merged: The labels that were met in another case.
    """

    def __init__(self, what: str) -> None:
        self._what = what
        self._known: dict[str, str] = {}
        self._renames: dict[str, str | None] = {}
        self._met: set[str] = set()
        self.merged: dict[str, None] = {}
        self._codes: dict[str, int] = {}
        self._words: list[str] = []

    def expect(self, known: Iterable[Any], renames: Mapping[str, str | None] | None) -> None:
        """Takes a model's labels, and new names for the log's. None is no label."""
        words = [word for label in known if (word := tidy_label(str(label)))]
        self._known = {case_key(word): word for word in words} | {word: word for word in words}
        self._renames = {
            case_key(tidy_label(old) or old): tidy_label(new or "")
            for old, new in (renames or {}).items()
        }

    @property
    def renames_unused(self) -> list[str]:
        return [old for old in self._renames if old not in self._met]

    def word_of(self, code: int) -> str | None:
        return None if code == NO_CODE else self._words[code]

    def code_of(self, text: str | None, *, skip_bad: bool = False) -> int:
        """With `skip_bad`, what cannot be a label or a subject gives `BAD_CODE` and no error."""
        word = None if text is None else tidy_label(text)
        if word is not None and case_key(word) in self._renames:
            self._met.add(case_key(word))
            word = self._renames[case_key(word)]
        if word is None or (self._what == "subject" and word.lower() == "null"):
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
        known = self._known.get(word) or self._known.get(case_key(word))
        key = known or (case_key(word) if self._what == "label" else word)
        code = self._codes.setdefault(key, len(self._words))
        if code == len(self._words):
            self._words.append(known or word)
        if self._words[code] != word:
            self._words[code] = known or word.lower()
            self.merged[self._words[code]] = None
        return code

    def encode(self, cells: pl.Series, skip_bad: bool) -> NDArray[np.int32]:
        lengths, values = cells.rle().struct.unnest()
        if len(values) > _FEW_RUNS:
            values = values.cast(pl.String).fill_null("")
            distinct = values.unique(maintain_order=True)
            places = values.cast(pl.Enum(distinct)).to_physical().to_numpy()
        else:
            distinct, places = values.cast(pl.String), np.arange(len(values))
        if len(self._codes) + len(distinct) > 2 * MAX_CLASSES:
            raise ValueError(f"the column of {self._what}s has too many different values.")
        codes = np.array([self.code_of(text, skip_bad=skip_bad) for text in distinct], np.int32)
        return np.repeat(codes[places], lengths.to_numpy())

    def values(self) -> NDArray[Any]:
        """Each code's value: whole numbers if all are written plainly as such, or else text."""
        words = self._words
        if are_whole_numbers(words):
            return np.array(list(map(int, words)), dtype=np.int64)
        return np.array(words)
