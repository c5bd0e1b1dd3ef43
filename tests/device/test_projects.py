"""The exported folder, in projects that pass their flags as CMake, Zephyr and ESP-IDF do.

Zephyr and ESP-IDF themselves are not run. Their few commands that an export uses are stood in for.
"""

import json
import re
import warnings

import pytest

import harcore
from harcore.device.targets import TARGETS
from tests.device import machines
from tests.programs import run, tool

#: The program is the export's self-test, and the flags are on a target, or in the toolchain.
PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(app C CXX)
add_library(flags INTERFACE)
target_compile_options(flags INTERFACE {flags} {warnings} $<$<COMPILE_LANGUAGE:CXX>:-std=c++11>)
target_link_options(flags INTERFACE {flags})
set(example {export}/example)
add_executable(app ${{example}}/self_test.c ${{example}}/startup.cpp ${{example}}/memory.cpp)
target_compile_options(app PRIVATE -Os -ffreestanding -fno-builtin -fno-exceptions)
target_link_options(app PRIVATE -nostdlib -Wl,--gc-sections -T${{example}}/board.ld)
set(export {export})
{use}
target_link_libraries(app PRIVATE flags gcc)
"""
PLAIN = "add_subdirectory(${export} firmware)\ntarget_link_libraries(app PRIVATE wrist)\n"
WITH_FLAGS = PLAIN + "target_link_libraries(wrist PRIVATE flags)"

ZEPHYR = """
add_library(zephyr_interface INTERFACE)
target_link_libraries(zephyr_interface INTERFACE flags)
target_compile_options(zephyr_interface INTERFACE -Os)
function(zephyr_include_directories)
  target_include_directories(zephyr_interface INTERFACE ${ARGN})
endfunction()
macro(zephyr_library_named name)
  set(ZEPHYR_CURRENT_LIBRARY ${name})
  add_library(${name} STATIC)
  target_link_libraries(${name} PUBLIC zephyr_interface)
  set_property(GLOBAL APPEND PROPERTY libraries ${name})
endmacro()
function(zephyr_library_sources)
  target_sources(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGN})
endfunction()
function(zephyr_library_import name path)
  set_property(GLOBAL APPEND PROPERTY libraries ${path})
endfunction()
add_subdirectory(${export}/zephyr module)
get_property(libraries GLOBAL PROPERTY libraries)
target_link_libraries(app PRIVATE zephyr_interface
  -Wl,--whole-archive ${libraries} -Wl,--no-whole-archive)
"""

#: ESP-IDF first runs a component's file as a script, which ends at its registration.
ESP_IDF_SCRIPT = """
macro(idf_component_register)
  message(registered)
  return()
