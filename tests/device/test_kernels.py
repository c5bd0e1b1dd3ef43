"""The kernels that are in assembly, run in the emulator beside the plain ones."""

from pathlib import Path

import pytest

from harcore.device.emulator import Emulator
from harcore.device.targets import target_named
from harcore.device.toolchain import build
from tests.programs import tool

CHECKS = ["spans", "rows", "rescaling"]


@pytest.mark.parametrize("flags", ["-O2", "-Os -fno-omit-frame-pointer"])
@pytest.mark.parametrize("compiler", [None, "arm-none-eabi-g++"], ids=["clang", "gcc"])
@pytest.mark.parametrize("name", ["cortex-m0", "cortex-m4"])
def test_they_give_the_plain_results_at_every_length_and_alignment(name, compiler, flags):
    source = {"kernels.cpp": Path(__file__).with_name("kernels.cpp").read_text()}
    target = target_named(name)
    program = build(source, CHECKS, target, compiler and tool(compiler), flags.split())
    device = Emulator(program, target)
    assert {check: device.call(check, 1) for check in CHECKS} == dict.fromkeys(CHECKS, 0)
