"""The audio that a model is tried on, and the settings that it listens with."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kws.arrays import Floats
from kws.audio.files import stream_file
from kws.errors import KwsError
from kws.model import Model
from kws.smoothing import DEFAULT_SENSITIVITY
from kws.spotter import Spotter
from kws.training import corpus
from kws.training.corpus import TEST, Clip

log = logging.getLogger(__name__)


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
class Trial:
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
    ) -> "Trial":
        """Each folder's `split` part if it is split, and otherwise all of it."""
        clips = corpus.find_clips(data)
        if corpus.has_lists(data):
            clips = [clip for clip in clips if clip.split == split]
            if not clips:
                raise KwsError(f"the lists in {data} name no {split} clip: try another --split")
        return cls(
            clips,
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


def _sounds(folder: Path | None, split: str) -> list[Floats]:
    if folder is None:
        return []
    # A silent file would pass off quiet recall as noisy, or erase the word in its room.
    sounds = [sound for _, sound in corpus.readable(corpus.part_of(folder, split)) if sound.any()]
    if not sounds:
        raise KwsError(f"{folder} has no sound that can be read: give a folder of audio files")
    return sounds