endmacro()
include(${export}/CMakeLists.txt)
"""
ESP_IDF = """
set(ESP_PLATFORM 1)
set(COMPONENT_DIR ${export})
set(COMPONENT_LIB component)
function(idf_component_register)
  cmake_parse_arguments(given "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
  if(given_SRCS)
    add_library(component STATIC ${given_SRCS})
    target_include_directories(component PUBLIC ${given_INCLUDE_DIRS})
    target_link_libraries(component PRIVATE flags)
    target_compile_options(component PRIVATE -Og)
  else()
    add_library(component INTERFACE)
    target_include_directories(component INTERFACE ${given_INCLUDE_DIRS})
  endif()
endfunction()
add_subdirectory(${export} component)
target_link_libraries(app PRIVATE component)
"""


@pytest.fixture(scope="module")
def exports(small, watch, tmp_path_factory):
    folders = {name: tmp_path_factory.mktemp(name) for name in ("cortex-m4", "riscv32")}
    for name, folder in folders.items():
        harcore.export(small, folder, name, name="wrist", samples=watch[0].samples)
    return folders


def configured(export, folder, target, use, *settings, in_toolchain=False):
    own, shared = ("", target.gcc_flags) if in_toolchain else (target.gcc_flags, "")
    text = PROJECT.format(export=export, flags=own, warnings=machines.WARNINGS, use=use)
    (folder / "CMakeLists.txt").write_text(text)
    toolchain = {
        "SYSTEM_NAME": "Generic",
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "C_COMPILER": tool(f"{target.gcc}-gcc"),
        "CXX_COMPILER": tool(f"{target.gcc}-g++"),
        "C_FLAGS": shared,
        "CXX_FLAGS": shared,
        "EXPORT_COMPILE_COMMANDS": "ON",
    }
    options = [f"-DCMAKE_{name}={value}" for name, value in toolchain.items()]
    run(tool("cmake"), "-B", "build", *options, *(f"-D{each}" for each in settings), cwd=folder)
    commands = json.loads((folder / "build" / "compile_commands.json").read_text())
    return next((each["command"] for each in commands if each["file"].endswith("wrist.cpp")), None)


def build_and_run(folder, machine):
    said = machines.messages(tool("cmake"), "--build", folder / "build")
    assert said == ""
    machines.start(folder / "build" / "app", machine, folder)


def target_of(variant):
    name, _, abi = re.fullmatch(r"(.*?)(-(soft|softfp|hard))?", variant).groups()
    return TARGETS[name].with_float_abi(abi or "hard")


@pytest.mark.parametrize(
    ("variant", "in_toolchain", "is_prebuilt"),
    [
        *((f"cortex-m4-{abi}", True, True) for abi in ("soft", "hard")),
        *((f"cortex-m4-{abi}", False, True) for abi in ("soft", "softfp", "hard")),
        # The example's own project is the source with hard float and flags in the toolchain.
        ("cortex-m4-soft", True, False),
        *((f"cortex-m4-{abi}", False, False) for abi in ("soft", "hard")),
        ("riscv32", True, True),
    ],
)
def test_both_styles_of_cmake_project_run(exports, tmp_path, variant, in_toolchain, is_prebuilt):
    target = target_of(variant)
    use = PLAIN if in_toolchain or is_prebuilt else WITH_FLAGS
    asked = [f"WRIST_PREBUILT={variant}"] * is_prebuilt
    command = configured(
        exports[target.name], tmp_path, target, use, *asked, in_toolchain=in_toolchain
    )
    assert (command is None) == is_prebuilt
    build_and_run(tmp_path, target.name)


@pytest.mark.parametrize(
    ("target", "setting", "feature"),
    [
        ("cortex-m3", "CMAKE_BUILD_TYPE=Debug", "arm_mode"),
        ("cortex-m0", "WRIST_PREBUILT=cortex-m4-soft", "thumb2"),
        ("cortex-m3", "WRIST_PREBUILT=cortex-m4-soft", "dsp"),
        ("cortex-m4-soft", "WRIST_PREBUILT=cortex-m4-softfp", "fpu"),
    ],
)
def test_code_that_would_fault_does_not_link(exports, tmp_path, target, setting, feature):
    configured(exports["cortex-m4"], tmp_path, target_of(target), PLAIN, setting)
    with pytest.raises(AssertionError, match=f"processor_flags_differ_from_yours_in_{feature}"):
        run(tool("cmake"), "--build", tmp_path / "build")


def test_the_projects_build_type_or_flags_choose_the_optimisation(exports, tmp_path):
    def levels(*settings):
        arguments = exports["cortex-m4"], tmp_path, TARGETS["cortex-m4"], WITH_FLAGS
        return re.findall(r" (-O\w+)", configured(*arguments, *settings))

    assert levels() == ["-O2"]
    assert levels("CMAKE_CXX_FLAGS=-Og")[-1] == "-Og"
    assert levels("CMAKE_BUILD_TYPE=MinSizeRel") == ["-Os"]
    assert levels("CMAKE_BUILD_TYPE=Debug") == []
    with pytest.raises(
        AssertionError, match=r"no prebuilt library for m9\.\s+It has cortex-m4-hard"
    ):
        levels("WRIST_PREBUILT=m9")


@pytest.mark.parametrize(("abi", "is_prebuilt"), [("hard", False), ("soft", True), ("hard", True)])
def test_it_is_a_zephyr_module(exports, tmp_path, abi, is_prebuilt):
    with warnings.catch_warnings(action="ignore"):
        import kconfiglib

    export = exports["cortex-m4"]
    assert (
        "  cmake: zephyr\n  kconfig: zephyr/Kconfig\n" in (export / "zephyr/module.yml").read_text()
    )
    (tmp_path / "Kconfig").write_text(
        f'config CPP\n\tbool "C++"\nsource "{export}/zephyr/Kconfig"\n'
    )
    options = kconfiglib.Kconfig(str(tmp_path / "Kconfig"))
    options.syms["HARCORE_WRIST_PREBUILT"].set_value("y" if is_prebuilt else "n")
    settings = [f"CONFIG_{each.name}=y" for each in options.unique_defined_syms if each.tri_value]
    assert ("CONFIG_CPP=y" in settings) != is_prebuilt
    settings += ["CONFIG_FP_HARDABI=y"] * (abi == "hard")
    command = configured(export, tmp_path, target_of(f"cortex-m4-{abi}"), ZEPHYR, *settings)
    assert (command is None) == is_prebuilt
    build_and_run(tmp_path, "cortex-m4")


@pytest.mark.parametrize("prebuilt", ["OFF", "ON"])
def test_it_is_an_esp_idf_component(exports, tmp_path, prebuilt):
    export, setting = exports["riscv32"], f"WRIST_PREBUILT={prebuilt}"
    (tmp_path / "script").write_text(ESP_IDF_SCRIPT)
    script = [f"-Dexport={export}", "-DESP_PLATFORM=1", f"-D{setting}", "-P", tmp_path / "script"]
    assert machines.messages(tool("cmake"), *script) == "registered\n"
    command = configured(export, tmp_path, TARGETS["riscv32"], ESP_IDF, setting)
    assert (command is None) == (prebuilt == "ON")
    build_and_run(tmp_path, "riscv32")


def test_platformio_accepts_its_manifest_and_finds_just_its_sources(exports, monkeypatch):
    from platformio import fs
    from platformio.package.manifest.parser import ManifestParserFactory
    from platformio.package.manifest.schema import ManifestSchema

    # It would otherwise download the list of licences.
    known = {"licenses": [{"licenseId": "MIT"}]}
    monkeypatch.setattr(ManifestSchema, "load_spdx_licenses", staticmethod(lambda: known))
    export = exports["cortex-m4"]
    manifest = ManifestParserFactory.new_from_dir(str(export)).as_dict()
    assert ManifestSchema().load_manifest(manifest)["headers"] == ["wrist.h"]
    build = manifest["build"]
    sources = fs.match_src_files(str(export / build["srcDir"]), build["srcFilter"], ["c", "cpp"])
    assert sources == ["wrist.cpp", "wrist_data.cpp"]
    flags = " ".join(build["flags"]).split()
    includes = ["-I", build["includeDir"], "-Werror", "-fsyntax-only"]
    run(
        tool("arm-none-eabi-g++"), "-std=gnu++11", "-Ofast", *flags, *includes, *sources, cwd=export
    )
