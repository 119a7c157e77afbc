"""The worst errors, with their audio."""

import io
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.evaluation import page
from kws.evaluation.page import Html
from kws.frontend import RATE_HZ
from kws.smoothing import Detection

EXCERPT_SAMPLES = 2 * RATE_HZ


class Excerpt(NamedTuple):
    event: Detection
    path: Path
    seconds_in: float
    samples: Floats


def leading_up_to(
    events: Sequence[Detection], blocks: Iterable[tuple[Path, Floats]]
) -> Iterator[Excerpt]:
    """The audio that ends at each event of a stream, in order of time, and where it came from."""
    waiting = sorted(events, key=lambda event: event.time)
    recent, position = np.zeros(0, np.float32), 0
    starts: dict[Path, int] = {}
    for path, block in blocks:
        if not waiting:
            return
        starts.setdefault(path, position)
        recent = np.concatenate([recent[-EXCERPT_SAMPLES:], block])
        position += len(block)
        while waiting and (end := round(waiting[0].time * RATE_HZ)) <= position:
            samples = recent[: len(recent) - (position - end)][-EXCERPT_SAMPLES:]
            yield Excerpt(waiting.pop(0), path, (end - starts[path]) / RATE_HZ, samples)


def player(samples: Floats) -> Html:
    wave = io.BytesIO()
    soundfile.write(wave, samples.clip(-1, 1), RATE_HZ, "PCM_16", format="WAV")
    return page.tag("audio", controls="", src=page.data_url("audio/wav", wave.getvalue()))
