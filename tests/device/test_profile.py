import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier

import harcore
from harcore.classifiers.knn.store import KnnRecipe
from harcore.device import toolchain
from harcore.device.emulator import Emulator
from harcore.device.energy import estimate_energy
from harcore.device.inputs import DeviceInput
from harcore.device.targets import TARGETS
from harcore.device.timings import TIMINGS
from tests.programs import tool

UNPROJECTED = KnnRecipe(scheme="adaptive", projection=0)
LOOP = """extern "C" void spin(unsigned count) {
#ifdef __aarch64__
  asm volatile("1: nop\\nsubs %w0, %w0, #1\\nb.ne 1b" : "+r"(count) : : "cc");
#elif defined(__riscv)
  asm volatile("1: nop\\naddi %0, %0, -1\\nbnez %0, 1b" : "+r"(count));
#else
  asm volatile(".syntax unified\\n1: nop\\nsubs %0, %0, #1\\nbne 1b" : "+l"(count) : : "cc");
#endif
}"""


def train(watch, **options):
    options = {"precision": "int16", "min_agreement": 0, "unit_per_count": 1 / 1024} | options
    return harcore.train(watch, **options)


@pytest.fixture(scope="module")
def default(watch):
    return train(watch, capacity=100)


@pytest.mark.parametrize("name", TARGETS)
def test_a_loop_of_known_length_is_counted_exactly(name):
    target = TARGETS[name]
    compiler = tool(f"{target.gcc}-g++")
    device = Emulator(toolchain.build({"loop.cpp": LOOP}, ["spin"], target, compiler), target)
    device.start_counting()
    device.call("spin", 1000)
    assert device.instructions.total() == 3 * 1000 + 1
    # A taken branch refills the pipeline. A core whose timings are not known gets no cycles.
    refill = {"cortex-m0": 2, "cortex-m0plus": 1, "cortex-m3": 2, "cortex-m4": 2}.get(name)
    assert device.cycles.total() == (0 if refill is None else 3001 + refill * 1000)


@pytest.mark.parametrize("target", ["cortex-m0", "cortex-m4", "cortex-a53"])
def test_with_pip_alone_it_gives_the_hosts_labels_and_leaves_the_model(default, watch, target):
    samples, before = watch[0].samples[:600], default.to_bytes()
    cost = harcore.profile(default, samples=samples, labels="new", target=target)
    assert default.to_bytes() == before
    expected = harcore.Model.from_bytes(before).push_counts(np.rint(samples * 1024), "new")
    assert cost.labels.tolist() == expected.tolist()
    stages = cost.stages.values()
    assert all(0 < stage.instructions <= stage.worst_instructions for stage in stages)
    assert sum(stage.instructions for stage in stages) == pytest.approx(cost.instructions)
    assert sum(stage.ram_bytes for stage in stages) + cost.stack_bytes == cost.ram_bytes
    assert sum(stage.flash_bytes for stage in stages) < cost.flash_bytes
    assert (cost.energy is not None) == (target in ("cortex-m0", "cortex-m4"))
    if cost.energy is not None:
        assert cost.energy.estimated
        assert cost.instructions < cost.energy.cycles_per_window < 2 * cost.instructions
    assert cost.instructions_per_second == pytest.approx(cost.instructions * 50 / default.step)
    # A call takes some instructions of its own, but far fewer than a window.
    assert 20 < (cost.instructions_sample_by_sample - cost.instructions) / default.step < 1000
    assert 0 < cost.saving_stack_bytes <= cost.stack_bytes
    assert cost.saving_stack_bytes < cost.state_bytes
    assert cost.init_instructions > 10_000
    # The code that checks an image is all in here.
    assert 4096 < cost.optional_flash_bytes["load"] < cost.flash_bytes / 5


def test_an_init_too_long_to_count_is_left_out():
    X = np.random.default_rng(0).normal(size=(500, 90)).astype(np.float32)
    knn = harcore.BoundedKNN(len(X), index=harcore.LSH()).fit(X, X[:, 0] > 0)
    cost = harcore.profile(harcore.compile(knn, "int16", X, min_agreement=0), X[:2])
    assert (cost.init_instructions, len(cost.labels)) == (None, 2)


@pytest.mark.parametrize(
    ("target", "lines", "cycles"),
    [
        # The first four are the manual's examples of pipelining.
        ("cortex-m4", ["ldr r0, [r1]", "ldr r1, [r2]"], 3),
        ("cortex-m4", ["ldr r0, [r1, r2]", "str r0, [r3, #20]"], 3),
        ("cortex-m4", ["ldr r0, [r1, r2]", "str r1, [r3, r2]"], 3),
        ("cortex-m4", ["ldr r0, [r1, r5]", "ldr r1, [r2]", "ldr r2, [r3, #4]"], 4),
        ("cortex-m4", ["ldr r0, [r1]", "ldr r1, [r0]"], 4),
        ("cortex-m4", ["str r0, [r1, #4]", "str r0, [r1, r2]"], 3),
        ("cortex-m3", ["mla r0, r1, r2, r3", "smull r0, r1, r2, r3"], 6),
        ("cortex-m0", ["str r0, [r1, #4]", "ldm r0!, {r1, r2}"], 5),
    ],
)
def test_cycles_follow_arms_manuals(target, lines, cycles):
    assert TIMINGS[target].cycles([tuple(line.split(" ", 1)) for line in lines]) == cycles


