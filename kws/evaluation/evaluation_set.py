"""The audio that a model is tried on, and the settings that it listens with."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from kws.arrays import Floats
from kws.audio.files import stream_file
from kws.data import corpus
from kws.data.corpus import TEST, Clip
from kws.data.overlap import was_trained_on
from kws.data.segments import Segment
from kws.errors import KwsError
from kws.frontend import RATE_HZ
from kws.model import Model
from kws.smoothing import DEFAULT_SENSITIVITY
from kws.spotter import Spotter

log = logging.getLogger(__name__)

_MOST_HELD_SAMPLES = 20 * 60 * RATE_HZ  # of noise


@dataclass(frozen=True)
class Settings:
    model: Model
    hop_s: float
    sensitivity: float = DEFAULT_SENSITIVITY
    backend: str = "litert"

    def spotter(self) -> Spotter:
        return Spotter(
            self.model, hop=self.hop_s, sensitivity=self.sensitivity, backend=self.backend
        )


@dataclass(frozen=True)
class EvaluationSet:
    clips: list[Clip]
    speech: list[Path]
    noises: list[Floats]
    rooms: list[Floats]

    @classmethod
    def find(
        cls,
        data: Path,
        speech: Path | None = None,
        noise: Path | None = None,
        rooms: Path | None = None,
        split: str = TEST,
        model: Model | None = None,
    ) -> "EvaluationSet":
        """Each folder's `split` part if it is split or trained `model`, and otherwise all of it."""
        return cls(
            _held_out(data, split, model),
            corpus.part_of(speech, split) if speech else [],
            _sounds(noise, split),
            _sounds(rooms, split),
        )

    def running_speech(self) -> Iterator[Floats]:
        """Every file, as one stream, a block at a time."""
        return (block for _, block in self.speech_blocks())

    def speech_blocks(self) -> Iterator[tuple[Path, Floats]]:
        for path in self.speech:
            try:
                yield from ((path, block) for block in stream_file(path))
            except (KwsError, OSError) as error:
                log.warning("skipped: %s", error)


def sampled(
    blocks: Iterable[Floats], kept: list[Floats], full: Callable[[], bool]
) -> Iterator[Floats]:
    """Passes `blocks` on, and leaves an even sample of those with sound in `kept`."""
    every, number = 1, 0
    for block in blocks:
        yield block
        if block.any():
            if number % every == 0:
                kept.append(block)
            if full():
                del kept[1::2]
                every *= 2
            number += 1


def _held_out(data: Path, split: str, model: Model | None) -> list[Clip]:
    found = corpus.find_clips(data)
    clips = [clip for clip in found if clip.split == split or not clip.official]
    if not clips:
        raise KwsError(f"{data} holds no {split} clip: try another --split")
    if model and was_trained_on(model, clips):
        clips = [clip for clip in clips if clip.split == split]
        if not clips or was_trained_on(model, clips):
            raise KwsError(
                f"the model was trained on {data}, with no {split} speakers held out: "
                "give other recordings"
            )
    if len(clips) < len(found):
        log.info("using the %d %s clips of the %d in %s", len(clips), split, len(found), data)
    return clips


def _sounds(folder: Path | None, split: str) -> list[Floats]:
    if folder is None:
        return []
    pieces = (
        piece
        for path in corpus.part_of(folder, split)
        for number, piece in enumerate(Segment(path).pieces())
        if number == 0 or len(piece) >= RATE_HZ  # a scrap from a file's end would loop as a buzz
    )
    sounds: list[Floats] = []
    for _ in sampled(pieces, sounds, lambda: sum(map(len, sounds)) > _MOST_HELD_SAMPLES):
        pass
    # A silent file would pass off quiet recall as noisy, or erase the word in its room.
    if not sounds:
        raise KwsError(f"{folder} has no sound that can be read: give a folder of audio files")
    return sounds
