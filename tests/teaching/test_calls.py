"""What an application sees as it teaches, corrects, renames and saves."""

import numpy as np
import pytest

import harcore
from harcore import Model, ModelFileError, Taught
from harcore.device.firmware import Firmware
from tests.made_up import tones
from tests.model.saved_models import FOLDER
from tests.plain import PLAIN


def teach(model, samples, label):
    model.push(samples, label)
    model.reset()
    return model.last_taught


def outputs(model, watch):
    found = model.predict_recordings(watch.select(subjects=[1, 9]))
    return found.labels.tolist(), found.confidence.tolist(), found.novelty.tolist()


def test_recordings_get_the_guarded_scheme_and_tables_and_indexes_do_not():
    data = tones()
    table = harcore.Table(np.eye(4), [0, 0, 1, 1])
    assert harcore.train(data, **PLAIN).settings == harcore.KnnSettings(
        500, 16, "guarded", weights="steep"
    )
    assert harcore.train(table).settings == harcore.KnnSettings()
    assert harcore.train(data, scheme="adaptive", **PLAIN).settings == harcore.KnnSettings()
    assert harcore.train(data, index=harcore.LSH(), **PLAIN).settings.scheme == "adaptive"
    assert harcore.train(data, capacity=3, **PLAIN).settings.scheme == "adaptive"
    assert harcore.train(table, scheme="guarded").settings.scheme == "guarded"


@pytest.mark.parametrize(("capacity", "rows"), [(4, 3), (7, 3), (41, 20)])
def test_the_factory_takes_half_and_a_row_a_class_and_the_capacity_bounds_both(capacity, rows):
    model = harcore.train(tones(), capacity=capacity, **PLAIN)
    factory = model.stored()
    assert (len(factory[0]), len(set(factory[1]))) == (rows, 3)
    for recording in tones(seed=1):
        teach(model, recording.samples, recording.labels[0])
    assert rows < model.n_stored <= capacity
    assert (model.stored()[0][:rows] == factory[0]).all()


def test_a_bouts_rows_vote_after_each_48_windows_or_once_it_ends(model, doing):
    samples = np.tile(doing["pendulum"], (4, 1))
    model.push(samples[: 128 + 46 * 64], "rowing")
    assert (model.n_stored, model.last_taught) == (50, Taught("rowing", learned=47))
    model.push(samples[:128], "rowing")
    assert model.n_stored == 54
    assert model.push(samples[:64]).tolist() == ["rowing"]
    assert model.n_stored == 55
    row = model._features_of(samples[None, :128])
    assert model.stored()[1][model.kneighbors(row, 1)[1].item()] == "rowing"


def at_rest(deviation):
    return np.random.default_rng(0).normal([0, 0, 1, 0, 0, 0], deviation, (640, 6))


@pytest.mark.parametrize("label", ["pendulum", "rowing"])
@pytest.mark.parametrize("noise", [0, 0.004], ids=["frozen", "on a table"])
def test_a_sensor_that_does_not_move_teaches_nothing(model, label, noise):
    assert teach(model, at_rest(noise), label) == Taught(label, dropped=9)
    assert model.n_stored == 50


@pytest.mark.parametrize("precision", ["float32", "int16"])
@pytest.mark.parametrize(("unit", "in_one_g"), [("g", 1), ("m/s^2", 9.80665)])
def test_a_new_class_may_be_gentler_than_any_other_and_a_table_is_not_taken_for_it(
    watch, precision, unit, in_one_g
):
    scale, some = np.repeat([in_one_g, 1], 3), watch.select(subjects=[2, 3])
    data = harcore.Recordings.from_arrays(
        [recording.samples * scale for recording in some],
        some.stretches.labels,
        rate=50,
        channels=watch.channels,
        units=[unit] * 3 + ["rad/s"] * 3,
    )
    model = harcore.train(data, 128, 64, precision=precision)
    gentle = at_rest(0.01) * scale
    assert [teach(model, gentle, label).dropped for label in model.classes_] == [9] * 7
    assert teach(model, gentle, "reading") == Taught("reading", learned=9)
    assert set(model.push(gentle)) == {"reading"}
    model.reset()
    assert set(model.push(at_rest(0.004) * scale)) == {"unknown"}


