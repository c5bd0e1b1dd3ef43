"""harcore demo"""

import time
from dataclasses import replace
from typing import Annotated

import numpy as np
from typer import Option

from harcore import _core
from harcore.cli import options as o
from harcore.cli.output import print_facts, print_json
from harcore.data.recording import Recording, Stretches
from harcore.data.recordings import Recordings
from harcore.datasets import load_watch
from harcore.pipeline.model import Model

_TIMING_SECONDS = 0.25
_MADE_UP_SECONDS = 60


def demo(
    subject: Annotated[int, Option(help="The wearer to hold out, from 1 to 10.")] = 1,
    capacity: o.Capacity = 200,
    as_json: o.Json = False,
) -> None:
    """Train on smartwatch recordings, meet an unseen wearer and learn from them."""
    from harcore.evaluation.scoring import score
    from harcore.training.train import train

    recordings = load_watch()
    wearer = recordings.select(subjects=[subject])
    others = recordings[np.asarray(recordings.subjects) != subject]
    model = train(others, capacity=capacity)
    is_left = np.array([recording.name.endswith("left") for recording in wearer])
    (lessons, same_bouts), other_arm = halves(wearer[is_left]), wearer[~is_left]

    bytes_before = model.nbytes
    before = [score(model, part).accuracy for part in (same_bouts, other_arm)]
    learned = teach(model, lessons)
    after = [score(model, part).accuracy for part in (same_bouts, other_arm)]
    found = model.predict_recordings(_other_motion(wearer))
    table, shaken = (
        float(np.mean(found.labels[found.recording == n] == model.unknown)) for n in (0, 1)
    )
    result = {
        "subject": subject,
        "learned": learned,
        "before": before[0],
        "after": after[0],
        "same_bout": True,
        "other_arm_before": before[1],
        "other_arm_after": after[1],
        "table_unknown": table,
        "foreign_unknown": shaken,
        "false_events": len(found.events()),
        "bytes_before": bytes_before,
        "bytes_after": model.nbytes,
        "windows_per_second": round(_windows_per_second(model, lessons)),
        "isa": _core.chosen_isa(),
    }
    if as_json:
        print_json(result)
        return
    print(
        f"Trained on {len(others)} smartwatch recordings of {len(model.classes_)} shoulder "
        f"exercises (Burns et al., 2018).\nWearer {subject} is new, and teaches it the first half "
        f"of each exercise on the left arm ({learned} windows).\nThe rest of those bouts is the "
        "same wearing, which flatters learning. The right arm is another.\n"
    )
    accuracy = "{:.1%} on the same bouts, {:.1%} in another wearing"
    speed = f"{result['windows_per_second']:,} windows per second"
    print_facts(
        {
            "Accuracy before": accuracy.format(*before),
            "Accuracy after": accuracy.format(*after),
            "Lying on a table": f"{table:.0%} {model.unknown} (a made-up minute)",
            "Shaking a bottle": f"{shaken:.0%} {model.unknown} (a made-up minute)",
            "Events in those": len(found.events()),
            "Memory": f"{bytes_before:,} bytes before, {model.nbytes:,} after",
            "Speed": f"{speed}, samples to label and learning ({result['isa']})",
        }
    )
    print("\nFor all ten wearers: harcore evaluate --dataset watch --capacity", capacity)


def halves(recordings: Recordings) -> tuple[Recordings, Recordings]:
    """The first half of each recording, which has one label, and the second."""
    first, second = list[Recording](), list[Recording]()
    for whole in recordings:
        for parts, samples in zip((first, second), np.array_split(whole.samples, 2), strict=True):
            stretches = Stretches.of(whole.stretches.labels[0], len(samples), whole.name)
            parts.append(replace(whole, samples=samples, stretches=stretches))
    return recordings._with(first), recordings._with(second)


def teach(model: Model, lessons: Recordings) -> int:
    """Each recording is one bout. Gives the windows that were pushed."""
    windows = 0
    for recording, label in zip(lessons, lessons.stretches.labels, strict=True):
        windows += len(model.push(recording.samples, label=label))
        model.reset()
    return windows


def _other_motion(like: Recordings) -> Recordings:
    """A watch lying face up, and one on a hand that shakes something four times a second."""
    seconds = np.arange(_MADE_UP_SECONDS * like.rate)[:, None] / like.rate
    noise = np.random.default_rng(0).normal(size=(2, len(seconds), 6))
    shaking = np.sin(2 * np.pi * 4 * seconds + np.arange(6)) * [1.2, 0.5, 0.3, 1, 2, 3]
    signals = [0.003 * noise[0] + [0, 0, 1, 0, 0, 0], 0.1 * noise[1] + shaking + [0, 1, 0, 0, 0, 0]]
    return Recordings.from_arrays(signals, rate=like.rate, channels=like.channels, units=like.units)


def _windows_per_second(model: Model, lessons: Recordings) -> float:
    """Streams the wearer's samples into a copy of the model, again and again."""
    copy = Model.from_bytes(model.to_bytes())
    windows, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < _TIMING_SECONDS:
        windows += teach(copy, lessons)
    return windows / elapsed
