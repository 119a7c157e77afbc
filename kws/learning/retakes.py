"""The word as other people might say it: in another rhythm, with a pause, a little differently."""

import numpy as np

from kws.arrays import Features
from kws.data.feature_store import Entry

_PARTS, _PACE_SPREAD = 4, 0.22  # each part of a word gets its own log-pace
_PAUSE_CHANCE, _LONGEST_PAUSE_FRAMES = 0.3, 12
_SLIP_CHANCE, _LONGEST_SLIP = 0.3, 0.16  # of the word


def retake(take: Entry, generated: Features, rng: np.random.Generator) -> Entry:
    before, word, after = np.split(take.features, [take.word_start, take.word_end])
    word = _in_other_rhythm(word, rng)
    if rng.random() < _SLIP_CHANCE:
        word = _with_slip(word, generated, rng)
    if rng.random() < _PAUSE_CHANCE:
        word = _with_pause(word, np.quantile(take.features, 0.1, axis=0).astype(np.int8), rng)
    features = np.concatenate([before, word, after])
    return Entry(features, take.source, len(before), len(before) + len(word))


def _in_other_rhythm(word: Features, rng: np.random.Generator) -> Features:
    edges = np.linspace(0, len(word) - 1, _PARTS + 1)
    moved = np.append(0, np.cumsum(np.diff(edges) * rng.lognormal(0, _PACE_SPREAD, _PARTS)))
    frames = np.interp(np.arange(moved[-1] + 1), moved, edges)
    return word.take(np.rint(frames).astype(np.int64), axis=0)


def _with_slip(word: Features, generated: Features, rng: np.random.Generator) -> Features:
    """About one sound replaced, as an accent would. Impostors differ by far more."""
    count = round(len(word) * rng.uniform(0.4, 1) * _LONGEST_SLIP)
    start = rng.integers(len(word) - count + 1)
    gap = np.quantile(word, 0.7) - np.quantile(generated, 0.7)
    other = (generated[:count] + gap).clip(-128, 127).astype(np.int8)
    return np.concatenate([word[:start], other, word[start + count :]])


def _with_pause(word: Features, background: Features, rng: np.random.Generator) -> Features:
    """Where the middle of the word is quietest, as it is between two words or before a stop."""
    edge = len(word) // 4
    at = edge + int(word[edge : len(word) - edge].mean(axis=1).argmin())
    pause = np.tile(background, (int(rng.integers(2, _LONGEST_PAUSE_FRAMES + 1)), 1))
    return np.concatenate([word[:at], pause, word[at:]])
