"""A name is refused, or gives firmware that compiles. The compilers say which names are at risk."""

import re
from pathlib import Path

import pytest

import harcore
from harcore.device.firmware import SOURCES
from harcore.device.names import check_name
from tests.device import machines
from tests.model.saved_models import FOLDER
from tests.programs import run, tool

STANDARD = """assert complex ctype errno fenv float inttypes limits locale math setjmp signal stdarg
    stdatomic stdbool stddef stdint stdio stdlib string time wchar wctype unistd pthread sched fcntl
    regex glob sys/types sys/stat sys/time"""
INCLUDES = "".join(f"#include <{header}.h>\n" for header in STANDARD.split())
CPP_INCLUDES = "#include <new>\n#include <cstddef>\n#include <string>\n#include <thread>\n"
CMAKE_WORDS = "all clean help install test package depend preinstall debug general STATIC PRIVATE"
CMAKE_WORDS += " LANGUAGES VERSION C gcc m example include build Makefile CMakeFiles OFF ALIAS"


@pytest.fixture(scope="module")
def model():
    return harcore.load(FOLDER / "v1-knn-int16.harcore")


def accepted(names):
    def passes(name):
        try:
            check_name(name)
        except ValueError:
            return False
        return True

    return sorted(filter(passes, set(names)))


@pytest.mark.parametrize(
    ("compiler", "language"), [("gcc", "c"), ("arm-none-eabi-gcc", "c"), ("g++", "c++")]
)
def test_every_accepted_name_compiles_beside_the_standard_headers(
    model, tmp_path, compiler, language
):
    command = [tool(compiler), "-x", language, "-D_GNU_SOURCE", f"-I{SOURCES / 'include'}"]
    includes = INCLUDES
    if language == "c++":
        own = sorted((SOURCES / "include").rglob("*.hpp"))
        includes += CPP_INCLUDES + "".join(f'#include "{p}"\n' for p in own if "isa" not in p.parts)
    expanded = run(*command, "-E", "-dD", "-", input=includes.encode()).decode()
    machines.export(model, tmp_path / "export", name="zzz")
    header = (tmp_path / "export" / "zzz.h").read_text()

    endings = "|".join(set(re.findall(r"(?i)\bzzz_(\w+)", header)))
    at_risk = re.findall(rf"\b([A-Za-z]\w*)_(?:{endings})\b", expanded)
    at_risk += [Path(path).stem for path in re.findall(r'"(/.*\.h)"', expanded)]
    assert "size" in at_risk
    names = accepted(case(name) for name in at_risk for case in (str, str.lower, str.title))
    # Names that differ only in case have the same macros, so each needs its own guard.
    for index, name in enumerate(names):
        text = header.replace("ZZZ_HARCORE_H", f"GUARD{index}").replace("zzz", name)
        (tmp_path / f"{name}.h").write_text(text.replace("ZZZ", name.upper()))
    program = includes + "".join(f'#include "{name}.h"\n' for name in names)
    run(*command, f"-I{tmp_path}", "-Werror", "-fsyntax-only", "-", input=program.encode())


def test_every_accepted_word_of_cmakes_builds(model, tmp_path):
    """With empty sources, as only the project is in question."""
    for name in accepted(CMAKE_WORDS.split()):
        folder = tmp_path / name
        for path in machines.export(model, folder, name=name):
            if path.suffix in (".cpp", ".c"):
                path.write_text("int main() {}" * (path.name == "main.c"))
        if (tmp_path / "probed").exists():
            run("cp", "-r", tmp_path / "probed", folder / "out")
        known = ["-DCMAKE_PLATFORM_INFO_INITIALIZED=1"] * (tmp_path / "probed").exists()
        run(tool("cmake"), "-S", folder, "-B", folder / "out", *known)
        if not known:
            # What CMake has found out about the compilers serves every later project.
            (tmp_path / "probed" / "CMakeFiles").mkdir(parents=True)
            run("cp", "-r", *folder.glob("out/CMakeFiles/[0-9]*"), tmp_path / "probed/CMakeFiles")
        run(tool("cmake"), "--build", folder / "out")
        run(folder / "out" / "self_test")


@pytest.mark.parametrize("name", ["size", "uint8", "Math", "Arduino", "wire", "HarCore", "help"])
def test_a_taken_name_is_refused_with_one_that_works(model, tmp_path, name):
    with pytest.raises(ValueError, match="is taken") as refusal:
        machines.export(model, tmp_path, name=name)
    machines.export(model, tmp_path, name=re.findall(r"'(\w+)'", str(refusal.value))[-1])


def test_ordinary_names_are_accepted():
    names = ["activity", "har", "harcore_wrist", "knn", "m", "model", "test", "Wrist2", "x_data"]
    assert accepted(names) == sorted(names)
