"""The worst errors, with their audio."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.audio.files import read_file
from kws.evaluation import page
from kws.evaluation.false_accepts import played
from kws.evaluation.measure import Evaluation, Guess
from kws.evaluation.page import Html
from kws.events import Detection
from kws.frontend import RATE_HZ
from kws.windows import fit_clip

_EXCERPT_SAMPLES = 2 * RATE_HZ


class Excerpt(NamedTuple):
    source: str
    truth: str
    label: str
    score: float
    samples: Floats


def worst(evaluation: Evaluation, count: int) -> Iterator[Excerpt]:
    """The highest scores among other words, wrong clips, and the events on each kind of audio."""
    fired = evaluation.other_words.fired
    words = (Guess(clip, clip.word, event.label, event.score) for clip, event in fired.items())
    yield from _surest(words, count)
    wrong = (guess for guess in evaluation.guesses if guess.label != guess.truth)
    yield from _surest((guess for guess in wrong if guess.clip not in fired), count)
    for kind, found in evaluation.false_accepts.items():
        surest = sorted(found.events, key=lambda event: -event.score)[:count]
        yield from leading_up_to(surest, played(evaluation.evaluation_set, kind), kind)


def _surest(wrong: Iterable[Guess], count: int) -> Iterator[Excerpt]:
    for clip, truth, label, score in sorted(wrong, key=lambda guess: -guess.score)[:count]:
        samples = read_file(clip.path)
        samples = fit_clip(samples, min(len(samples), _EXCERPT_SAMPLES))
        yield Excerpt(f"{clip.path.parent.name}/{clip.path.name}", truth, label, score, samples)


def leading_up_to(
    events: Sequence[Detection], blocks: Iterable[tuple[Path | None, Floats]], truth: str
) -> Iterator[Excerpt]:
    """The audio that ends at each event of a stream, in order of time.

    A block without a path is silence, in which an event belongs to the file before.
    """
    waiting = sorted(events, key=lambda event: event.time)
    recent, position = np.zeros(0, np.float32), 0
    playing, start = Path(), 0
    for path, block in blocks:
        if not waiting:
            return
        if path and path != playing:
            playing, start = path, position
        recent = np.concatenate([recent[-_EXCERPT_SAMPLES:], block])
        position += len(block)
        while waiting and (end := round(waiting[0].time * RATE_HZ)) <= position:
            event = waiting.pop(0)
            source = f"{playing.name} at {(end - start) / RATE_HZ:.1f} s"
            samples = recent[: len(recent) - (position - end)][-_EXCERPT_SAMPLES:]
            yield Excerpt(source, truth, event.label, event.score, samples)


def player(samples: Floats) -> Html:
    wave = io.BytesIO()
    soundfile.write(wave, samples.clip(-1, 1), RATE_HZ, "PCM_16", format="WAV")
    return page.tag("audio", controls="", src=page.data_url("audio/wav", wave.getvalue()))
