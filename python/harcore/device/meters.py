"""Measures this machine's energy, where Linux has a sensor for it."""

import threading
import time
from collections.abc import Callable
from pathlib import Path

#: Far shorter than the minutes in which a RAPL counter wraps, and near an INA2xx's own rate.
_INTERVAL = 0.01


class Meter:
    """RAPL's packages and their DRAM, or else every INA2xx sensor. Both see the whole machine."""

    def __init__(self, counters: dict[Path, int], gauges: list[Path]) -> None:
        self._counters, self._gauges = counters, gauges
        self.joules = 0.0
        self._last = {path: _read(path) for path in counters}
        self._watts, self._time = self._power(), time.perf_counter()

    @classmethod
    def find(cls, classes: Path = Path("/sys/class")) -> "Meter | None":
        """None if there is no sensor, or only root may read it."""
        try:
            # A package counts its other subzones, but not DRAM. intel-rapl-mmio repeats them all.
            listed = classes.glob("powercap/intel-rapl:*")
            zones = [zone for zone in listed if _name(zone).startswith(("package", "dram"))]
            ranges = {zone / "energy_uj": _read(zone / "max_energy_range_uj") for zone in zones}
            chips = [
                chip for chip in classes.glob("hwmon/hwmon*") if _name(chip).startswith("ina2")
            ]
            gauges = [] if ranges else [chip / "power1_input" for chip in chips]
            return cls(ranges, gauges) if ranges or gauges else None
        except OSError:
            return None

    def poll(self) -> None:
        """Adds the energy since the last call. A counter may have wrapped once."""
        for path, limit in self._counters.items():
            now = _read(path)
            self.joules += (now - self._last[path]) % limit / 1e6
            self._last[path] = now
        watts, moment = self._power(), time.perf_counter()
        self.joules += (watts + self._watts) / 2 * (moment - self._time)
        self._watts, self._time = watts, moment

    def joules_per_call(self, work: Callable[[], object], seconds: float = 1.0) -> float:
        """Repeats `work` for about this long."""
        done = threading.Event()

        def watch() -> None:
            while not done.wait(_INTERVAL):
                self.poll()

        self.poll()
        before, calls, end = self.joules, 0, time.perf_counter() + seconds
        watcher = threading.Thread(target=watch)
        watcher.start()
        try:
            while calls == 0 or time.perf_counter() < end:
                work()
                calls += 1
        finally:
            done.set()
            watcher.join()
        self.poll()
        return (self.joules - before) / calls

    def _power(self) -> float:
        return sum(map(_read, self._gauges)) / 1e6


def _read(path: Path) -> int:
    return int(path.read_text())


def _name(device: Path) -> str:
    return (device / "name").read_text() if (device / "name").is_file() else ""
