"""What a network learns from and is checked on: folders of audio, as feature stores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kws import __version__
from kws.arrays import Features, Indices
from kws.data import corpus
from kws.data.corpus import TRAIN, VALIDATION, Clip, log
from kws.data.extractor import FeatureExtractor
from kws.data.feature_store import Entry, FeatureStore, fingerprint
from kws.data.segments import Segment, split_recordings, split_speech
from kws.errors import KwsError
from kws.frontend import FrontEnd
from kws.labels import SILENCE, UNKNOWN, normal_word
from kws.windows import Grid

VERSIONS = 6  # of each recording in the cache: itself, and five at other speeds and in other rooms
_ENOUGH_CLIP_VERSIONS = 250_000  # a large data set has variety of its own, and gets fewer


@dataclass(frozen=True)
class Sources:
    data: Path
    speech: Path | None = None
    noise: Path | None = None
    rooms: Path | None = None


@dataclass(frozen=True)
class Dataset:
    keywords: tuple[str, ...]
    frontend: FrontEnd
    window_frames: int
    clips: list[Clip]  # the sources of `words`
    words: FeatureStore  # each training clip, as it is and in several altered versions
    speech: FeatureStore
    noise: FeatureStore
    validation_windows: FeatureStore
    validation_labels: Indices
    validation_speech: list[Segment]
    key: str  # changes when any of the above does

    @property
    def labels(self) -> tuple[str, ...]:
        return (*self.keywords, UNKNOWN, SILENCE)

    def validation_batches(self, size: int = 256) -> Iterator[Features]:
        store, frames = self.validation_windows, np.arange(self.window_frames)[None]
        for start in range(0, len(store), size):
            yield store.gather(np.arange(start, min(start + size, len(store))), frames)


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
    window_frames: int,
    cache: Path,
    versions: int = 1,
    most_per_word: int | None = None,
) -> Dataset:
    """Read the audio once, or reuse what an earlier run left in `cache`. Test clips stay unread."""
    clips = corpus.find_clips(sources.data)
    keywords = choose_keywords(clips, words)
    clips = _with_validation(corpus.without_official_test(clips), keywords)
    training = [clip for clip in clips if clip.split == TRAIN]
    if most_per_word:
        training = _thinned(training, most_per_word)
    versions = min(versions, max(2, _ENOUGH_CLIP_VERSIONS // len(training)))
    validation = [clip for clip in clips if clip.split == VALIDATION]
    background = sources.data / corpus.BACKGROUND
    has_background = background.is_dir() and corpus.audio_files(background)
    noise, validation_noise = split_recordings(background if has_background else None)
    noise += map(Segment, corpus.part_of(sources.noise, TRAIN) if sources.noise else [])
    speech, validation_speech = split_speech(sources.speech)
    room_files = corpus.part_of(sources.rooms, TRAIN) if sources.rooms else []
    extractor = FeatureExtractor(
        frontend, [room for _, room in corpus.readable(room_files)], seed=0
    )
    settings = fingerprint(
        room_files, __version__, frontend, frontend.bands, window_frames, versions, extractor.seed
    )
    keys = []

    def store(name: str, parts: Sequence[Segment], entries: Iterator[Entry]) -> FeatureStore:
        keys.append(fingerprint([part.path for part in parts], settings, [p[1:] for p in parts]))
        return FeatureStore.cached(cache / f"{name}-{keys[-1]}", frontend.bands, entries)

    def clip_entries(chosen: list[Clip], subject: str, count: int) -> Iterator[Entry]:
        return extractor.words([clip.path for clip in chosen], window_frames, subject, count)

    def validation_entries() -> Iterator[Entry]:
        yield from clip_entries(validation, "validation clips", 1)
        for features, *_ in extractor.long(validation_noise, "validation noise", 1):
            for end in Grid.of(frontend).window_ends(len(features), window_frames):
                yield Entry(features[end - window_frames : end], -1)

    def whole(chosen: list[Clip]) -> list[Segment]:
        return [Segment(clip.path) for clip in chosen]

    word_store = store("words", whole(training), clip_entries(training, "words", versions))
    if lost := set(keywords) - {training[source].word for source in np.unique(word_store.sources)}:
        raise KwsError(f"no recording of {', '.join(sorted(lost))} is readable: see the list above")
    windows = store("validation", whole(validation) + validation_noise, validation_entries())
    labels = (*keywords, UNKNOWN, SILENCE)
    # A source of -1 is background noise, and picks the silence label at the end.
    label_of_source = [labels.index(clip.label(keywords)) for clip in validation] + [
        len(labels) - 1
    ]
    return Dataset(
        keywords=keywords,
        frontend=frontend,
        window_frames=window_frames,
        clips=training,
        words=word_store,
        speech=store("speech", speech, extractor.long(speech, "speech", versions)),
        noise=store("noise", noise, extractor.noise(noise, (versions + 1) // 2)),
        validation_windows=windows,
        validation_labels=np.array(label_of_source)[windows.sources],
        validation_speech=validation_speech,
        key=fingerprint([], keys, keywords),
    )
