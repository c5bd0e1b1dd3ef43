"""A model as a device holds it, and the source that goes with it."""

import math
import re
import textwrap
from collections import ChainMap
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from harcore import _core
from harcore._base.arguments import one_of, whole_number
from harcore.device.trees import TreeCode, trees_as_code
from harcore.features.counts import checked_units, require_in_range
from harcore.pipeline import image as file
from harcore.pipeline.model import Model
from harcore.pipeline.stages.decision import DecisionState
from harcore.pipeline.stages.front_end import WindowSpec, WindowState
from harcore.pipeline.stages.trees import TreesSpec

#: The core's headers and the example's start-up code, which are installed beside the extension.
SOURCES = Path(_core.__file__).parent / "_sources"

#: In bare source, the function that runs a stage holds a label: this, its role's number and "_".
STAGE_MARK = "harcore_role_"

#: For each family of microcontrollers, the preprocessor's test for what only some of them can run.
_PROCESSOR_FEATURES = {
    "defined(__ARM_ARCH_PROFILE) && __ARM_ARCH_PROFILE == 'M'": {
        "arm_mode": "defined(__ARM_ARCH_ISA_ARM)",
        "thumb2": "defined(__ARM_ARCH_ISA_THUMB) && __ARM_ARCH_ISA_THUMB >= 2",
        "armv8": "defined(__ARM_ARCH) && __ARM_ARCH >= 8",
        "dsp": "defined(__ARM_FEATURE_DSP)",
        "fpu": "defined(__ARM_FP) && __ARM_FP",
        "double_fpu": "defined(__ARM_FP) && (__ARM_FP & 8)",
    },
    "defined(__riscv)": {
        "m_extension": "defined(__riscv_mul)",
        "c_extension": "defined(__riscv_compressed)",
        "f_extension": "defined(__riscv_flen)",
    },
}

_SPARE_CLASSES = 8
_NO_SIZES = {"constants": {}, "classes": 1, "max_classes": 1, "memory_bytes": 8, "class_bytes": 0}


