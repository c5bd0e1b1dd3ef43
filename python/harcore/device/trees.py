"""An ensemble's node tables as C++, one flat function for each tree."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from harcore.pipeline.stages.trees import ForestSpec, TreesSpec

_C_TYPES = {"float32": "float", "int16": "int16_t", "int8": "int8_t"}
#: More would take a compiler many minutes, and no microcontroller's flash holds them.
_MOST_SPLITS = 200_000


@dataclass(frozen=True)
class TreeCode:
    """Each tree's body, and the spec that is left once they are code: just the leaves."""

    bodies: list[str]
    value_type: str
    pure_leaves: bool
    stops: range
    leaves: TreesSpec


def trees_as_code(trees: TreesSpec) -> TreeCode:
    splits, feature_bits, left_bits = trees.splits, trees.feature_bits, trees.left_bits
    if splits > _MOST_SPLITS:
        raise ValueError(
            f'The model has {splits:,} splits, and optimize="speed" takes at most '
            f"{_MOST_SPLITS:,}. Leave it as data, or limit the trees' depth."
        )
    links, thresholds, precision = (
        trees.links.tolist(),
        trees.thresholds.tolist(),
        trees.precision,
    )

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

    none = np.empty(0)
    bare: dict[str, Any] = {"splits": 0, "links": none, "thresholds": none}
    bare["roots"] = np.ones(trees.trees)
    leaves = replace(trees, **bare)
    bodies = list(map(body, trees.roots.tolist()))
    pure = isinstance(trees, ForestSpec) and trees.mixtures == 0
    return TreeCode(bodies, _C_TYPES[precision.name], pure, trees.stops, leaves)
