"""Small recordings whose activities are tones, for tests that fit many models."""

import numpy as np

import harcore


def tones(subjects=6, labels=("run", "sit", "walk"), samples=480, seed=0):
    """Each wearer's gain differs and the noise is loud, so that models differ."""
    random = np.random.default_rng(seed)
    signals, names, wearers = [], [], []
    for subject in range(subjects):
        gain = random.uniform(0.8, 1.25, size=3)
        for number, label in enumerate(labels):
            wave = np.sin(np.arange(samples)[:, None] * 0.3 * (number + 1) + np.arange(3))
            signals.append(gain * (wave * (1 + 0.4 * number) + random.normal(size=(samples, 3))))
            names.append(label)
            wearers.append(subject)
    return harcore.Recordings.from_arrays(
        signals, names, wearers, rate=32, channels=["acc_x", "acc_y", "acc_z"]
    )


def routine(script, subjects=3, noise=0.7, seed=0):
    """One continuous recording for each subject, of the (label, samples) in `script`.

    `script` may be a function of the subject. A label of None is motion that nobody labelled.
    """
    random = np.random.default_rng(seed)
    scripts = [script(subject) if callable(script) else script for subject in range(subjects)]
    names = sorted({str(label) for own in scripts for label, _ in own})
    signals, labels = [], []
    for own in scripts:
        labels.append([label for label, samples in own for _ in range(samples)])
        pitch = 1 + np.searchsorted(names, list(map(str, labels[-1])))[:, None]
        wave = np.sin(np.cumsum(0.3 * pitch, axis=0) + np.arange(3)) * (0.6 + 0.4 * pitch)
        signals.append(random.uniform(0.8, 1.25, 3) * (wave + random.normal(0, noise, wave.shape)))
    return harcore.Recordings.from_arrays(
        signals, labels, range(subjects), rate=32, channels=["acc_x", "acc_y", "acc_z"]
    )
