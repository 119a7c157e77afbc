"""Things that are not the word, in the same voice, room and microphone as the word.

Without them, the easiest thing for a network to learn from a few takes is the recording set-up.
"""

import numpy as np

from kws.arrays import Features
from kws.data.feature_store import Entry


def hard_negative(take: Entry, generated: Features, rng: np.random.Generator) -> Entry:
    """`take` with its word reversed, halved, reordered, or replaced in part or whole."""
    before, word, after = np.split(take.features, [take.word_start, take.word_end])
    frames = len(word)
    kept = max(1, round(frames * rng.uniform(0.3, 0.6)))
    head, tail = word[:kept], word[-kept:]
    other = _like(word, generated[: max(2, round(frames * rng.uniform(0.6, 1.3)))], rng)
    filler = other[: round((frames - kept) * rng.uniform(0.8, 1.6)) + 1]
    back = word[::-1]
    choices = (
        [back],
        [head],
        [tail],
        [word[frames // 2 :], word[: frames // 2]],
        [back[: frames - kept], tail],
        [head, back[kept:]],
        *[[head, filler]] * 2,
        *[[filler, tail]] * 3,  # many words end alike
        *[[other]] * 2,
    )
    fake = np.concatenate(choices[rng.integers(len(choices))])
    return Entry(np.concatenate([before, fake, after]), -1, len(before), len(before) + len(fake))


def _like(word: Features, generated: Features, rng: np.random.Generator) -> Features:
    """`generated` at the word's level, and some of the way to its long-term spectrum."""
    gap = np.quantile(word, 0.7, axis=0) - np.quantile(generated, 0.7, axis=0)
    bands = np.linspace(-1, 1, len(gap))
    smooth = np.polyval(np.polyfit(bands, gap, 4), bands)
    shift = gap.mean() + rng.uniform(0.3, 1) * (smooth - gap.mean())
    shifted: Features = (generated + shift).clip(-128, 127).astype(np.int8)
    return shifted
