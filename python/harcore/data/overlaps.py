"""Recognises recordings that share samples: copies, and ready-cut windows that overlap."""

from collections.abc import Iterator

import numpy as np

from harcore.data.recordings import Recordings
from harcore.data.windows import Indices

#: Samples that must match before a whole overlap is compared.
_PROBE = 3
#: A still sensor's samples can match by chance, so a match must move this many times.
_FEWEST_MOVES = 8
#: A coarse signal matches a probe in many places, and only so many are compared.
_MOST_CANDIDATES = 64


def rejoin(recordings: Recordings) -> tuple[Indices, Indices]:
    """For each recording: the first recording of the signal that it was cut from, and its offset.

    A recording continues or copies another if it begins inside that one, and has exactly the same
    samples from there until either ends. Their order does not matter.
    """
    parent, shift = np.arange(len(recordings)), np.zeros(len(recordings), dtype=np.int64)
    for later, earlier, offset in _continuations(recordings):
        root = earlier
        while parent[root] != root:
            offset += shift[root]
            root = int(parent[root])
        if root != later:
            parent[later], shift[later] = root, offset
    while (parent != parent[parent]).any():
        shift, parent = shift + shift[parent], parent[parent]
    return parent, shift


def _continuations(recordings: Recordings) -> Iterator[tuple[int, int, int]]:
    """(later, earlier, the sample of the earlier at which the later begins)."""
    if len(recordings) < 2:
        return
    signals = [recording.samples for recording in recordings]
    ends = np.cumsum([len(signal) for signal in signals])
    heads = np.append(0, ends[:-1])
    keys = _keys(signals)
    # A flat start matches every other flat stretch, so the probe is where the signal first moves.
    moves = np.append(np.flatnonzero(keys[1:] != keys[:-1]) + 1, ends[-1])
    probes = moves[moves.searchsorted(heads + 1).clip(max=len(moves) - 1)]
    probed = np.flatnonzero(probes + _PROBE <= ends)
    wanted = np.zeros(1 << 22, dtype=bool)
    wanted[keys[probes[probed]] >> 10] = True
    places = np.flatnonzero(wanted[keys >> 10])
    owners = ends.searchsorted(places, side="right")
    order = np.lexsort((places - heads[owners], keys[places]))
    places, owners = places[order], owners[order]
    first, last = (keys[places].searchsorted(keys[probes[probed]], s) for s in ("left", "right"))

    # Each probe matches itself.
    for own, begin, end in np.column_stack([probed, first, last])[last - first > 1].tolist():
        others, later = owners[begin:end], signals[own]
        offsets = places[begin:end] - heads[others] - (probes[own] - heads[own])
        is_earlier = (others != own) & ((offsets > 0) | ((offsets == 0) & (others < own)))
        repeats = offsets[(others == own) & (offsets > 0)][:_MOST_CANDIDATES]
        if any(_is_match(later[offset:], later, False) for offset in repeats):
            # A made-up signal that repeats itself is inside any other of its kind, and is no copy.
            is_earlier &= offsets == 0
        for other, offset in np.column_stack([others, offsets])[is_earlier][:_MOST_CANDIDATES]:
            tail = signals[other][offset:][: len(later)]
            if _is_match(tail, later, recordings[own].subject == recordings[other].subject):
                yield own, int(other), int(offset)
                break


def _is_match(tail: np.ndarray, later: np.ndarray, is_one_subject: bool) -> bool:
    if len(tail) < _PROBE or (tail[-1] != later[len(tail) - 1]).any():
        return False
    # One subject's ready-cut windows may overlap by only a few samples.
    enough = min(_FEWEST_MOVES, len(tail) - 1) if is_one_subject else _FEWEST_MOVES
    is_same = (tail == later[: len(tail)]).all()
    return bool(is_same and (tail[1:] != tail[:-1]).any(axis=1).sum() >= enough)


def _keys(signals: list[np.ndarray]) -> np.ndarray:
    """A hash of the outer channels of the probe that starts at each sample."""
    first, last = (np.concatenate([s[:, c] for s in signals]).view(np.uint32) for c in (0, -1))
    first *= np.uint32(0x9E3779B1)
    first ^= last
    keys = first[:-2] * np.uint32(0x85EBCA6B)
    keys += first[1:-1]
    keys *= np.uint32(0xC2B2AE35)
    keys += first[2:]
    # The high bits are used alone, so the low ones are mixed into them.
    keys *= np.uint32(0x9E3779B1)
    return keys
