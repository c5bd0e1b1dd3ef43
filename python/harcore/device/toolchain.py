"""Cross-compiles source into an ELF file for the emulator, and keeps the result."""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

from harcore._base.extras import require
from harcore.device.firmware import SOURCES
from harcore.device.targets import FLAGS, Target

CODE_ADDRESS, DATA_ADDRESS = 0x10000, 0x20000000

_LAYOUT = f"""SECTIONS {{
  .text {CODE_ADDRESS:#x} : {{ *(.text .text.* .rodata .rodata.* .data.rel.ro* .got*) }}
  .data {DATA_ADDRESS:#x} : {{ *(.data .data.*) }}
  .bss : {{ *(.bss .bss.* COMMON) }}
  /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .eh_frame* .note*) }}
}}
"""
_BARE = (
    *("-ffreestanding", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables", "-fno-pic"),
    *("-fno-stack-protector", "-fomit-frame-pointer", "-DHARCORE_FP_CONTRACT_IS_OFF"),
)
_PACKAGES = {
    "arm-none-eabi": "gcc-arm-none-eabi",
    "arm-linux-gnueabihf": "g++-arm-linux-gnueabihf",
    "aarch64-linux-gnu": "g++-aarch64-linux-gnu",
}


def build(
    files: Mapping[str, str],
    entries: Sequence[str],
    target: Target,
    compiler: str | None = None,
    options: Sequence[str] = (),
) -> Path:
    """Links only what `entries` reach. `compiler` is a GCC, and by default it is zig's Clang."""
    command, identity = _compiler(compiler, target)
    command += [*FLAGS, *_BARE, *options, "-Wl,--gc-sections,-T,layout.ld", f"-Wl,-e,{entries[0]}"]
    command += [f"-Wl,-u,{entry}" for entry in entries]
    described = repr((command, identity, sorted(files.items()), _core_digest()))
    kept = _cache_folder() / f"{hashlib.sha256(described.encode()).hexdigest()[:32]}.elf"
    if kept.is_file():
        return kept
    with tempfile.TemporaryDirectory(dir=kept.parent) as folder:
        for name, text in {**files, "layout.ld": _LAYOUT}.items():
            (Path(folder) / name).write_text(text)
        units = [name for name in files if name.endswith((".c", ".cpp"))]
        units += [str(SOURCES / "device" / "memory.cpp")]
        command += ["-I", str(SOURCES / "include"), *units, *(["-lgcc"] if compiler else [])]
        done = subprocess.run(
            [*command, "-o", "built.elf"], cwd=folder, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise ValueError(f"The compiler failed for {target.name}:\n{done.stderr[-3000:]}")
        (Path(folder) / "built.elf").replace(kept)
    return kept


def _compiler(compiler: str | None, target: Target) -> tuple[list[str], object]:
    """Its command, and what changes when it does."""
    if compiler is None:
        require("ziglang")
        processor = ["-target", target.zig, f"-mcpu={target.zig_cpu}"]
        bare = ["-nostdinc++", "-nostdlib++", "-fno-sanitize=all", "-g"]
        return [sys.executable, "-m", "ziglang", "c++", "-std=c++17", *processor, *bare], version(
            "ziglang"
        )
    found = shutil.which(f"{target.gcc}-g++" if compiler == "gcc" else compiler)
    if found is None:
        raise FileNotFoundError(
            f"There is no compiler {compiler!r} for {target.name}. On Debian or Ubuntu: "
            f"apt install {_PACKAGES[target.gcc]}. Or leave the compiler out."
        )
    path = Path(found).absolute()
    machine = subprocess.run([path, "-dumpmachine"], capture_output=True, text=True, check=False)
    if not machine.stdout.startswith(target.gcc.split("-")[0]):
        raise ValueError(
            f"{path} is not a GCC for {target.name}, as {target.gcc}-g++ is. "
            "For Clang, leave the compiler out."
        )
    flags = ["-std=c++17", *target.gcc_flags.split(), "-nostdlib", "-static"]
    return [str(path), *flags], path.stat().st_mtime_ns


def _cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "harcore"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _core_digest() -> str:
    files = sorted(path for path in SOURCES.glob("*/**/*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
