"""Builds an export as its own CMake project does, with warnings as errors, and runs it."""

import os
import re
import shutil
import subprocess
from functools import partial

import harcore
from harcore.device.targets import TARGETS
from tests.programs import SANITIZE, run, tool

WARNINGS = "-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wdouble-promotion -Werror"
#: This machine, under the address and undefined-behaviour sanitizers.
SANITIZED = "sanitized"
#: An M0+ runs the M0's code on the M0's machine.
MACHINES = [*(name for name in TARGETS if name != "cortex-m0plus"), SANITIZED]
_LARGE = 1 << 22

#: For the tests that build the source.
export = partial(harcore.export, prebuilt=False)


def build(folder, machine):
    cmake, flags, toolchain = tool("cmake"), f"{WARNINGS} {SANITIZE}", []
    if machine != SANITIZED:
        tool(f"{TARGETS[machine].gcc}-g++")
        flags, toolchain = WARNINGS, ["--toolchain", folder / "toolchain.cmake"]
    environment = os.environ | {"CFLAGS": f"{flags} -std=c99", "CXXFLAGS": flags}
    run(cmake, "-S", folder, "-B", folder / "build", *toolchain, env=environment)
    run(cmake, "--build", folder / "build")
    return folder / "build" / "self_test"


def messages(*command, **options):
    """What a command that succeeds writes to stderr, such as a linker's warnings."""
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr[-4000:]
    return done.stderr


def enlarge_memory(folder):
    script = folder / "example" / "board.ld"
    if script.exists():
        text = re.sub(r"LENGTH = (256|16)K", f"LENGTH = {_LARGE}", script.read_text())
        script.write_text(text)


def start(program, machine, folder, *options, enlarged=False):
    """Fails unless the program's status is 0."""
    target = TARGETS.get(machine)
    if target is None:
        return run(program, cwd=folder)
    if not target.bare:
        qemu = tool("qemu-aarch64" if target.wide else "qemu-arm")
        return run(qemu, "-cpu", machine, program, cwd=folder)
    sizes = ("flash-size", "sram-size") if enlarged and target.machine == "microbit" else ()
    return run(
        tool("qemu-system-riscv32" if target.is_riscv else "qemu-system-arm"),
        *["-M", target.machine, "-kernel", program, *["-bios", "none"] * target.is_riscv],
        *["-display", "none", "-monitor", "none", "-serial", "none"],
        *["-semihosting-config", "enable=on,target=native"],
        *[word for size in sizes for word in ("-global", f"nrf51-soc.{size}={_LARGE}")],
        *options,
        cwd=folder,
    )


def replace_tree(source, kept):
    """Copies only the files that differ, so that a second run compiles only what changed."""
    for path in source.rglob("*"):
        copy = kept / path.relative_to(source)
        if path.is_file() and not (copy.exists() and copy.read_bytes() == path.read_bytes()):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
