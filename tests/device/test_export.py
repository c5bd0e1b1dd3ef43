"""The exported folder, built as a firmware engineer would."""

import html
import re

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

import harcore
from harcore.device.targets import TARGETS
from tests.device import machines
from tests.device.machines import export
from tests.programs import ROOT, run, tool

AWKWARD = ['a"b\\', "*/ #error\n", "??/ %s $(x)", "sièste 走", "\x017", "{{ 7 * 7 }}"]


def train(watch, **options):
    return harcore.train(watch[30:50], min_agreement=0, unit_per_count=1 / 1024, **options)


def symbols(program):
    listing = run(tool("arm-none-eabi-nm"), program).decode()
    return [tuple(line.split()[-2:]) for line in listing.splitlines()]


def host_program(tmp_path, folders, sources):
    """Compiles C sources with some exports, and gives what the program prints."""
    includes = [f"-I{path}" for folder in folders for path in (folder, folder / "include")]
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    flags = [*machines.WARNINGS.split(), *includes, "-c"]
    run(tool("gcc"), "-std=c99", *flags, *sources, cwd=tmp_path)
    run(tool("g++"), *flags, *(path for f in folders for path in f.glob("*.cpp")), cwd=tmp_path)
    run(tool("gcc"), *tmp_path.glob("*.o"), "-o", tmp_path / "program")
    return run(tmp_path / "program")


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m33", "riscv32", "cortex-a7"])
def test_the_example_passes_its_self_test_in_the_boards_own_memory(target, small, watch, tmp_path):
    export(small, tmp_path, target, samples=watch[0].samples)
    machines.start(machines.build(tmp_path, target), target, tmp_path)


def test_the_self_test_fails_if_a_label_differs(small, tmp_path):
    export(small, tmp_path, "cortex-m4")
    source = tmp_path / "example" / "self_test.c"
    source.write_text(re.sub(r"(kExpected\[\] = \{\s*)", r"\g<1>1 + ", source.read_text()))
    program = machines.build(tmp_path, "cortex-m4")
    with pytest.raises(AssertionError):
        machines.start(program, "cortex-m4", tmp_path)


@pytest.mark.parametrize("classifier", ["knn", "linear-svm", "rbf-svm", RandomForestClassifier(5)])
@pytest.mark.filterwarnings("ignore::harcore.ExceedsBoardWarning")
def test_an_integer_pipeline_links_no_heap_exceptions_or_floating_point(
    classifier, watch, tmp_path
):
    export(train(watch, classifier=classifier, precision="int16"), tmp_path, "cortex-m0")
    names = [name for _, name in symbols(machines.build(tmp_path, "cortex-m0"))]
    assert "model_push_counts" in names
    assert [
        name for name in names if re.search(r"malloc|_Znw|_Unwind|__cxa|personality", name)
    ] == []
    assert [name for name in names if re.match(r"__aeabi_([fd]|u?[il]2[fd])", name)] == []


def test_all_of_the_core_needs_only_the_compilers_helpers_and_has_no_globals(firmware_for):
    firmware_for("cortex-m0")()
    found = symbols(ROOT / "build" / "any-cortex-m0" / "build" / "libany.a")
    found = [entry for entry in found if len(entry) == 2]
    allowed = (
        "__aeabi_",
        "__clz",
        "__ctz",
        "__gnu_thumb1_",
        "any_",
        "harcore_any_",
        "memcpy",
        "memmove",
        "memset",
        "memcmp",
    )
    assert ("U", "__aeabi_fadd") in found
    assert [name for kind, name in found if kind == "U" and not name.startswith(allowed)] == []
    assert [name for kind, name in found if kind in "bBdDC"] == []


def test_two_models_share_a_program_and_names_stay_text(small, tmp_path):
    signals = np.random.default_rng(0).normal(size=(6, 100, 6))
    odd = harcore.Recordings.from_arrays(signals, AWKWARD, rate=50, channels=AWKWARD)
    forest = harcore.train(odd, 16, classifier=RandomForestClassifier(3))
    folders = [tmp_path / "wrist", tmp_path / "ankle"]
    export(small, folders[0], name="wrist")
    export(forest, folders[1], name="ankle", optimize="speed")
    sources = {
        f"{folder.name}_test.c": (folder / "example" / "self_test.c")
        .read_text()
        .replace("self_test", f"{folder.name}_test")
        for folder in folders
    }
    sources["main.c"] = """
        #include <stdio.h>
        #include "wrist.h"
        #include "ankle.h"
        int wrist_test(void);
        int ankle_test(void);
        int main(void) {
          for (harcore_label i = 0; ankle_class_name(i); ++i) printf("%s|", ankle_class_name(i));
          for (size_t i = 0; ankle_channel_name(i); ++i) printf("%s|", ankle_channel_name(i));
          return wrist_test() + ankle_test();
        }
    """
    printed = host_program(tmp_path, folders, sources).decode()
    assert printed.split("|") == [*sorted(AWKWARD), *AWKWARD, ""]


def test_a_forest_as_code_loads_no_other_forest(watch, tmp_path):
    own, other = (
        train(watch, classifier=RandomForestClassifier(3, random_state=seed)) for seed in (0, 1)
    )
    other.save(tmp_path / "other")
    main = f"""
        #include <stdio.h>
        #include "model.h"
        static model_t model;
        static uint64_t image[1 << 14];
        int main(void) {{
          const size_t size = fread(image, 1, sizeof image, fopen("{tmp_path}/other", "rb"));
          printf("%d %d", model_init(&model), model_load(&model, image, size));
        }}
    """
    for optimize, statuses in (("size", b"0 0"), ("speed", b"0 5")):
        export(own, tmp_path / optimize, optimize=optimize)
        assert host_program(tmp_path, [tmp_path / optimize], {"main.c": main}) == statuses


