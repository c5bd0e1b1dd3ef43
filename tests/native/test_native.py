"""Builds the C++ for other machines and with sanitizers, and runs the checks in this folder."""

import platform
import re
import sys

import numpy as np
import pytest

import harcore
from harcore._core import FORMAT_VERSION, Section
from harcore.pipeline.image import pack, unpack
from tests.model.saved_models import FOLDER
from tests.programs import ROOT, SANITIZE, run, tool

LEARNED = [
    Section[name]
    for name in ("KNN_STATE", "ADWIN_STATE", "WEARER_STATE", "CLASS_NAMES", "PLACEMENT_STATE")
]
#: The engine takes only the present format, to which Python migrates the others.
SAVED = sorted(FOLDER.glob(f"v{FORMAT_VERSION}-*.harcore"))


def build(name, *options, target="native_checks"):
    """Under build/, so that a second run compiles only what changed."""
    folder, cmake = ROOT / "build" / name, tool("cmake")
    flags = ["-DHARCORE_NATIVE_TESTS=ON", "-DHARCORE_WERROR=ON", *options]
    run(cmake, "-S", ROOT, "-B", folder, *flags)
    run(cmake, "--build", folder, "--parallel", "2", "--target", target)
    return folder


@pytest.fixture(scope="module")
def sanitized():
    return build("sanitized", f"-DCMAKE_CXX_FLAGS={SANITIZE}")


@pytest.fixture(scope="module")
def aarch64():
    compiler = tool("aarch64-linux-gnu-g++")
    return build(
        "aarch64",
        f"-DCMAKE_CXX_COMPILER={compiler}",
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_EXE_LINKER_FLAGS=-static",
    )


def test_kernels_pass_under_address_and_undefined_behaviour_sanitizers(sanitized):
    assert run(sanitized / "native_checks").decode().split() == harcore.supported_isas()


def test_a_stage_with_no_host_kernel_gives_the_kernels_results():
    folder = build("sanitized", f"-DCMAKE_CXX_FLAGS={SANITIZE}", target="stage_checks")
    portable = [path for path in SAVED if "-sam-" not in path.name]
    assert int(run(folder / "stage_checks", *portable)) == len(portable) > 0


def test_threads_share_each_kind_of_model_with_no_race():
    # At -O1 GCC cannot see that a sum is read only under the flag that has it written.
    flags = "-DCMAKE_CXX_FLAGS=-O1 -fsanitize=thread -Wno-maybe-uninitialized"
    folder = build("threads", flags, target="thread_checks")
    # GCC's race detector cannot start under the widest randomisation of addresses.
    assert int(run(tool("setarch"), "-R", folder / "thread_checks", *SAVED)) == len(SAVED) > 0


@pytest.mark.parametrize(
    "length", ["-runs=30000", pytest.param("-max_total_time=1200", marks=pytest.mark.slow)]
)
def test_no_forged_image_or_state_crashes_hangs_or_reads_out_of_bounds(length, tmp_path):
    flags = f"-DCMAKE_CXX_FLAGS={SANITIZE} -g1 -fsanitize=fuzzer-no-link"
    folder = build("fuzz", f"-DCMAKE_CXX_COMPILER={tool('clang++')}", flags, target="fuzz_loaders")
    for path in SAVED:
        sections = unpack(path.read_bytes())
        del sections[Section.METADATA]
        learned = {s: sections[s] for s in LEARNED if s in sections}
        state = pack(learned | {Section.METADATA: bytes(4)})
        (tmp_path / path.stem).write_bytes(pack(sections) + state)
    options = ["-seed=1", "-timeout=20", "-max_len=12000", f"-artifact_prefix={folder}/"]
    run(folder / "fuzz_loaders", length, *options, tmp_path)
    assert len(list(tmp_path.iterdir())) > 100, "it found few new paths"


def test_wide_kernels_share_no_function_that_an_older_cpu_might_be_given(sanitized):
    objects = list(sanitized.glob("CMakeFiles/harcore_kernels_*.dir/**/*.o"))
    assert objects
    for path in objects:
        isa = re.search(r"harcore_kernels_(\w+)", str(path))[1]
        symbols = run(tool("nm"), "--demangle", path).decode().splitlines()
        assert [line for line in symbols if " W " in line and f"::{isa}::" not in line] == []


def test_neon_kernels_pass_on_an_emulated_cortex_a53(aarch64):
    qemu = tool("qemu-aarch64")
    assert run(qemu, "-cpu", "cortex-a53", aarch64 / "native_checks").split() == [
        b"neon",
        b"portable",
    ]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this CPU lacks x86 instructions")
@pytest.mark.parametrize(("cpu", "isa"), [("Nehalem", "portable"), ("Haswell", "avx2")])
def test_the_extension_runs_on_an_emulated_older_cpu(cpu, isa, tmp_path, watch_model, watch):
    watch_model.save(tmp_path / "model")
    np.save(tmp_path / "samples.npy", watch[0].samples)
    program = (
        "import sys, numpy, harcore;"
        "samples = numpy.load(sys.argv[2]);"
        "print(harcore.supported_isas()[0], harcore.load(sys.argv[1]).push(samples).tolist())"
    )
    # Either variable would force instructions that the emulated CPU lacks.
    unset = ["-U", "HARCORE_ISA", "-U", "OPENBLAS_CORETYPE"]
    qemu = [tool("qemu-x86_64"), "-cpu", cpu, *unset]
    printed = run(
        *qemu, sys.executable, "-c", program, tmp_path / "model", tmp_path / "samples.npy"
    )
    assert printed.decode().strip() == f"{isa} {watch_model.push(watch[0].samples).tolist()}"


def test_the_core_includes_only_itself_two_c_headers_and_arms_intrinsics():
    included = {
        line.split()[1]
        for header in (ROOT / "cpp/include").rglob("*.hpp")
        for line in header.read_text().splitlines()
        if line.startswith("#include")
    }
    assert {name for name in included if not name.startswith('"harcore/')} == {
        "<arm_acle.h>",
        "<arm_neon.h>",
        "<stddef.h>",
        "<stdint.h>",
    }
