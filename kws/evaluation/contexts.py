"""What is said around a word."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from kws.arrays import Floats
from kws.data.takes import find_word
from kws.evaluation.conditions import levelled
from kws.frontend import RATE_HZ, FrontEnd
from kws.model import load_window

# Takes a clip, and returns what comes before the word, the word, and what comes after.
type Parts = tuple[Floats, Floats, Floats]
type Context = Callable[[Floats, np.random.Generator], Parts]

_NOTHING = np.zeros(0, np.float32)
_FRAME_SAMPLES = RATE_HZ // 20
_MARGIN_SAMPLES = RATE_HZ // 20  # keeps the faint edges of a word, and is too short for a pause
_FADE_SAMPLES = RATE_HZ // 200
_LEAST_SPEECH_SAMPLES = 10 * RATE_HZ
_ATTACHED_S = 0.3, 0.4


def as_recorded(clip: Floats, rng: np.random.Generator) -> Parts:
    return _NOTHING, clip, _NOTHING


def alone(clip: Floats, rng: np.random.Generator) -> Parts:
    return _NOTHING, _word(clip), _NOTHING


class SpeechAround:
    """Contexts made of excerpts of running speech, each at the word's level."""

    def __init__(self, speech: Sequence[Floats]) -> None:
        joined = np.concatenate(speech)
        frames = max(len(joined), _LEAST_SPEECH_SAMPLES) // _FRAME_SAMPLES
        self._frames = np.resize(joined, (frames, _FRAME_SAMPLES))
        power = self._frames.var(axis=1)
        self._loud = (power >= np.median(power[power > 0] if power.any() else power)).astype(int)

    def mid_sentence(self, clip: Floats, rng: np.random.Generator) -> Parts:
        return self._excerpt(2, rng, leads=True), _word(clip), self._excerpt(1.5, rng, leads=False)

    def word_before(self, clip: Floats, rng: np.random.Generator) -> Parts:
        return self._excerpt(rng.uniform(*_ATTACHED_S), rng, leads=True), _word(clip), _NOTHING

    def word_after(self, clip: Floats, rng: np.random.Generator) -> Parts:
        return _NOTHING, _word(clip), self._excerpt(rng.uniform(*_ATTACHED_S), rng, leads=False)

    def after_sentence(self, clip: Floats, rng: np.random.Generator) -> Parts:
        return np.pad(self._excerpt(4, rng, leads=True), (0, RATE_HZ)), _word(clip), _NOTHING

    def _excerpt(self, seconds: float, rng: np.random.Generator, *, leads: bool) -> Floats:
        """The end that meets the word is loud, and so is the other if the speech allows."""
        frames = round(seconds * RATE_HZ / _FRAME_SAMPLES)
        first, last = self._loud[: 1 - frames], self._loud[frames - 1 :]
        fitness = first + last + (last if leads else first)
        start = rng.choice(np.flatnonzero(fitness == fitness.max()))
        return _cut(self._frames[start : start + frames].ravel())


def _word(clip: Floats) -> Floats:
    start, end = find_word(clip, _frontend()) or (0, len(clip))
    return _cut(clip[max(0, start - _MARGIN_SAMPLES) : end + _MARGIN_SAMPLES])


def faded(samples: Floats) -> Floats:
    """So that its ends do not click."""
    centred: Floats = samples - samples.mean()
    ramp = np.arange(1, min(_FADE_SAMPLES, len(samples)) + 1, dtype=np.float32) / _FADE_SAMPLES
    centred[: len(ramp)] *= ramp
    centred[-len(ramp) :] *= ramp[::-1]
    return centred


def _cut(samples: Floats) -> Floats:
    return levelled(faded(samples)).clip(-1, 1)


@cache
def _frontend() -> FrontEnd:
    """The same for whatever is evaluated, so that all hear the same audio."""
    return load_window("tiny").frontend