@pytest.mark.parametrize(
    ("options", "flash", "ram"),
    [
        ({}, 38_500, 13_400),
        ({"features": "basic", "scheme": "adaptive"}, 28_000, 11_200),
        (
            {"features": "basic", "precision": "int8", "classifier": UNPROJECTED},
            25_000,
            9 * 1024,
        ),
    ],
    ids=["defaults", "basic", "basic int8"],
)
def test_flash_and_ram_do_not_grow_unnoticed(watch, options, flash, ram):
    model, compiler = train(watch, capacity=100, **options), tool("arm-none-eabi-g++")
    cost = harcore.profile(model, samples=watch[0].samples[:400], labels="new", compiler=compiler)
    assert 0.9 * flash < cost.flash_bytes <= flash
    assert 0.9 * ram < cost.ram_bytes <= ram


@pytest.mark.parametrize(
    ("precision", "trees"),
    [
        ("int16", RandomForestClassifier(11, random_state=0)),
        ("float32", RandomForestClassifier(11, max_depth=3, random_state=0)),
        ("float32", GradientBoostingClassifier(n_estimators=3, max_features=2, random_state=0)),
        ("int8", GradientBoostingClassifier(n_estimators=3, max_features=2, random_state=0)),
    ],
)
def test_trees_as_code_give_the_same_labels_in_fewer_instructions(watch, precision, trees):
    windows = watch.windows(128)
    X = harcore.Features("basic").transform(windows.X)
    model = harcore.compile(trees.fit(X[::9], windows.y[::9]), precision, X, min_agreement=0)
    data, code = (harcore.profile(model, X[::40], optimize=way) for way in ("size", "speed"))
    assert code.labels.tolist() == data.labels.tolist() == model.predict(X[::40]).tolist()
    assert code.stages["classifier"].instructions < data.stages["classifier"].instructions


def test_a_label_that_differs_from_the_hosts_is_an_error(default, watch, monkeypatch):
    on_host = DeviceInput.on_host
    monkeypatch.setattr(DeviceInput, "on_host", lambda *arguments: on_host(*arguments) ^ 1)
    with pytest.raises(RuntimeError, match="differ from the host's"):
        harcore.profile(default, samples=watch[0].samples[:200])


def test_a_build_is_kept(default, watch, monkeypatch):
    harcore.profile(default, samples=watch[0].samples[:200])
    monkeypatch.setattr(toolchain.subprocess, "run", None)
    assert len(harcore.profile(default, samples=watch[1].samples[:200]).labels) == 2


def test_the_estimate_follows_from_the_board():
    energy = estimate_energy(
        harcore.Board("mine", 10, 3, 4, 0.01, 120), 100_000, period=1, fits=True
    )
    assert (energy.seconds_per_window, energy.duty_cycle) == (0.01, 0.01)
    assert energy.joules_per_window == pytest.approx(0.01 * 0.004 * 3)
    assert energy.battery_days == pytest.approx(120 / (0.04 + 0.0099) / 24)
    with pytest.raises(ValueError, match="must be positive"):
        harcore.Board("mine", 0, 3, 4, 0.01)


def test_a_missing_tool_is_named_with_its_install_command(default, watch, monkeypatch):
    samples = watch[0].samples[:200]
    with pytest.raises(FileNotFoundError, match="apt install gcc-arm-none-eabi"):
        harcore.profile(default, samples=samples, compiler="no-such-g++")
    with pytest.raises(ValueError, match="not a GCC for cortex-m4"):
        harcore.profile(default, samples=samples, compiler=tool("g++"))
    monkeypatch.setattr("harcore._base.extras.find_spec", lambda name: None)
    with pytest.raises(ModuleNotFoundError, match=r'ziglang.*pip install ".\[arm\]"'):
        harcore.profile(default, samples=samples)


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m3", "riscv32"])
def test_a_core_with_no_usual_board_is_counted_by_stage(small, watch, target):
    samples = watch[0].samples[:400]
    cost = harcore.profile(small, samples=samples, target=target)
    expected = harcore.Model.from_bytes(small.to_bytes()).push_counts(np.rint(samples * 1024))
    assert cost.labels.tolist() == expected.tolist()
    assert all(stage.instructions > 0 for stage in cost.stages.values())
    assert (cost.energy, cost.exceeds_board) == (None, None)
