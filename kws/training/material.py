"""What a network learns from and is checked on: folders of audio, turned into tapes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kws import __version__
from kws.arrays import Codes, Indices
from kws.errors import KwsError
from kws.frontend import FrontEnd
from kws.smoothing import SILENCE, UNKNOWN
from kws.training import corpus
from kws.training.corpus import TRAIN, VALIDATION, Clip, log
from kws.training.recorder import Recorder
from kws.training.stretches import Stretch, split_recordings, split_speech
from kws.training.tape import Entry, Tape, fingerprint
from kws.windows import Grid
from kws.word_folders import normal_word


@dataclass(frozen=True)
class Sources:
    data: Path
    speech: Path | None = None
    noise: Path | None = None
    rooms: Path | None = None


@dataclass(frozen=True)
class Material:
    keywords: tuple[str, ...]
    frontend: FrontEnd
    clips: list[Clip]  # the sources of `words`
    words: Tape  # each training clip, as it is and in several altered versions
    speech: Tape
    noise: Tape
    validation_windows: Tape
    validation_labels: Indices
    validation_speech: list[Stretch]
    key: str  # changes when any of the above does

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.keywords, UNKNOWN, SILENCE)

    def validation_batches(self, size: int = 256) -> Iterator[Codes]:
        tape, frames = self.validation_windows, np.arange(self.frontend.window_frames)[None]
        for start in range(0, len(tape), size):
            yield tape.gather(np.arange(start, min(start + size, len(tape))), frames)


def choose_keywords(clips: Sequence[Clip], asked: Sequence[str] | None) -> tuple[str, ...]:
    """Those asked for; else the ten commands if the data has them; else every word."""
    found = sorted({clip.word for clip in clips} - {UNKNOWN, SILENCE})
    if asked is None:
        asked = corpus.COMMANDS if set(corpus.COMMANDS) <= set(found) else found
    keywords = tuple(dict.fromkeys(map(normal_word, asked)))
    if not keywords:
        raise KwsError("there is no word to learn: name some with --words, each with its folder")
    if missing := [word for word in keywords if word not in found]:
        raise KwsError(
            f"there are no recordings of {', '.join(missing)}: the folders are "
            f"{', '.join(found[:40])} ({UNKNOWN} and {SILENCE} cannot be keywords)"
        )
    return keywords


def _with_validation(clips: list[Clip], keywords: Sequence[str]) -> list[Clip]:
    """Too few speakers can leave a word on one side only. Then takes are held out instead."""
    counts = Counter((clip.word, clip.split) for clip in clips)
    if all(counts[word, TRAIN] and counts[word, VALIDATION] for word in keywords):
        return clips
    log.warning("too few speakers to hold some out: validating on takes, which flatters the scores")
    seen: Counter[str] = Counter()
    resplit = []
    for clip in clips:
        seen[clip.word] += 1
        resplit.append(replace(clip, split=VALIDATION if seen[clip.word] % 5 == 0 else TRAIN))
    if scarce := [word for word in keywords if seen[word] < 5]:
        raise KwsError(f"too few recordings of {', '.join(scarce)}: each word needs at least 5")
    return resplit


def _thinned(clips: list[Clip], most_per_word: int) -> list[Clip]:
    by_word: dict[str, list[Clip]] = {}
    for clip in clips:
        by_word.setdefault(clip.word, []).append(clip)
    return [clip for own in by_word.values() for clip in own[:: -(-len(own) // most_per_word)]]


def prepare(
    sources: Sources,
    words: Sequence[str] | None,
    frontend: FrontEnd,
    cache: Path,
    versions: int = 1,
    most_per_word: int | None = None,
) -> Material:
    """Read the audio once, or reuse what an earlier run left in `cache`. Test clips stay unread."""
    clips = corpus.find_clips(sources.data)
    keywords = choose_keywords(clips, words)
    clips = _with_validation(corpus.without_official_test(clips), keywords)
    training = [clip for clip in clips if clip.split == TRAIN]
    if most_per_word:
        training = _thinned(training, most_per_word)
    validation = [clip for clip in clips if clip.split == VALIDATION]
    background = sources.data / corpus.BACKGROUND
    has_background = background.is_dir() and corpus.audio_files(background)
    noise, validation_noise = split_recordings(background if has_background else None)
    noise += map(Stretch, corpus.part_of(sources.noise, TRAIN) if sources.noise else [])
    speech, validation_speech = split_speech(sources.speech)
    room_files = corpus.part_of(sources.rooms, TRAIN) if sources.rooms else []
    recorder = Recorder(frontend, [room for _, room in corpus.readable(room_files)], seed=0)
    settings = fingerprint(
        room_files, __version__, frontend, frontend.bands, versions, recorder.seed
    )
    keys = []

    def tape(name: str, parts: Sequence[Stretch], entries: Iterator[Entry]) -> Tape:
        keys.append(fingerprint([part.path for part in parts], settings, [p[1:] for p in parts]))
        return Tape.cached(cache / f"{name}-{keys[-1]}", frontend.bands, entries)

    def clip_entries(chosen: list[Clip], subject: str, count: int) -> Iterator[Entry]:
        return recorder.words([clip.path for clip in chosen], subject, count)

    def validation_entries() -> Iterator[Entry]:
        yield from clip_entries(validation, "validation clips", 1)
        for codes, *_ in recorder.long(validation_noise, "validation noise", 1):
            for end in Grid.of(frontend).window_ends(len(codes), frontend.window_frames):
                yield Entry(codes[end - frontend.window_frames : end], -1)

    def whole(chosen: list[Clip]) -> list[Stretch]:
        return [Stretch(clip.path) for clip in chosen]

    word_tape = tape("words", whole(training), clip_entries(training, "words", versions))
    if lost := set(keywords) - {training[source].word for source in np.unique(word_tape.sources)}:
        raise KwsError(f"no recording of {', '.join(sorted(lost))} is readable: see the list above")
    windows = tape("validation", whole(validation) + validation_noise, validation_entries())
    labels = (*keywords, UNKNOWN, SILENCE)
    # A source of -1 is background noise, and picks the silence label at the end.
    label_of_source = [labels.index(clip.label(keywords)) for clip in validation] + [
        len(labels) - 1
    ]
    return Material(
        keywords=keywords,
        frontend=frontend,
        clips=training,
        words=word_tape,
        speech=tape("speech", speech, recorder.long(speech, "speech", versions)),
        noise=tape("noise", noise, recorder.noise(noise, (versions + 1) // 2)),
        validation_windows=windows,
        validation_labels=np.array(label_of_source)[windows.sources],
        validation_speech=validation_speech,
        key=fingerprint([], keys, keywords),
    )
