"""Says how to install what the networks need."""

from importlib.util import find_spec


def require(*packages: str) -> None:
    missing = [package for package in packages if find_spec(package) is None]
    if missing:
        raise ModuleNotFoundError(
            f"Neural networks need {' and '.join(missing)}. In a clone of harcore, run: "
            'pip install ".[deep]"',
            name=missing[0],
        )
