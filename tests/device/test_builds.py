"""The source and the prebuilt library, under the flags that real projects have."""

import re
from pathlib import Path

import numpy as np
import pytest

import harcore
from harcore.device import toolchain
from harcore.device.emulator import Emulator
from harcore.device.firmware import Firmware
from harcore.device.targets import TARGETS
from tests.device import machines
from tests.programs import ROOT, run, tool

M4 = TARGETS["cortex-m4"].gcc_flags


@pytest.fixture(scope="module")
def exported(small, watch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("firmware")
    harcore.export(small, folder, samples=watch[0].samples)
    return folder


def linked(export, folder, flags, *inputs):
    """The export's self-test for an M4, with these objects, sources or libraries."""
    gcc = [tool("arm-none-eabi-gcc"), *M4.split(), *machines.WARNINGS.split(), *flags.split()]
    gcc += ["-I", export, "-I", export / "include", "-ffunction-sections", "-fdata-sections"]
    example = export / "example"
    bare = ["-O2", "-fno-exceptions", "-ffreestanding", "-fno-builtin", "-c"]
    run(*gcc, *bare, *example.glob("*.cpp"), cwd=folder)
    run(*gcc, "-c", example / "self_test.c", cwd=folder)
    linking = ["-nostdlib", "-Wl,--gc-sections", "-T", example / "board.ld", "-o", "program"]
    own = ["startup.o", "memory.o", "self_test.o"]
    run(*gcc, "-fno-exceptions", *linking, *own, *inputs, "-lgcc", cwd=folder)
    return folder / "program"


def prebuilt(export):
    return export / "lib" / "cortex-m4-hard" / "libharcore_model.a"


@pytest.mark.parametrize(
    ("flags", "precision"),
    [
        ("-O0", "int16"),
        ("-Og -fno-omit-frame-pointer", "int16"),
        ("-O3", "int16"),
        ("-Os", "float32"),
    ],
)
def test_the_source_builds_at_each_level_with_no_special_flag(watch, tmp_path, flags, precision):
    """Other tests build at -O2."""
    model = harcore.train(watch[30:50], 128, capacity=30, precision=precision, min_agreement=0)
    harcore.export(model, tmp_path, samples=watch[0].samples, prebuilt=False)
    program = linked(tmp_path, tmp_path, flags, *tmp_path.glob("*.cpp"))
    machines.start(program, "cortex-m4", tmp_path)
    if precision == "float32":
        assert b"vsqrt.f32" in run(tool("arm-none-eabi-objdump"), "-d", program)
        with pytest.raises(AssertionError, match="computes in floats, so build it without -Ofast"):
            linked(tmp_path, tmp_path, "-Ofast", *tmp_path.glob("*.cpp"))


@pytest.mark.slow
@pytest.mark.parametrize("level", ["-O0", "-Og", "-Os", "-O3"])
def test_all_of_the_core_builds_at_each_level(small, tmp_path, level):
    harcore.export(small, tmp_path, any_model=True, prebuilt=False)
    program = linked(tmp_path, tmp_path, level, *tmp_path.glob("*.cpp"))
    machines.start(program, "cortex-m4", tmp_path)


@pytest.mark.parametrize("compiler", ["gcc", None], ids=["GCC", "Clang"])
def test_under_ofast_an_integer_model_still_rounds_floats_as_the_host_does(watch, compiler):

    model = harcore.train(watch[30:50], 32, capacity=30, precision="int16", min_agreement=0)
    firmware, target = Firmware.of(model), TARGETS["cortex-m4"]
    if compiler:
        tool("arm-none-eabi-g++")
    elf = toolchain.build(
        firmware.sources("m", bare=True),
        ["m_start", "m_push", "m_features"],
        target,
        compiler,
        ["-Ofast" if compiler else "-O3", "-ffast-math", "-UHARCORE_FP_CONTRACT_IS_OFF"],
    )
    samples = watch[0].samples[:32]
    device, count = Emulator(elf, target), model.n_features_in_
    memory, out, size = (
        device.place(firmware.memory_bytes),
        device.place(4 * count),
        device.place(8),
    )
    image = device.place(firmware.image), len(firmware.image)
    assert device.call("m_start", memory, firmware.memory_bytes, *image, firmware.max_classes) == 0
    values = device.place(samples.tobytes())
    assert device.call("m_push", memory, values, 32, 0xFFFF, out, 1, size) == 0
    assert device.call("m_features", memory, out, count, size) == 0
    expected = model._features_of(samples[None]).astype(np.float32)
    assert device.read(out, 4 * count) == expected.tobytes()


def test_the_prebuilt_code_is_the_object_that_profile_links(small, watch, tmp_path, monkeypatch):
    commands, original = [], toolchain._Compiler.run

    def record(self, folder, *arguments):
        commands.append(arguments)
        original(self, folder, *arguments)

    monkeypatch.setattr(toolchain._Compiler, "run", record)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("ZIG_GLOBAL_CACHE_DIR", str(Path.home() / ".cache" / "zig"))
    harcore.profile(small, None, "cortex-m0", samples=watch[0].samples[:200])
    profiled = [path.read_bytes() for path in commands[-1] if str(path).endswith(".o")]
    commands.clear()
    harcore.export(small, tmp_path / "export", "cortex-m0", name="m")
    library = tmp_path / "export" / "lib" / "cortex-m0" / "libharcore_m.a"
    assert run(tool("arm-none-eabi-ar"), "p", library, "m.o") in profiled
    assert [arguments[-3] for arguments in commands] == ["m_data.cpp"]


def test_what_a_program_does_not_call_is_dropped_from_the_prebuilt_library(exported, tmp_path):
    program = linked(exported, tmp_path, "-Os", prebuilt(exported))
    machines.start(program, "cortex-m4", tmp_path)
    unused = "load_into|check_like|Description|_description|SavedState|Blocks|_restore|_scores"
    assert len(set(re.findall(unused, run("nm", prebuilt(exported)).decode()))) == 8
    assert re.findall(unused, run(tool("arm-none-eabi-nm"), program).decode()) == []


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        ("-DMODEL_MAX_CLASSES=16", None),
        ("-DMODEL_MAX_CLASSES=100", None),
        ("-DMODEL_MAX_CLASSES=7 -DMODEL_MEMORY_BYTES=60000", None),
        ("-DMODEL_MAX_CLASSES=6", "MAX_CLASSES_is_less_than_the_model_has"),
        ("-DMODEL_MEMORY_BYTES=1000", "MEMORY_BYTES_is_less_than_the_model_needs"),
    ],
)
def test_other_sizes_work_with_the_prebuilt_library_or_fail_to_build(
    exported, tmp_path, flags, error
):
    if error:
        with pytest.raises(AssertionError, match=error):
            linked(exported, tmp_path, flags, prebuilt(exported))
    else:
        machines.start(linked(exported, tmp_path, flags, prebuilt(exported)), "cortex-m4", tmp_path)


@pytest.mark.parametrize("target", ["cortex-a7", "cortex-a53"])
def test_a_linux_program_or_shared_library_links_the_prebuilt_one(small, tmp_path, target):
    harcore.export(small, tmp_path, target)
    gcc = [tool(f"{TARGETS[target].gcc}-gcc"), "-I.", "-Iinclude", "example/self_test.c"]
    library = f"lib/{target}/libharcore_model.a"
    shared = ["-shared", "-fPIC", "-Wl,-z,text", "-o", "shared.so"]
    assert machines.messages(*gcc, library, *shared, cwd=tmp_path) == ""
    run(*gcc, "example/main.c", library, "-static", cwd=tmp_path)
    machines.start(tmp_path / "a.out", target, tmp_path)


def test_every_exported_file_that_can_has_the_licence_notice(exported):
    texts = [path for path in exported.rglob("[!.]*") if path.is_file() and path.suffix != ".a"]
    bare = [path.name for path in texts if "SPDX-License-Identifier: MIT" not in path.read_text()]
    assert sorted(bare) == ["LICENSE-harcore", "README.md", "library.json"]
    assert (exported / "LICENSE-harcore").read_text() == (ROOT / "LICENSE").read_text()
