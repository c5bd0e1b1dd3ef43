"""The limits that the winner must keep to."""

import re
from dataclasses import dataclass
from numbers import Integral

from harcore.comparison.costs import DeviceCost

_SIZE = re.compile(r"\s*(\d+(?:\.\d+)?)\s*(?:([km])i?)?b?\s*", re.IGNORECASE)
_UNITS = {"": 1, "k": 1024, "m": 1024 * 1024}


def parse_bytes(name: str, size: int | str | None) -> int | None:
    """k and M are 1,024 and 1,048,576, as in a data sheet or a linker script."""
    if size is None:
        return None
    match = _SIZE.fullmatch(str(size)) if isinstance(size, str | Integral) else None
    count = int(float(match[1]) * _UNITS[(match[2] or "").lower()]) if match else 0
    if count < 1:
        raise ValueError(f'{name} must be a size such as 32768, "32k" or "1M", not {size!r}.')
    return count


@dataclass(frozen=True)
class Budget:
    """The device that the winner must fit. A limit that is None does not apply.

    Attributes:
        target: The processor, such as "cortex-m4".
        flash: The most bytes of flash that the firmware may use.
        ram: The most bytes of RAM.
        max_bytes: The most that the model's own `nbytes` may be.
    """

    target: str | None = None
    flash: int | None = None
    ram: int | None = None
    max_bytes: int | None = None

    @classmethod
    def of(
        cls,
        target: str | None,
        flash: int | str | None,
        ram: int | str | None,
        max_bytes: int | str | None,
    ) -> "Budget":
        """From `compare`'s arguments. Raises ValueError for a size that is not one."""
        if target is None and (flash is not None or ram is not None):
            raise ValueError(
                "Flash and RAM depend on the processor: give a target, such as cortex-m4. "
                "To limit the model's own size, give max_bytes."
            )
        sizes = {"flash": flash, "ram": ram, "max_bytes": max_bytes}
        return cls(target, *(parse_bytes(name, size) for name, size in sizes.items()))

    @property
    def admits_networks(self) -> bool:
        """onnxruntime needs an operating system, and its flash and RAM are not measured."""
        on_microcontroller = self.target is not None and self.target.startswith("cortex-m")
        return not on_microcontroller and self.flash is None and self.ram is None

    def exceeded_by(self, nbytes: int, cost: DeviceCost | None, period: float | None) -> list[str]:
        """The names of the limits that a model of this size and cost is over. A window must be
        labelled within the `period`, in seconds, before the next ends."""
        uses = [("size", nbytes, self.max_bytes)]
        if cost is not None:
            uses += [("flash", cost.flash_bytes, self.flash), ("RAM", cost.ram_bytes, self.ram)]
        over = [name for name, used, limit in uses if limit is not None and used > limit]
        late = cost is not None and period is not None and (cost.seconds or 0) > period
        return over + ["too slow"] * late

    def __str__(self) -> str:
        limits = {
            "{:,} bytes of flash": self.flash,
            "{:,} bytes of RAM": self.ram,
            "a size limit of {:,} bytes": self.max_bytes,
        }
        sizes = " and ".join(words.format(size) for words, size in limits.items() if size)
        return " with ".join(part for part in (self.target, sizes) if part)
