"""Says how to install an optional package that is missing."""

from importlib.util import find_spec

#: What to give pip, and the modules that it brings.
_EXTRAS = {
    '".[arm]"': ("capstone", "elftools", "unicorn", "ziglang"),
    '".[cluster]"': ("distributed",),
    '".[deep]"': ("onnx", "onnxruntime", "optuna", "torch"),
    '".[formats]"': ("actfast", "cbor2", "fastexcel"),
    "river": ("river",),
    "seglearn": ("seglearn",),
}


def require(*modules: str) -> None:
    """Raises `ModuleNotFoundError`, with the install command, unless all of them are installed."""
    if missing := [module for module in modules if find_spec(module) is None]:
        extras = " ".join(extra for extra, own in _EXTRAS.items() if set(own) & set(missing))
        where = "In a clone of harcore, run" if "[" in extras else "Run"
        raise ModuleNotFoundError(
            f"For this you need {' and '.join(missing)}. {where}: pip install {extras}",
            name=missing[0],
        )
