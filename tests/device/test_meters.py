"""The energy sensors, on folders laid out as the kernel's powercap and hwmon documents describe."""

import itertools

import pytest

from harcore.device import meters
from harcore.device.meters import Meter

RANGE = 262_143_328_850


def device(root, path, **files):
    (root / path).mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (root / path / "draft").write_text(f"{value}\n")
        (root / path / "draft").replace(root / path / name)


def zone(root, path, name, energy):
    device(root, f"powercap/{path}", name=name, energy_uj=energy, max_energy_range_uj=RANGE)


def test_rapl_adds_the_packages_and_their_dram_and_survives_a_wrap(tmp_path):
    zones = {
        "intel-rapl:0": ("package-0", RANGE - 1_000_000, 500_000),
        "intel-rapl:1": ("package-1", 10, 2_000_010),
        "intel-rapl:0:0": ("core", 0, 9_000_000),
        "intel-rapl:0:1": ("dram", 0, 250_000),
        "intel-rapl:2": ("psys", 0, 9_000_000),
        "intel-rapl-mmio:0": ("package-0", 0, 9_000_000),
    }
    for path, (name, before, _) in zones.items():
        zone(tmp_path, path, name, before)
    meter = Meter.find(tmp_path)
    for path, (name, _, after) in zones.items():
        zone(tmp_path, path, name, after)
    meter.poll()
    assert meter.joules == pytest.approx(3.75)


def test_ina2xx_power_is_integrated_over_time(tmp_path, monkeypatch):
    monkeypatch.setattr(meters.time, "perf_counter", itertools.count(0, 0.5).__next__)
    device(tmp_path, "hwmon/hwmon0", name="cpu_thermal", temp1_input=40_000)
    device(tmp_path, "hwmon/hwmon1", name="ina231", power1_input=2_000_000)
    device(tmp_path, "hwmon/hwmon2", name="ina219", power1_input=1_000_000)
    meter = Meter.find(tmp_path)
    device(tmp_path, "hwmon/hwmon1", power1_input=4_000_000)
    meter.poll()
    assert meter.joules == pytest.approx((3 + 5) / 2 * 0.5)


def test_energy_is_shared_between_the_calls(tmp_path):
    energy = itertools.count(RANGE - 700_000, 250_000)

    def work():
        device(tmp_path, "powercap/intel-rapl:0", energy_uj=next(energy) % RANGE)

    zone(tmp_path, "intel-rapl:0", "package-0", next(energy))
    assert Meter.find(tmp_path).joules_per_call(work, 0.05) == pytest.approx(0.25)


def test_there_is_no_meter_without_a_sensor_that_can_be_read(tmp_path):
    assert Meter.find(tmp_path) is None
    device(tmp_path, "powercap/intel-rapl:0", name="package-0", max_energy_range_uj=RANGE)
    assert Meter.find(tmp_path) is None
