"""The audio that a spotter is tried on."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kws.arrays import Floats
from kws.audio.files import stream_file
from kws.data import corpus
from kws.data.corpus import TEST, TRAIN, VALIDATION, Clip
from kws.data.overlap import was_trained_on
from kws.data.segments import Segment
from kws.errors import KwsError
from kws.evaluation.settings import Settings
from kws.frontend import RATE_HZ
from kws.labels import UNKNOWN, normal_word
from kws.word_folders import word_of

log = logging.getLogger(__name__)

_MOST_HELD_SAMPLES = 20 * 60 * RATE_HZ  # of noise, and of music
_SPOKEN_MARKS, _APOSTROPHES = "&%@#", "'\u2019"


@dataclass(frozen=True)
class EvaluationSet:
    clips: list[Clip]
    other_words: list[Clip]  # besides those among `clips`
    speech: list[Path]
    noises: list[Floats]  # a sample, as is `music`
    music: list[Floats]
    rooms: list[Floats]
    played_alone: dict[str, list[Path]]  # all the files of "noise", "music" and "sounds", if given

    @classmethod
    def find(
        cls,
        data: Path | None,
        speech: Path | None = None,
        noise: Path | None = None,
        rooms: Path | None = None,
        split: str = TEST,
        settings: Settings | None = None,
        *,
        music: Path | None = None,
        sounds: Path | None = None,
        other_words: Path | None = None,
    ) -> EvaluationSet:
        """Each folder's `split` part if it is split or trained a model, and otherwise all of it."""
        clips = _held_out(_part(data, split), split, settings) if data else []
        others = named_clips(other_words, split) if other_words else []
        speech_files = corpus.part_of(speech, split) if speech else []
        sound_files = corpus.part_of(sounds, split) if sounds else []
        (noises, noise_files), (songs, music_files) = _sounds(noise, split), _sounds(music, split)
        alone = {"noise": noise_files, "music": music_files, "sounds": sound_files}
        alone = {kind: files for kind, files in alone.items() if files}
        return cls(clips, others, speech_files, noises, songs, _sounds(rooms, split)[0], alone)

    def running_speech(self) -> Iterator[Floats]:
        """Every file, as one stream, once a first pass has named those that cannot be read."""
        return (block for _, block in file_blocks(self.speech, logging.DEBUG))


def named_clips(folder: Path, split: str) -> list[Clip]:
    """Each says what its sub-folder is named, or else what it is named itself, less any number."""

    def word(path: Path) -> str:
        if path.parent not in (folder, folder / split):
            return word_of(path.parent)
        return normal_word(re.sub(r"(?<=\D)[-_ ]\d+$", "", path.stem)) or UNKNOWN

    return [Clip(path, word(path), path.stem) for path in corpus.part_of(folder, split)]


def file_blocks(
    paths: Iterable[Path], level: int = logging.WARNING
) -> Iterator[tuple[Path, Floats]]:
    for path in paths:
        try:
            yield from ((path, block) for block in stream_file(path))
        except (KwsError, OSError) as error:
            log.log(level, "skipped: %s", error)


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


def relabelled(clips: Sequence[Clip], labels: Sequence[str]) -> list[Clip]:
    """A folder counts for the label that has its words, whatever punctuation is between them."""
    labels_by_words: dict[tuple[str, ...], list[str]] = {}
    for label in labels:
        labels_by_words.setdefault(words_of(label), []).append(label)
    names = {}
    for word in {clip.word for clip in clips} - set(labels):
        names[word], *others = labels_by_words.get(words_of(word), [word])
        if others:
            raise KwsError(
                f"the folder {word!r} may be {names[word]!r} or {others[0]!r}: "
                "name it exactly as one of them"
            )
    changed = {word for word, label in names.items() if word != label}
    return [replace(c, word=names[c.word]) if c.word in changed else c for c in clips]


def words_of(name: str) -> tuple[str, ...]:
    def separates(character: str) -> bool:
        return unicodedata.category(character)[0] == "P" and character not in _SPOKEN_MARKS

    spaced = "".join(" " if separates(c) else c for c in name if c not in _APOSTROPHES)
    return tuple(spaced.split()) or (name,)


def _part(data: Path, split: str) -> Path:
    """A lone folder named `test` or `train` may be a word's: a split's holds word folders."""
    splits = [data / name for name in (TRAIN, VALIDATION, TEST) if (data / name).is_dir()]
    if not splits or len(splits) < len(corpus.word_folders(data)):
        return data
    if not any(corpus.word_folders(folder) for folder in splits):
        return data
    if data / split not in splits:
        raise KwsError(f"{data} has no {split} folder: try another --split")
    return data / split


def _held_out(data: Path, split: str, settings: Settings | None) -> list[Clip]:
    found = relabelled(corpus.find_clips(data), settings.spotter.labels if settings else ())
    clips = [clip for clip in found if clip.split == split or not clip.official]
    if not clips:
        raise KwsError(f"{data} holds no {split} clip: try another --split")
    for model in settings.windows if settings else ():
        if not was_trained_on(model, clips):
            continue
        clips = [clip for clip in clips if clip.split == split]
        if not clips or was_trained_on(model, clips):
            raise KwsError(
                f"the model was trained on {data}, with no {split} speakers held out: "
                "give other recordings"
            )
    if len(clips) < len(found):
        log.info("using the %d %s clips of the %d in %s", len(clips), split, len(found), data)
    return clips


def _sounds(folder: Path | None, split: str) -> tuple[list[Floats], list[Path]]:
    """A sample of the folder's audio, and the files that could be read."""
    if folder is None:
        return [], []
    files = []

    def pieces() -> Iterator[Floats]:
        for path in corpus.part_of(folder, split):
            for number, piece in enumerate(Segment(path).pieces()):
                if number == 0:
                    files.append(path)
                if number == 0 or len(piece) >= RATE_HZ:  # a scrap would loop as a buzz
                    yield piece

    sounds: list[Floats] = []
    for _ in sampled(pieces(), sounds, lambda: sum(map(len, sounds)) > _MOST_HELD_SAMPLES):
        pass
    # A silent file would pass off quiet recall as noisy, or erase the word in its room.
    if not sounds:
        raise KwsError(f"{folder} has no sound that can be read: give a folder of audio files")
    return sounds, files
