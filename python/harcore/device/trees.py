"""A forest's node tables as C++, one flat function for each tree."""

from dataclasses import dataclass

import numpy as np

from harcore.pipeline.encoding import Cursor, array, words
from harcore.pipeline.sections import precision_of

_C_TYPES = {"float32": "float", "int16": "int16_t", "int8": "int8_t"}
#: More would take a compiler many minutes, and no microcontroller's flash holds them.
_MOST_SPLITS = 200_000


@dataclass(frozen=True)
class TreeCode:
    """Each tree's body, and the section that is left once they are code: just the leaves."""

    bodies: list[str]
    value_type: str
    pure_leaves: bool
    #: No vote is over sooner.
    fewest_trees: int
    section: bytes


def trees_as_code(section: bytes) -> TreeCode:
    cursor = Cursor(section)
    header = cursor.words(11)
    code, _, _, trees, splits, mixtures, entries, feature_bits, left_bits, link_words, lead = header
    if splits > _MOST_SPLITS:
        raise ValueError(
            f'The forest has {splits:,} splits, and optimize="speed" takes at most '
            f"{_MOST_SPLITS:,}. Leave it as data, or limit the trees' depth."
        )
    roots, links = cursor.words(trees), cursor.array(splits, f"<u{4 * link_words}").tolist()
    leaves = [
        cursor.array(*part) for part in ((mixtures + 1, "<u4"), (entries, "<u4"), (entries, "<u2"))
    ]
    precision = precision_of(code)
    thresholds = cursor.array(splits, precision.dtype).tolist()

    def body(root: int) -> str:
        # Jumps and not nesting, which a deep tree would take past a compiler's limit.
        lines, waiting = [], [(root, "")]
        while waiting:
            branch, label = waiting.pop()
            if branch % 2:
                lines.append(f"{label}  return {branch // 2};")
                continue
            index = branch // 2
            link, threshold = links[index], thresholds[index]
            left, right = (
                link >> feature_bits & (1 << left_bits) - 1,
                link >> feature_bits + left_bits,
            )
            literal = threshold if precision.largest else f"{threshold.hex()}F"
            lines.append(
                f"{label}  if (x[{link & (1 << feature_bits) - 1}] > {literal}) goto r{index};"
            )
            waiting.append((right if right % 2 else right + branch, f"r{index}:"))
            waiting.append((2 * left - 1 if left else branch + 2, ""))
        return "\n".join(lines)

    header[4] = 0
    rest = (
        words(*header)
        + array(np.ones(trees), "<u4")
        + b"".join(array(a, a.dtype.str) for a in leaves)
    )
    fewest = 1 + min(trees // 2, lead)
    return TreeCode(list(map(body, roots)), _C_TYPES[precision.name], mixtures == 0, fewest, rest)
