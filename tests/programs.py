"""Finds and runs compilers and emulators."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SANITIZE = "-O1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all"
PACKAGES = {
    "arm-none-eabi": "gcc-arm-none-eabi",
    "arm-linux-gnueabihf": "g++-arm-linux-gnueabihf",
    "aarch64-linux-gnu": "g++-aarch64-linux-gnu",
    "riscv64-unknown-elf": "gcc-riscv64-unknown-elf",
    "g++-7": "g++-7, or conda-forge's gxx_impl_linux-64=7",
    "qemu-system-riscv32": "qemu-system-misc",
    "qemu-system": "qemu-system-arm",
    "qemu": "qemu-user",
    "clang": "clang and libclang-rt-dev",
    "nm": "binutils",
    "setarch": "util-linux",
}


def tool(name):
    """Skips the test if it is not installed."""
    found = shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent)
    package = next((own for start, own in PACKAGES.items() if name.startswith(start)), name)
    return found or pytest.skip(f"{name} is not installed (Debian package {package})")


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, check=False, timeout=1500, **options
    )
    assert done.returncode == 0, (done.stdout + done.stderr).decode(errors="replace")[-4000:]
    return done.stdout