def test_the_documented_example_builds_in_a_c_project_for_its_processor(small, tmp_path):
    export(small, tmp_path / "firmware", name="wrist")
    example = re.search(r"(?s)```c\n(.*?)```", (ROOT / "docs" / "c-api.md").read_text())[1]
    (tmp_path / "app.c").write_text(f"{example}const float kUnits[] = WRIST_UNITS_PER_COUNT;")
    (tmp_path / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 3.21)
        project(app C)
        add_executable(app app.c)
        add_subdirectory(firmware)
        target_link_libraries(app PRIVATE wrist)
        target_link_options(app PRIVATE -nostdlib -Wl,-e,start,--unresolved-symbols=ignore-all)
        set_target_properties(app PROPERTIES LINKER_LANGUAGE C)
    """)
    settings = {
        "SYSTEM_NAME": "Generic",
        "TRY_COMPILE_TARGET_TYPE": "STATIC_LIBRARY",
        "C_COMPILER": tool("arm-none-eabi-gcc"),
        "C_FLAGS": TARGETS["cortex-m4"].gcc_flags,
    }
    options = [f"-DCMAKE_{name}={value}" for name, value in settings.items()]
    run(tool("cmake"), "-B", "build", *options, cwd=tmp_path)
    run(tool("cmake"), "--build", "build", cwd=tmp_path)
    library = tmp_path / "build" / "firmware" / "libwrist.a"
    attributes = run(tool("arm-none-eabi-readelf"), "-A", library).decode()
    assert set(re.findall(r"Tag_CPU_arch: (.*)", attributes)) == {"v7E-M"}


def test_the_state_fits_the_size_in_the_header(watch, tmp_path):
    model = train(watch, classifier=harcore.BoundedKNN(31, scheme="paw-adwin"), precision="int8")
    export(model, tmp_path / "export")
    main = """
        #include <stdio.h>
        #include "model.h"
        static model_t model;
        static uint64_t state[(MODEL_STATE_BYTES + 7) / 8];
        int main(void) {
          size_t size = 0;
          if (model_init(&model) || model_save(&model, state, MODEL_STATE_BYTES, &size)) return 1;
          printf("%zu", MODEL_STATE_BYTES - size);
          return (int)model_restore(&model, state, size);
        }
    """
    assert int(host_program(tmp_path, [tmp_path / "export"], {"main.c": main})) < 40 + 32


def test_the_readme_gives_the_input_and_classes_as_text_and_spares_the_users_own(small, tmp_path):
    export(small, tmp_path)
    readme = (tmp_path / "README.md").read_text()
    assert "at 50 Hz, and labels the last 128 after every 64" in readme
    assert "| 3 | gyro_x | rad/s | 0.0009765625 |" in readme
    assert "| 4 | pendulum |" in readme

    names = [*AWKWARD[:3], "a|b", "<b>[x](y)", "_`x`_"]
    signals = np.random.default_rng(0).normal(size=(6, 100, 6))
    odd = harcore.train(harcore.Recordings.from_arrays(signals, names, rate=50), 16)
    export(odd, tmp_path)
    lines = (tmp_path / "README.md").read_text().split("| Class")[1].splitlines()[2:8]
    cells = [line.split("|")[2][1:-1] for line in lines]
    assert [html.unescape(cell) for cell in cells] == sorted(names)
    assert not re.search(r"[<\[`*_\\]", "".join(cells))

    (tmp_path / "README.md").write_text("mine")
    export(small, tmp_path)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_a_second_export_replaces_its_own_files_but_never_an_edited_one(small, watch, tmp_path):
    export(small, tmp_path)
    before = (tmp_path / "model_data.cpp").read_bytes()
    other = train(watch, capacity=20)
    export(other, tmp_path)
    assert (tmp_path / "model_data.cpp").read_bytes() != before
    (tmp_path / "example" / "board.ld").write_text("mine")
    export(small, tmp_path)
    assert (tmp_path / "example" / "board.ld").read_text() == "mine"
    assert (tmp_path / "model_data.cpp").read_bytes() == before
    (tmp_path / "model.h").write_text("mine")
    kept = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    with pytest.raises(ValueError, match=r"model\.h is not as an export left it"):
        export(other, tmp_path)
    assert {path: path.read_bytes() for path in kept} == kept


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "esp32"}, "cortex-m0.*esp32-c3"),
        ({"name": "my model"}, "C identifier"),
        ({"name": "stdint"}, "is taken"),
        ({"unit_per_count": 16384}, "less than one count"),
        ({"unit_per_count": 1e-6}, "more than 16 bits"),
        ({"format": "make"}, "arduino"),
        ({"max_classes": 2}, "max_classes"),
        ({"unit_per_count": [1, 2]}, "each of the 6 channels"),
        ({"samples": np.zeros((5, 6))}, "whole window"),
    ],
)
def test_bad_options_are_refused_before_anything_is_written(small, tmp_path, options, message):
    with pytest.raises(ValueError, match=message):
        export(small, tmp_path, **options)
    assert list(tmp_path.iterdir()) == []