def test_a_wrong_label_is_held_until_a_second_bout_confirms_it(model, doing, watch):
    before, samples = outputs(model, watch), doing["pendulum"]
    assert teach(model, samples[:640], "upright row") == Taught("upright row", held=9)
    assert outputs(model, watch) == before
    assert teach(model, samples[640:1280], "upright row") == Taught("upright row", learned=9)
    assert "upright row" in model.push(samples[:1280])


def test_undo_and_forget_give_back_exactly_what_was_there(model, doing, watch):
    factory, state, classes = outputs(model, watch), model.state(), model.classes_.tolist()
    for label, samples in [*doing.items()] * 3:
        teach(model, samples, label)
    taught, stored = outputs(model, watch), model.stored()[0]
    teach(model, np.concatenate([*doing.values()]), "a slip")
    assert factory != taught != outputs(model, watch)
    assert (model.undo(), model.undo()) == (True, False)
    assert (outputs(model, watch), model.classes_.tolist()) == (taught, classes)
    assert (model.stored()[0] == stored).all()
    teach(model, doing["pendulum"], "rowing")
    model.forget()
    assert (outputs(model, watch), model.state()) == (factory, state)
    assert model.classes_.tolist() == classes


def test_a_bout_that_is_undone_leaves_nothing_of_itself_in_a_state(image, doing):
    states = []
    for slip in ("pendulum", "abduction"):
        model = Model.from_bytes(image)
        untaught = model.state()
        teach(model, doing[slip], f"a slip of {slip}")
        assert model.undo()
        assert model.state() == untaught
        for label, samples in [*doing.items()] * 3:
            teach(model, samples, label)
        teach(model, doing[slip][:640], f"a slip of {slip}")
        model.undo()
        states.append(model.state())
    assert states[0] == states[1]


def test_after_restore_undo_takes_back_the_states_latest_bout(model, doing):
    teach(model, doing["pendulum"], "rowing")
    first = model.stored()[0]
    teach(model, doing["abduction"], "swimming")
    state = model.state()
    teach(model, doing["upright row"], "lifting")
    model.restore(state)
    assert model.undo()
    assert (model.stored()[0] == first).all()
    assert {"rowing", "swimming", "lifting"} & set(model.classes_) == {"rowing"}


TEACHING_CALLS = {
    "push": lambda m, x, label: m.push(x, label),
    "learn_last": lambda m, x, label: m.learn_last(label),
    "learn_one": lambda m, x, label: m.learn_one(m._features_of(x[None, :128])[0], label),
    "learn": lambda m, x, label: m.learn(m._features_of(x[None, :128]), [label]),
    "prequential": lambda m, x, label: m.prequential(m._features_of(x[None, :128]), [label]),
}


@pytest.mark.parametrize("call", TEACHING_CALLS.values(), ids=TEACHING_CALLS)
def test_a_label_in_another_case_is_the_same_class_and_a_blank_one_is_refused(model, doing, call):
    classes, samples = model.classes_.tolist(), doing["pendulum"]
    model.push(samples)
    for typed, meant in [("Pendulum ", "pendulum"), ("Rowing", "Rowing"), ("ROWING", "Rowing")]:
        call(model, samples, typed)
        assert model.last_taught.label == meant
    before = model.to_bytes()
    for blank in ("", " "):
        with pytest.raises(ValueError, match="blank"):
            call(model, samples, blank)
    assert model.to_bytes() == before
    model.forget("rowing")
    assert model.classes_.tolist() == classes


def test_spellings_that_training_kept_apart_and_single_letters_stay_apart():
    model = harcore.train(harcore.Table(np.eye(3), ["Run", "run", "a"]))
    model.learn(np.eye(3)[[0, 1, 2, 2, 2]], ["run", "Run", "A", "hop", "Hop"])
    assert model.stored()[1][3:].tolist() == ["run", "Run", "A", "hop", "hop"]


def test_rename_changes_a_case_and_merges_into_a_class_in_another(model):
    model.rename("PENDULUM", "Pendulum")
    model.rename("abduction", "pendulum")
    assert (len(model.classes_), model.classes_[0]) == (6, "Pendulum")


