"""What a network learns from and is checked on: folders of audio, turned into tapes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from kws import __version__
from kws.arrays import Codes, Floats, Indices
from kws.audio.files import stream_file
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd
from kws.smoothing import SILENCE, UNKNOWN
from kws.training import acoustics, corpus
from kws.training.corpus import TEST, TRAIN, VALIDATION, Clip, log
from kws.training.tape import Entry, Tape, fingerprint, word_bounds
from kws.windows import Grid, fit_clip

_HELD_OUT = 0.2
_MADE_UP_NOISES = 200
_PIECE_SAMPLES = 60 * RATE_HZ


@dataclass(frozen=True)
class Sources:
    data: Path
    speech: Path | None = None
    noise: Path | None = None
    rooms: Path | None = None


class Stretch(NamedTuple):
    """Part of a long recording, as fractions of its length."""

    path: Path
    start: float = 0.0
    stop: float = 1.0

    def pieces(self) -> Iterator[Floats]:
        """About a minute at a time, so that a recording of hours fits in memory."""
        try:
            whole = self.start == 0 and self.stop == 1
            total = 2**62 if whole else sum(map(len, stream_file(self.path)))
            first, last, position = int(self.start * total), int(self.stop * total), 0
            held: list[Floats] = []
            for block in stream_file(self.path):
                held.append(block[max(0, first - position) : max(0, last - position)])
                position += len(block)
                if sum(map(len, held)) >= _PIECE_SAMPLES:
                    yield np.concatenate(held)
                    held = []
            if sum(map(len, held)):
                yield np.concatenate(held)
        except (KwsError, OSError) as error:
            log.warning("skipped: %s", error)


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


def split_recordings(folder: Path | None) -> tuple[list[Stretch], list[Stretch]]:
    """Training and validation parts of long recordings. A `test` folder is never read."""
    if folder is None:
        return [], []
    files = corpus.part_of(folder, TRAIN)
    if (folder / VALIDATION).is_dir():
        return [*map(Stretch, files)], [*map(Stretch, corpus.part_of(folder, VALIDATION))]
    # LibriSpeech names begin with the reader, so grouping by that keeps speakers apart.
    groups = {path: path.stem.split("-")[0] for path in files}
    names = sorted(set(groups.values()))
    if len(names) < 10:
        # Cut before any window is, so that no two overlapping windows straddle the split.
        cut = 1 - _HELD_OUT
        return [Stretch(path, 0, cut) for path in files], [Stretch(path, cut) for path in files]
    held = set(names[:: round(1 / _HELD_OUT)])
    return (
        [Stretch(path) for path in files if groups[path] not in held],
        [Stretch(path) for path in files if groups[path] in held],
    )


def choose_keywords(clips: Sequence[Clip], asked: Sequence[str] | None) -> tuple[str, ...]:
    """Those asked for; else the ten commands if the data has them; else every word."""
    found = sorted({clip.word for clip in clips} - {UNKNOWN, SILENCE})
    if asked is None:
        asked = corpus.COMMANDS if set(corpus.COMMANDS) <= set(found) else found
    keywords = tuple(dict.fromkeys(map(corpus.normal_word, asked)))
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


def _progress(paths: Sequence[Path], subject: str) -> Iterator[tuple[int, Floats]]:
    return corpus.readable(
        tqdm(paths, f"reading {subject}", unit="file", disable=None, leave=False)
    )


@dataclass(frozen=True)
class Recorder:
    """Makes the entries of tapes: each recording as it is, then in altered versions."""

    frontend: FrontEnd
    rooms: Sequence[Floats]
    seed: int

    def word(self, samples: Floats, source: int, versions: int) -> Iterator[Entry]:
        clip = fit_clip(samples, self.frontend.window_samples)
        return self.versions(clip, None, source, versions)

    def versions(
        self, clip: Floats, bounds: tuple[int, int] | None, source: int, count: int
    ) -> Iterator[Entry]:
        """`bounds` are the word's frames, if they are already known."""
        rng = np.random.default_rng([self.seed, source])
        codes = self.frontend.codes(clip)
        start, end = bounds or word_bounds(codes)
        yield Entry(codes, source, start, end)
        for _ in range(count - 1):
            speed = rng.uniform(0.86, 1.16)
            altered = acoustics.through_channel(acoustics.at_speed(clip, speed), self.rooms, rng)
            codes = self.frontend.codes(altered[: len(clip) * 3 // 2])
            yield Entry(codes, source, round(start / speed), round(end / speed))

    def long(self, stretches: Sequence[Stretch], subject: str, versions: int) -> Iterator[Entry]:
        rng = np.random.default_rng([self.seed, len(stretches)])
        shown = tqdm(stretches, f"reading {subject}", unit="file", disable=None, leave=False)
        for source, stretch in enumerate(shown):
            for piece in stretch.pieces():
                yield Entry(self.frontend.codes(piece), source)
                for _ in range(versions - 1):
                    altered = acoustics.at_speed(piece, rng.uniform(0.8, 1.2))
                    altered = acoustics.through_channel(altered, self.rooms, rng)
                    yield Entry(self.frontend.codes(altered), source)

    def noise(self, stretches: Sequence[Stretch], versions: int) -> Iterator[Entry]:
        yield from self.long(stretches, "noise", versions)
        rng = np.random.default_rng(self.seed)
        for _ in range(_MADE_UP_NOISES):
            yield Entry(self.frontend.codes(acoustics.made_up_noise(rng)), -1)


def prepare(
    sources: Sources,
    words: Sequence[str] | None,
    frontend: FrontEnd,
    cache: Path,
    versions: int = 1,
    seed: int = 0,
) -> Material:
    """Read the audio once, or reuse what an earlier run left in `cache`. Test clips stay unread."""
    clips = corpus.find_clips(sources.data)
    keywords = choose_keywords(clips, words)
    if corpus.has_lists(sources.data):
        clips = [clip for clip in clips if clip.split != TEST]
    clips = _with_validation(clips, keywords)
    training = [clip for clip in clips if clip.split == TRAIN]
    validation = [clip for clip in clips if clip.split == VALIDATION]
    background = sources.data / corpus.BACKGROUND
    has_background = background.is_dir() and corpus.audio_files(background)
    noise, validation_noise = split_recordings(background if has_background else None)
    noise += map(Stretch, corpus.part_of(sources.noise, TRAIN) if sources.noise else [])
    speech, validation_speech = split_recordings(sources.speech)
    room_files = corpus.part_of(sources.rooms, TRAIN) if sources.rooms else []
    recorder = Recorder(frontend, [room for _, room in corpus.readable(room_files)], seed)
    settings = fingerprint(room_files, __version__, frontend, frontend.bands, versions, seed)
    keys = []

    def tape(name: str, parts: Sequence[Stretch], entries: Iterator[Entry]) -> Tape:
        keys.append(fingerprint([part.path for part in parts], settings, [p[1:] for p in parts]))
        return Tape.cached(cache / f"{name}-{keys[-1]}", frontend.bands, entries)

    def clip_entries(chosen: list[Clip], subject: str, count: int) -> Iterator[Entry]:
        for source, samples in _progress([clip.path for clip in chosen], subject):
            yield from recorder.word(samples, source, count)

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
