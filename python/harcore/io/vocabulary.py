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


def tidy_label(text: str) -> str | None:
    """The same for every way of writing one label. None if it means "unlabelled"."""
    label = " ".join(unicodedata.normalize("NFC", text).strip(PADDING).split())
    whole = re.fullmatch(r"(-?\d+)[.,]0*", label)
    return None if label.lower() in _UNLABELLED else whole[1] if whole else label


class Vocabulary:
    """Numbers labels, or subjects, in the order in which they are met.

    Labels that differ only in case are one. Its spelling is that of a `known` one, such as a
    model's, or else lower case. `renames` gives labels new names, or None for no label.

    Attributes:
        merged: The labels that were met in another case.
        unmet: The labels to rename that have not been met.
    """

    def __init__(self, what: str, known: Iterable[Any], renames: Mapping[str, str | None]) -> None:
        words = [word for label in known if (word := tidy_label(str(label)))]
        self._known = {case_key(word): word for word in words} | {word: word for word in words}
        self._renames = {case_key(tidy_label(old) or old): new for old, new in renames.items()}
        self._what, self.unmet = what, dict.fromkeys(self._renames)
        self.merged: dict[str, None] = {}
        self._codes: dict[str, int] = {}
        self._words: list[str] = []

    def word_of(self, code: int) -> str | None:
        return None if code == NO_CODE else self._words[code]

    def code_of(self, text: str | None, *, skip_bad: bool = False) -> int:
        """With `skip_bad`, what cannot be a label or a subject gives `BAD_CODE` and no error."""
        word = None if text is None else tidy_label(text)
        if word is not None and case_key(word) in self._renames:
            self.unmet.pop(case_key(word), None)
            word = tidy_label(self._renames[case_key(word)] or "")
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
        distinct, places = values.cast(pl.String), np.arange(len(values))
        # A few runs of one word are quicker to look up than to sort out.
        if len(values) > 32:
            distinct = (values := distinct.fill_null("")).unique(maintain_order=True)
            places = values.cast(pl.Enum(distinct)).to_physical().to_numpy()
        if len(self._codes) + len(distinct) > 2 * MAX_CLASSES:
            raise ValueError(f"the column of {self._what}s has too many different values.")
        codes = np.array([self.code_of(text, skip_bad=skip_bad) for text in distinct], np.int32)
        return np.repeat(codes[places], lengths.to_numpy())

    def values(self) -> NDArray[Any]:
        """Each code's value: whole numbers if all are written plainly as such, or else text."""
        return np.array(self._words).astype(np.int64 if are_whole_numbers(self._words) else str)
