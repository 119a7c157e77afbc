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
from kws.evaluation.measure import Evaluation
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
    """The wrong clips, and then the false accepts, that scored highest."""
    wrong = [guess for guess in evaluation.guesses if guess.label != guess.truth]
    for clip, truth, label, score in sorted(wrong, key=lambda guess: -guess.score)[:count]:
        samples = read_file(clip.path)
        samples = fit_clip(samples, min(len(samples), _EXCERPT_SAMPLES))
        yield Excerpt(f"{clip.path.parent.name}/{clip.path.name}", truth, label, score, samples)
    if speech := evaluation.false_accepts.get("speech"):
        surest = sorted(speech.events, key=lambda event: -event.score)[:count]
        yield from leading_up_to(surest, evaluation.evaluation_set.speech_blocks())


def leading_up_to(
    events: Sequence[Detection], blocks: Iterable[tuple[Path, Floats]]
) -> Iterator[Excerpt]:
    """The audio that ends at each event of a stream, in order of time."""
    waiting = sorted(events, key=lambda event: event.time)
    recent, position = np.zeros(0, np.float32), 0
    starts: dict[Path, int] = {}
    for path, block in blocks:
        if not waiting:
            return
        starts.setdefault(path, position)
        recent = np.concatenate([recent[-_EXCERPT_SAMPLES:], block])
        position += len(block)
        while waiting and (end := round(waiting[0].time * RATE_HZ)) <= position:
            event = waiting.pop(0)
            source = f"{path.name} at {(end - starts[path]) / RATE_HZ:.1f} s"
            samples = recent[: len(recent) - (position - end)][-_EXCERPT_SAMPLES:]
            yield Excerpt(source, "running speech", event.label, event.score, samples)


def player(samples: Floats) -> Html:
    wave = io.BytesIO()
    soundfile.write(wave, samples.clip(-1, 1), RATE_HZ, "PCM_16", format="WAV")
    return page.tag("audio", controls="", src=page.data_url("audio/wav", wave.getvalue()))