@dataclass(frozen=True)
class Firmware:
    """What a device holds of a model.

    Attributes:
        host_reference: A copy of the model as the device starts it, which gives the same labels.
        image: The model's bytes in flash.
        needs: The code and memory that it takes.
    """

    host_reference: Model
    image: bytes
    max_classes: int
    needs: _core.DeviceNeeds
    trees: TreeCode | None

    @classmethod
    def of(
        cls,
        model: Model,
        *,
        unit_per_count: Any = None,
        max_classes: int | None = None,
        optimize: str = "size",
    ) -> "Firmware":
        """Takes the arguments of `export`."""
        if not isinstance(model, Model):
            raise ValueError(f"Expected a Model, not {type(model).__name__}: use train or compile.")
        one_of("optimize", optimize, ("size", "speed"))
        if model.settings is not None and model.settings.scheme == "sam":
            raise ValueError(
                "This kNN has the sam scheme, which runs only on the host: it replays and clusters "
                "its store, in time that a device cannot bound. Train it with another scheme."
            )
        spec = model._spec()
        if unit_per_count is not None:
            if model.window is None:
                raise ValueError("This model takes rows of features, so it has no unit_per_count.")
            assert model.layout is not None
            units = checked_units(unit_per_count, model.layout.channels, model.layout.units)
            assert units is not None
            layout = model.layout
            require_in_range(layout.usual_sizes(), units, layout.channels, layout.units)
            spec = spec.with_(spec[WindowSpec].taking_counts(units))
        host_reference = model._rebuilt(spec)
        host_reference.reset()
        host_reference = host_reference._without_forgotten()
        spec = host_reference._spec()

        classes = len(model._labels)
        most = (
            classes if model.settings is None else min(model.settings.capacity, _core.MAX_CLASSES)
        )
        if max_classes is None or model.settings is None:
            max_classes = min(classes + _SPARE_CLASSES, most)
        whole_number("max_classes", max_classes, classes, most)
        trees = None
        ensemble = next((each for each in spec if isinstance(each, TreesSpec)), None)
        if optimize == "speed" and ensemble is not None:
            trees = trees_as_code(ensemble)
            spec = spec.with_(trees.leaves)
        # The description goes beside the image, where the linker drops it unless it is used.
        image = spec.without(WindowState, DecisionState).image()
        return cls(
            host_reference, image, max_classes, _core.device_needs(image, max_classes), trees
        )

    @property
    def memory_bytes(self) -> int:
        """Its RAM, apart from the stack, on any processor."""
        return sum(self.needs.memory_bytes)

    def sources(self, name: str, *, any_model: bool = False, bare: bool = False) -> dict[str, str]:
        """The header, code and data. `bare` leaves out all that the code does not depend on."""
        if any_model and self.trees is not None:
            raise ValueError('Trees as code cannot load other models: use optimize="size".')
        names: dict[str, Any] = {
            "name": name,
            "NAME": name.upper(),
            "processor_features": _PROCESSOR_FEATURES,
        }
        names["features"] = ChainMap(*reversed(_PROCESSOR_FEATURES.values()))
        sizes = _NO_SIZES if bare else self._sizes()
        code: dict[str, Any] = {
            "parts": None if any_model else sorted(self.needs.parts),
            "mark": STAGE_MARK if bare else None,
            "uses_floats": any_model or self.host_reference.precision == "float32",
            "trees": [],
        }
        if self.trees is not None:
            code |= {**vars(self.trees), "trees": self.trees.bodies}
            code["checksum"] = file.checksum_of(self.image)
        files = {
            f"{name}.h": render("model.h", **names, **sizes),
            f"{name}.cpp": render("code.cpp", **names, **code),
        }
        if not bare:
            arrays = {"image": self.image, "description": self.host_reference._description()}
            words = {kind: np.frombuffer(content, "<u4") for kind, content in arrays.items()}
            least = len(self.host_reference._labels) if self.host_reference.can_learn else 0
            files[f"{name}_data.cpp"] = render(
                "data.cpp", **names, arrays=words, least_classes=least
            )
        return files

    def _sizes(self) -> dict[str, Any]:
        model = self.host_reference
        constants: dict[str, Any] = {
            "CLASSES": len(model._labels),
            "FEATURES": model.n_features_in_,
        }
        if model.channels is not None:
            constants |= {
                "CHANNELS": len(model.channels),
                "WINDOW": model.window,
                "STEP": model.step,
            }
        if model.placement:
            constants["AXES"] = len(model.placement)
        if model._history_samples:
            constants["HISTORY"] = model._history_samples
        if model.rate is not None:
            constants["RATE_HZ"] = model.rate
        if model.unit_per_count is not None:
            units = ", ".join(_literals(np.array(model.unit_per_count, np.float32)))
            constants["UNITS_PER_COUNT"] = f"{{{units}}}"
        if self.needs.state_bytes:
            constants["STATE_BYTES"] = self.needs.state_bytes
        return {
            "constants": constants,
            "classes": len(model.classes_),
            "max_classes": self.max_classes,
            "memory_bytes": self.memory_bytes,
            "class_bytes": self._class_bytes(),
        }

    def _class_bytes(self) -> int:
        """The most memory that room for each further class takes."""
        settings = self.host_reference.settings
        room = min(settings.capacity, _core.MAX_CLASSES) - self.max_classes if settings else 0
        # Padding comes round again within 8 classes. Beyond those, the growth is steady.
        further = {min(count, room) for count in (*range(1, 9), room)} - {0}
        sizes = {n: _core.device_needs(self.image, self.max_classes + n) for n in further}
        each = (math.ceil((sum(s.memory_bytes) - self.memory_bytes) / n) for n, s in sizes.items())
        return max(each, default=0)


def render(template: str, **values: Any) -> str:
    """Fills in one of the files in templates/."""
    return _templates().get_template(f"{template}.jinja").render(values)


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("harcore.device"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"markdown": _markdown, "numbers": _numbers}
    return templates


def _markdown(name: Any) -> str:
    """A name as text, in a line or a table's cell."""
    text = name.decode(errors="replace") if isinstance(name, bytes) else str(name)
    return re.sub(
        r"[^\w ,.()/^+-]|(?<![^\W_])_|_(?![^\W_])",
        lambda found: f"&#{ord(found[0])};",
        text,
    )


def _literals(values: Any) -> list[str]:
    """C literals. Floats have the fewest digits that give the same bits."""
    flat = np.ravel(values)
    suffix = "F" if flat.dtype.kind == "f" else ""
    return [item + suffix for item in flat.astype(str).tolist()]


def _numbers(values: Any) -> str:
    """The lines of a C array's initialiser."""
    items = _literals(values)
    per_line = 100 // (max(map(len, items), default=1) + 2)
    lines = (", ".join(items[at : at + per_line]) + "," for at in range(0, len(items), per_line))
    return textwrap.indent("\n".join(lines), "    ")