@pytest.mark.parametrize(
    ("renames", "now"),
    [
        ([("run", "jog")], ["jog", "sit", "walk"]),
        ([("run", "jog"), ("jog", "trot")], ["trot", "sit", "walk"]),
        ([("run", "both"), ("walk", "run"), ("both", "walk")], ["walk", "sit", "run"]),
        ([("run", "walk")], ["walk", "sit", "walk"]),
        ([("walk", "run"), ("sit", "rest")], ["run", "rest", "run"]),
    ],
    ids=["once", "twice", "swapped", "merged", "merged and renamed"],
)
def test_a_state_from_before_a_rename_follows_its_classes(renames, now):
    model, states = harcore.train(tones(), **PLAIN), []
    factory = model.n_stored
    for recording in tones(seed=1)[:3]:
        teach(model, recording.samples, recording.labels[0])
    names = dict(zip(("run", "sit", "walk"), now, strict=True))
    expected = [names[label] for label in model.stored()[1][factory:]]
    for old, new in renames:
        states.append(model.state())
        model.rename(old, new)
    update = harcore.train(tones(labels=now), base=model, **PLAIN)
    for state in [*states, model.state()]:
        for later in (Model.from_bytes(model.to_bytes()), update):
            later.restore(state)
            assert later.classes_.tolist() == sorted(set(now))
            assert later.stored()[1][-len(expected) :].tolist() == expected


def test_a_name_that_a_rename_freed_can_be_the_wearers_own(model, doing):
    model.rename("pendulum", "abduction")
    other = Model.from_bytes(model.to_bytes())
    teach(model, doing["pendulum"], "pendulum")
    other.restore(model.state())
    assert set(other.stored()[1][50:]) == {"pendulum"}


def test_forgotten_classes_make_room_for_others():
    model, samples = harcore.train(tones(), capacity=6, **PLAIN), tones(seed=1)[0].samples
    for number in range(10):
        teach(model, samples, f"try {number}")
        assert model.predict_proba(model._features_of(samples[None, : model.window])).shape == (
            1,
            4,
        )
        model.forget(f"try {number}")
    assert Model.from_bytes(model.to_bytes()).classes_.tolist() == ["run", "sit", "walk"]
    assert "try" not in Firmware.of(model).sources("m")["m_data.cpp"]


def test_an_export_does_not_list_a_forgotten_class(model, doing, tmp_path):
    teach(model, doing["pendulum"], "rowing")
    teach(model, doing["abduction"], "swimming")
    model.forget("rowing")
    harcore.export(model, tmp_path, prebuilt=False)
    readme = (tmp_path / "README.md").read_text()
    assert "| 8 | swimming |" in readme
    assert "rowing" not in readme


def test_learn_last_teaches_what_a_label_at_the_time_would_have(image, doing):
    late, early = Model.from_bytes(image), Model.from_bytes(image)
    late.push(doing["pendulum"][:640])
    late.learn_last("rowing", seconds=7.68)
    teach(early, doing["pendulum"][256:640], "rowing")
    assert late.last_taught == Taught("rowing", learned=5)
    assert late.state() == early.state()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.learn_last("new", seconds=60), 'history="60s"'),
        (lambda m: m.learn_last("new", seconds=0), "positive"),
        (lambda m: m.learn_last("new"), "Push the samples first"),
        (lambda m: m.forget("new"), "no class 'new'"),
        (lambda m: m.rename("new", "pendulum"), "no class 'new'"),
        (lambda m: m.rename("pendulum", ""), "blank"),
        (lambda m: m.rename("pendulum", 3), "Labels mix"),
        (lambda m: m.restore("state.bin"), "bytes, not str"),
        (lambda m: m.restore(m.state()[:-1]), "truncated"),
        (lambda m: m.restore(m.to_bytes()), "whole model"),
        (lambda m: m.restore((FOLDER / "v1-knn-float32.state").read_bytes()), "another model"),
        (lambda m: m.find_placement(np.full((500, 6), np.nan)), "NaN"),
        (lambda m: setattr(m, "placement", (1, 0, 1)), "3 signs"),
    ],
)
def test_a_refused_call_says_why_and_changes_nothing(model, call, message):
    before = model.to_bytes()
    with pytest.raises(ValueError, match=message):
        call(model)
    assert model.to_bytes() == before


