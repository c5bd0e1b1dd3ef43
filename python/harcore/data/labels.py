"""Class labels: their checks, and their numbering for the engine."""

import re
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, AnyStr

import numpy as np
from numpy.typing import NDArray

from harcore._core import MAX_CLASSES
from harcore.data.runs import begins_run

Codes = NDArray[np.uint16]


def _family(kind: type) -> str:
    if issubclass(kind, str):
        return "text"
    if issubclass(kind, bytes):
        return "bytes"
    if issubclass(kind, Real | np.bool_):
        return "numbers"
    raise ValueError(
        f"Unknown label type: {kind.__name__}. Labels must be text or whole numbers, "
        "with none missing."
    )


def require_one_family(labels: Iterable[Any]) -> None:
    """Mixing 3 with "3" would silently make two classes of one."""
    families = sorted(map(_family, set(map(type, labels))))
    if families and families[0] != families[-1]:
        raise ValueError(
            f"Labels mix {families[0]} and {families[-1]}, counting those already known. "
            "Use one type throughout, with none missing."
        )


def label_array(y: Any) -> NDArray[Any]:
    """An array of `y` in which numpy has not turned any number, or NaN, into text."""
    if np.ma.is_masked(y):
        return np.where(y.mask, np.array(None), y.data)
    labels = np.asarray(y)
    if labels.dtype.kind == "f" and str(getattr(y, "dtype", "")).lower().startswith(
        ("int", "uint")
    ):
        return np.array(y.to_list(), dtype=object)  # a Series of integers with some missing
    if labels.dtype.kind == "T":
        return labels.astype(object)
    if labels.dtype.kind in "US" and isinstance(y, list | tuple):
        objects = np.array(y, dtype=object)
        kinds = set(map(type, objects.flat))
        if not (kinds <= {str, np.str_} or kinds <= {bytes, np.bytes_}):
            return objects
    return labels


def one_label(label: Any) -> NDArray[Any]:
    if np.ndim(label) != 0:
        raise ValueError(f"Give one label, not an array of shape {np.shape(label)}.")
    return label_array(label).reshape(1)


def as_labels(y: Any, count: int, name: str = "y") -> NDArray[Any]:
    labels = label_array(y)
    if labels.shape != (count,):
        raise ValueError(
            f"{name} should be a 1d array with one value for each of the {count:,} rows, "
            f"but its shape is {labels.shape}."
        )
    return labels


def distinct_labels(labels: NDArray[Any]) -> NDArray[Any]:
    """The sorted classes among `labels`, each of which must be a valid label."""
    if labels.dtype.kind == "O":
        require_one_family(labels)
        plain = (v.item() if isinstance(v, np.generic) else v for v in set(labels))
        classes = np.array(sorted(plain), dtype=object)
    else:
        _family(labels.dtype.type)
        # Labels mostly come in runs, and comparing neighbours is far quicker than hashing text.
        flat = labels.ravel()
        classes = np.unique(flat[begins_run(flat)])
    if len(classes) and _family(type(classes[0])) == "numbers" and classes.dtype.kind in "fO":
        values = classes.astype(np.float64)
        if not np.isfinite(values).all():
            raise ValueError("Input y contains NaN or infinity. Leave unlabelled rows out.")
        if (values != np.floor(values)).any():
            raise ValueError(
                "Unknown label type: continuous. Labels must be text or whole numbers."
            )
    return classes


def case_key(word: AnyStr) -> AnyStr:
    """The same for spellings that differ only in case. Single letters, as gestures, stay apart."""
    return word if len(word) == 1 else word.lower()


def respelled(labels: NDArray[Any], known: Sequence[Any]) -> NDArray[Any]:
    """Each text label as it was first spelled, if it differs from a known or an earlier one only in
    case or in the spaces around it. A blank one is refused, unless it is known."""
    classes = distinct_labels(labels)
    if not isinstance(next(iter(classes), None), str | bytes):
        return labels
    require_one_family([*known[:1], classes[0]])
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    spellings = {case_key(word.strip()): word for word in reversed(known) if hasattr(word, "strip")}
    words, exact = classes.tolist(), set(known)
    for index in np.argsort(firsts).tolist():
        if (word := words[index]) in exact:
            continue
        if not word.strip():
            raise ValueError(f"A class needs a name, and {word!r} is blank.")
        words[index] = spellings.setdefault(case_key(word.strip()), word)
    return np.array(words)[places]


def are_whole_numbers(words: Iterable[Any]) -> bool:
    return all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", str(word)) for word in words)


def relabelled(
    labels: NDArray[Any], names: Mapping[Any, Any]
) -> tuple[NDArray[Any], NDArray[np.bool_], list[Any]]:
    """The new labels of those that keep one, which those are, and the `names` that do not occur."""
    if not isinstance(names, Mapping):
        raise ValueError('Give a mapping from old labels to new ones, such as {"jog": "run"}.')
    classes, places = np.unique(labels, return_inverse=True)
    old = classes.tolist()
    # A log's 0 is text if any other label is.
    by_text = {str(key): value for key, value in names.items()}
    absent = [key for key in names if key not in old and str(key) not in map(str, old)]
    if names and len(absent) == len(names):
        raise ValueError(f"There is no label {absent[0]!r}. The data has: {old}.")
    new = [names.get(label, by_text.get(str(label), label)) for label in old]
    left = [label for label in new if label is not None]
    if left and are_whole_numbers(left) and not are_whole_numbers(old):
        left = list(map(int, left))
    elif any(isinstance(label, str) for label in left):
        left = list(map(str, left))
    has_label = np.array([label is not None for label in new], dtype=bool)
    kept = has_label[places]
    return label_array(left)[(np.cumsum(has_label) - 1)[places[kept]]], kept, absent


