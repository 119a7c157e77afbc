"""Utterances at a new pace, and words cut from them to sound as if said alone."""

from typing import NamedTuple

import numpy as np

from kws.arrays import Floats, Indices
from kws.frontend import power_from_features
from kws.phones.inventory import STARTS_WORD
from recipes.phones.features import Utterances


class Excerpt(NamedTuple):
    power: Floats  # [1, frames, bands]
    start: int  # the frames of its speech
    end: int
    labels: Indices


def excerpt(
    utterances: Utterances, entry: int, chosen: range | None, lead: int, rng: np.random.Generator
) -> Excerpt:
    """The `chosen` words of an entry, or all of it, after `lead` frames."""
    store = utterances.store
    labels, words = (by[store.sources[entry]] for by in (utterances.labels, utterances.word_frames))
    start, end = float(store.word_starts[entry]), float(store.word_ends[entry])
    speed = store.word_ends[entry - entry % utterances.versions] / end
    cut_start = cut_end = False
    if chosen:
        edges = np.append(np.flatnonzero(labels[:, 1] & STARTS_WORD), len(labels))
        labels = labels[edges[chosen.start] : edges[chosen.stop]]
        start, end = words[chosen.start, 0] / speed, words[chosen[-1], 1] / speed
        cut_start, cut_end = chosen.start > 0, chosen.stop < len(words)
    # Keywords are said more slowly than sentences are read, and a version's pitch is not its pace.
    pace = 1 if rng.random() < 0.3 else speed * rng.uniform(0.88, 1.5 if cut_end else 1.35)
    drawn_out = int(rng.integers(9)) * cut_end  # as a last sound is
    length = max(round((end - start) * pace), 2) + drawn_out
    tail = int(rng.integers(1, 16))
    final = min(5, (length - drawn_out) // 2)
    frames = np.interp(
        np.arange(-lead, length + tail),
        [-lead - 1, 0, length - drawn_out - final, length, length + tail],
        [start - lead - 1, start, end - final / pace, end, end + tail],
    )
    rows = np.rint(frames).astype(np.int64)
    power = power_from_features(store.gather(np.array([entry]), rows[None]))
    # Beyond a cut the sound dies away into the recording's own background.
    own = store.features[store.starts[entry] :][: store.lengths[entry]]
    quietest = np.argpartition(own.sum(axis=1), 3)[:4] if len(own) > 4 else [0]
    background = power_from_features(own[rng.choice(quietest, len(rows))])
    if cut_start:
        power[0, :lead] = background[:lead]
    if cut_end:
        fading = rng.uniform(0.03, 0.45) ** np.arange(1, tail + 1)[:, None]
        power[0, -tail:] = background[-tail:] + fading * power[0, -tail - 1]
    return Excerpt(power, lead, lead + length, labels)