def test_other_schemes_say_that_they_cannot_undo():
    model = harcore.train(tones(), scheme="adaptive", **PLAIN)
    for call in (model.undo, model.forget, lambda: model.learn_last("run")):
        with pytest.raises(ValueError, match='scheme="guarded"'):
            call()
    with pytest.raises(ValueError, match="takes history="):
        harcore.train(tones(), scheme="adaptive", history="5s")
    with pytest.raises(ValueError, match="no history"):
        harcore.train(tones(), history=0, **PLAIN).learn_last("run")


@pytest.mark.parametrize("classifier", ["knn", "linear-svm"])
def test_a_renamed_class_is_the_same_class(classifier):
    model, data = harcore.train(tones(), classifier=classifier), tones(seed=1)
    before = model.predict_recordings(data)
    model.rename("run", "zoom")
    after = Model.from_bytes(model.to_bytes()).predict_recordings(data)
    assert (after.labels == np.where(before.labels == "run", "zoom", before.labels)).all()
    assert (after.confidence == before.confidence).all()
    assert model.classes_.tolist() == ["sit", "walk", "zoom"]


def test_unknown_follows_its_class_and_a_class_that_takes_its_name_raises_no_event():
    model, data = harcore.train(tones(labels=("other", "run", "walk"))), tones(seed=1)
    model.rename("other", "idle")
    assert model.unknown == "idle" == model.push(data[0].samples * 100)[-1]
    model = harcore.train(tones())
    model.rename("run", "unknown")
    assert set(model.predict_recordings(data).events().labels) == {"sit", "walk"}


def test_a_mistyped_class_merges_into_the_right_one(model, doing):
    classes = model.classes_.tolist()
    teach(model, doing["pendulum"], "pendlum")
    rows = model.stored()[0]
    model.rename("pendlum", "pendulum")
    assert model.classes_.tolist() == classes
    assert (model.stored()[0] == rows).all()
    assert set(model.stored()[1][50:]) == set(model.push(doing["pendulum"])) == {"pendulum"}


def test_unread_events_and_the_latest_label_follow_a_merge(model, doing):
    teach(model, doing["pendulum"], "pendlum")
    model.pop_events()
    assert set(model.push(doing["pendulum"])) == {"pendlum"}
    model.reset()
    model.rename("pendlum", "pendulum")
    model = Model.from_bytes(model.to_bytes())
    assert (model.latest.label, model.pop_events().labels.tolist()) == ("pendulum", ["pendulum"])


@pytest.mark.parametrize("scheme", ["guarded", "adaptive"])
@pytest.mark.parametrize(("old", "new"), [("run", "sit"), ("walk", "run"), ("sit", "hop")])
def test_merged_classes_are_recognised_as_one(scheme, old, new):
    model = harcore.train(tones(), scheme=scheme, precision="int16")
    data = tones(labels=("run", "sit", "walk", "hop"), seed=1)
    model.push(data[3].samples, "hop")
    model.reset()
    before = harcore.score(model, data).accuracy
    model.rename(old, new)
    assert model.classes_.tolist() == sorted({"run", "sit", "walk", "hop"} - {old})
    assert harcore.score(model, data.relabel({old: new})).accuracy >= before - 0.01 > 0.7


def test_only_a_knn_merges():
    with pytest.raises(ValueError, match="relabel"):
        harcore.train(tones(), classifier="linear-svm", **PLAIN).rename("run", "sit")


def test_a_state_holds_only_the_wearers_rows_and_may_come_in_a_whole_page(image, model, doing):
    assert len(model.state()) < 300
    teach(model, doing["pendulum"], "rudern ⛵")
    other = Model.from_bytes(image)
    teach(other, doing["abduction"], "something else")
    other.restore(model.state() + b"\xff" * 100)
    assert other.classes_.tolist() == model.classes_.tolist()
    assert other.state() == model.state()
    with pytest.raises(ModelFileError, match="base="):
        harcore.train(tones(), **PLAIN).restore(model.state())
