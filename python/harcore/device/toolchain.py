"""Cross-compiles source, into an ELF file for the emulator or a library for an export.

Each object is kept by its content, so a profile and a library that have the same source link the
same bytes, and a retrained model's code is not compiled again.
"""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files as package_files
from pathlib import Path

from harcore._base.extras import require
from harcore.device.firmware import SOURCES
from harcore.device.targets import FLAGS, Target

CODE_ADDRESS, DATA_ADDRESS = 0x10000, 0x20000000

_LAYOUT = f"""SECTIONS {{
  .text {CODE_ADDRESS:#x} : {{ *(.text .text.* .rodata .rodata.* .srodata* .data.rel.ro* .got*) }}
  .data {DATA_ADDRESS:#x} : {{ *(.data .data.* .sdata*) }}
  .bss : {{ *(.bss .bss.* .sbss* COMMON) }}
  /DISCARD/ : {{ *(.ARM.exidx* .ARM.extab* .eh_frame* .note*) }}
}}
"""
_BARE = (
    *("-ffreestanding", "-fno-unwind-tables", "-fno-asynchronous-unwind-tables"),
    *("-fno-stack-protector", "-fomit-frame-pointer", "-DHARCORE_FP_CONTRACT_IS_OFF"),
)
#: No enum or wchar_t crosses the C API. Saying so spares a linker's warning where they are shorter.
_ARM_ATTRIBUTES = '__asm__(".eabi_attribute 18, 0\\n.eabi_attribute 26, 0");\n'
_PACKAGES = {
    "arm-none-eabi": "gcc-arm-none-eabi",
    "arm-linux-gnueabihf": "g++-arm-linux-gnueabihf",
    "aarch64-linux-gnu": "g++-aarch64-linux-gnu",
    "riscv64-unknown-elf": "gcc-riscv64-unknown-elf",
}


def build(
    files: Mapping[str, str],
    entries: Sequence[str],
    target: Target,
    compiler: str | None = None,
    options: Sequence[str] = (),
) -> Path:
    """Links only what `entries` reach. `compiler` is a GCC, and by default it is zig's Clang."""
    chosen = _Compiler.find(compiler, target, options)
    kept = chosen.kept(files, *entries).with_suffix(".elf")
    if kept.is_file():
        return kept
    memory = {"memory.cpp": (SOURCES / "device" / "memory.cpp").read_text()}
    objects = [*chosen.objects(files), *chosen.objects(memory)]
    linking = ["-g", "-Wl,--gc-sections,-T,layout.ld", f"-Wl,-e,{entries[0]}"]
    linking += [*(f"-Wl,-u,{entry}" for entry in entries), *(["-lgcc"] if compiler else [])]
    with _folder_of({"layout.ld": _LAYOUT}) as folder:
        chosen.run(folder, *objects, *linking, "-o", "built")
        (folder / "built").replace(kept)
    return kept


def static_library(code: Mapping[str, str], data: Mapping[str, str], target: Target) -> bytes:
    """From zig's Clang. The `data` is quick to compile and seldom the same, so it is not kept."""
    chosen = _Compiler.find(None, target)
    with _folder_of(data) as folder:
        members = [chosen.compile(folder, unit) for unit in data]
        for unit, kept in zip(_units(code), chosen.objects(code), strict=True):
            members.append(shutil.copyfile(kept, (folder / unit).with_suffix(".o")))
        archiver = [chosen.command[0], "ar", "--format=gnu", "rcsD", "built"]
        subprocess.run([*archiver, *members], cwd=folder, check=True)
        return (folder / "built").read_bytes()


@dataclass(frozen=True)
class _Compiler:
    """Its command with the flags for a target, and what changes when the compiler does."""

    target: Target
    command: tuple[str, ...]
    identity: object

    @classmethod
    def find(cls, name: str | None, target: Target, options: Sequence[str] = ()) -> "_Compiler":
        # A program on Linux may be position-independent.
        flags = "-std=c++17", "-O2", *FLAGS, *_BARE, "-fno-pic" if target.bare else "-fPIC"
        if name is None:
            require("ziglang")
            zig = str(package_files("ziglang") / "zig")
            # With -meabi gnu it calls memcpy, and not names that only some C libraries have.
            own = "-nostdinc++", "-nostdlib++", "-fno-sanitize=all", "-fno-addrsig", "-meabi", "gnu"
            # Left to itself, Clang's unrolling makes the code half as large again.
            rolled = ["-fno-unroll-loops"] * target.bare
            command = zig, "c++", *target.zig_flags, *own, *rolled, *flags, *options
            return cls(target, command, version("ziglang"))
        found = shutil.which(f"{target.gcc}-g++" if name == "gcc" else name)
        if found is None:
            raise FileNotFoundError(
                f"There is no compiler {name!r} for {target.name}. On Debian or Ubuntu: "
                f"apt install {_PACKAGES[target.gcc]}. Or leave the compiler out."
            )
        path = Path(found).absolute()
        said = subprocess.run([path, "-dumpmachine"], capture_output=True, text=True, check=False)
        if not said.stdout.startswith("riscv" if target.is_riscv else target.gcc.split("-")[0]):
            raise ValueError(
                f"{path} is not a GCC for {target.name}, as {target.gcc}-g++ is. "
                "For Clang, leave the compiler out."
            )
        command = str(path), *target.gcc_flags.split(), "-nostdlib", "-static", *flags, *options
        return cls(target, command, path.stat().st_mtime_ns)

    def kept(self, files: Mapping[str, str], *more: str) -> Path:
        """Where what is built from these files is kept."""
        described = repr((self.command, self.identity, sorted(files.items()), more, _core_digest()))
        return _cache_folder() / hashlib.sha256(described.encode()).hexdigest()[:32]

    def objects(self, files: Mapping[str, str]) -> list[Path]:
        kept = {unit: self.kept(files, unit).with_suffix(".o") for unit in _units(files)}
        with _folder_of(files) as folder:
            for unit, path in kept.items():
                if not path.is_file():
                    self.compile(folder, unit).replace(path)
        return list(kept.values())

    def compile(self, folder: Path, unit: str) -> Path:
        source = folder / unit
        if self.target.gcc.startswith("arm"):
            source.write_text(f"{source.read_text()}\n{_ARM_ATTRIBUTES}")
        built = source.with_suffix(".o")
        self.run(folder, "-g0", "-I", SOURCES / "include", "-c", unit, "-o", built)
        if self.target.bare:
            # Clang's note about the stack makes GNU ld warn of every object that has none.
            note = b".note.GNU-stack"
            built.write_bytes(built.read_bytes().replace(note, b".comment".ljust(len(note), b"\0")))
        return built

    def run(self, folder: Path, *arguments: str | Path) -> None:
        # zig would otherwise keep its own copy of every object, for ever.
        environment = os.environ | {"ZIG_LOCAL_CACHE_DIR": str(folder / "zig")}
        done = subprocess.run(
            [*self.command, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise ValueError(f"The compiler failed for {self.target.name}:\n{done.stderr[-3000:]}")


def _units(files: Mapping[str, str]) -> list[str]:
    return [name for name in files if name.endswith((".c", ".cpp"))]


@contextmanager
def _folder_of(files: Mapping[str, str]) -> Iterator[Path]:
    """It is beside what is kept, so that a result can be moved there whole."""
    with tempfile.TemporaryDirectory(dir=_cache_folder()) as folder:
        for name, text in files.items():
            (Path(folder) / name).write_text(text)
        yield Path(folder)


def _cache_folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "harcore"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@cache
def _core_digest() -> str:
    files = sorted(path for path in SOURCES.glob("*/**/*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