def rank_in_class(codes: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Each item's place among those of its class, and how many of them there are."""
    sizes = np.bincount(codes)
    starts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    rank = np.empty(len(codes), dtype=np.int64)
    rank[np.argsort(codes, kind="stable")] = np.arange(len(codes)) - starts
    return rank, sizes[codes]


def by_class(values: NDArray[Any], codes: NDArray[Any], classes: int = 0) -> list[NDArray[Any]]:
    """Each class's values, in their order."""
    ends = np.cumsum(np.bincount(codes, minlength=classes))
    return np.split(values[np.argsort(codes, kind="stable")], ends)[:-1]


class LabelTable:
    """An unchanging list of labels. A label's code is its place, which is its order of arrival.

    A label that has been forgotten is `retired`: it is no class, but keeps its place until a new
    label takes it, so that no other code changes.
    """

    def __init__(self, labels: NDArray[Any], retired: Iterable[int] = ()) -> None:
        self.array = labels
        self.items: list[Any] = labels.tolist()
        self.retired = sorted(set(map(int, retired)))
        live = np.delete(np.arange(len(labels)), self.retired)
        self.codes = dict(zip(labels[live].tolist(), live.tolist(), strict=True))
        order = live[np.argsort(labels[live])]
        self.classes = labels[order]
        self.classes.flags.writeable = False
        self._sorted_codes = order.astype(np.uint16)
        #: Each code's place among the sorted classes. The retired come after them.
        self.columns: list[int] = np.argsort(np.append(order, self.retired)).tolist()

    @classmethod
    def empty(cls) -> "LabelTable":
        return cls(np.empty(0, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.items)

    def encode(self, labels: NDArray[Any]) -> Codes | None:
        """None if any label is not in the table."""
        if labels.dtype.kind == self.array.dtype.kind != "O" and self.items:
            places = self.classes.searchsorted(labels)
            if not (self.classes.take(places, mode="clip") == labels).all():
                return None
            return self._sorted_codes.take(places)
        try:
            return np.fromiter(map(self.codes.__getitem__, labels.tolist()), np.uint16, len(labels))
        except (KeyError, TypeError):
            return None

    def including(self, labels: NDArray[Any]) -> "LabelTable":
        """A table with the new ones among `labels` added."""
        classes = distinct_labels(labels)
        if len(classes) > MAX_CLASSES:
            raise ValueError(
                f"y has {len(classes):,} classes, but at most {MAX_CLASSES:,} are supported."
            )
        if not self.items:
            return LabelTable(classes)
        require_one_family([*self.items[:1], *classes[:1]])
        new = [label for label in classes.tolist() if label not in self.codes]
        items, reused = [*self.items, *new[len(self.retired) :]], self.retired[: len(new)]
        for code, label in zip(reused, new, strict=False):
            items[code] = label
        return LabelTable(keeping_type(items, self.array.dtype), self.retired[len(new) :])

    def followed_by(self, labels: Sequence[Any], *, retired: bool = False) -> "LabelTable":
        """A table with these at its end, in this order."""
        array = keeping_type([*self.items, *labels], self.array.dtype)
        return LabelTable(array, [*self.retired, *range(len(self), len(array) if retired else 0)])

    def retiring(self, codes: Iterable[int]) -> "LabelTable":
        return LabelTable(self.array, [*self.retired, *codes])

    def renaming(self, code: int, label: Any) -> "LabelTable":
        """A table in which this code has a label that is not yet in it."""
        (new,) = distinct_labels(label_array([label])).tolist()
        require_one_family([self.items[0], new])
        items = [*self.items[:code], new, *self.items[code + 1 :]]
        return LabelTable(keeping_type(items, self.array.dtype), self.retired)

    def to_json(self) -> dict[str, Any]:
        dtype = self.array.dtype
        is_bytes = bool(self.items) and isinstance(self.items[0], bytes)
        values = [label.decode("latin-1") for label in self.items] if is_bytes else self.items
        name = "bytes" if is_bytes else "str" if dtype.kind == "U" else dtype.name
        return {"type": name, "values": values} | (
            {"retired": self.retired} if self.retired else {}
        )

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "LabelTable":
        values = saved["values"]
        if saved["type"] == "bytes":
            values = [value.encode("latin-1") for value in values]
        dtype = np.dtype(saved["type"])
        if dtype.kind not in "biufOUS" or dtype.itemsize > 16:
            raise ValueError(f"labels cannot be of type {dtype}")
        labels = np.array(values, dtype=dtype)
        retired = saved.get("retired", [])
        live = np.delete(labels, retired)
        if labels.ndim != 1 or len(distinct_labels(live)) != len(live):
            raise ValueError("labels are not a list of distinct values")
        return cls(labels, retired)


def keeping_type(labels: Sequence[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """An array of the type that the labels first came in, or a wider one if they outgrow it."""
    exact = np.array(labels, dtype=object)
    for candidate in (dtype.type, np.int64):
        try:
            with np.errstate(over="ignore"):
                array = exact.astype(candidate)
        except (OverflowError, ValueError):
            continue
        if array.tolist() == labels:
            return array
    return exact
