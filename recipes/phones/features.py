"""Transcribed speech to feature stores: each utterance as it is, then in altered versions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kws.arrays import Floats, Indices
from kws.atomic import replacing
from kws.audio.files import read_file
from kws.data import acoustics
from kws.data.feature_store import Entry, FeatureStore, fingerprint
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd, power_from_features
from kws.phones.inventory import tokens, words_of
from kws.phones.lexicon import Lexicon
from recipes.phones.align import Aligner
from recipes.phones.corpus import Transcripts

_CONTEXT_FRAMES = 20  # of the recording's own background, kept on each side of the speech


@dataclass(frozen=True)
class Utterances:
    store: FeatureStore  # an entry's word is all of its speech
    labels: list[Indices]  # by source: [phones, 2], each phone and its position. May be empty
    # By source: [words, 2], where each starts and ends in the first version. May be empty
    word_frames: list[Indices]
    versions: int


def speech_bounds(samples: Floats, frontend: FrontEnd) -> tuple[int, int]:
    """The frames from the first sound of speech to the last."""
    loudness = (
        power_from_features(frontend.features(np.pad(samples, (0, RATE_HZ // 10)))) ** 0.3
    ).sum(1)
    loudness = np.convolve(loudness, np.ones(3), "same")
    background = np.quantile(loudness, 0.1)
    loud = np.flatnonzero(loudness >= background + 0.14 * (loudness.max() - background))
    return int(loud[0]), int(loud[-1]) + 1


def _across_a_room(samples: Floats, rooms: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """Perhaps. Many measured responses are of halls, so each is damped to a home's."""
    if rng.random() < 0.4:
        response = rooms[int(rng.integers(len(rooms)))]
        tail = response[np.abs(response).argmax() :][: RATE_HZ // 2]
        damped = tail * 10 ** (-3 * np.arange(len(tail)) / RATE_HZ / rng.uniform(0.3, 1.2))
        damped *= 10 ** (rng.uniform(-10, 6) / 20) / np.linalg.norm(damped)
        samples = acoustics.in_room(samples, np.append(1, damped).astype(np.float32))
    if rng.random() < 0.08:  # an overdriven microphone
        limit = np.abs(samples).max() / rng.uniform(1.5, 5)
        samples = samples.clip(-limit, limit)
    return samples


def _trimmed(path: Path, frontend: FrontEnd) -> tuple[Floats, int, int]:
    """The speech with a little background, and the frames where it starts and ends."""
    samples, step = read_file(path), frontend.step_samples
    start, end = speech_bounds(samples, frontend)
    first = max(0, start - _CONTEXT_FRAMES)
    return samples[first * step : (end + _CONTEXT_FRAMES) * step], start - first, end - first


def _entries(
    paths: Sequence[Path], frontend: FrontEnd, rooms: Sequence[Floats], versions: int
) -> Iterator[Entry]:
    for source, path in enumerate(paths):
        rng = np.random.default_rng([len(paths), source])
        samples, start, end = _trimmed(path, frontend)
        yield Entry(frontend.features(samples), source, start, end)
        for _ in range(versions - 1):
            speed = float(np.exp(rng.uniform(-0.16, 0.22)))  # the fastest make adults children
            altered = _across_a_room(acoustics.at_speed(samples, speed), rooms, rng)
            yield Entry(
                frontend.features(altered), source, round(start / speed), round(end / speed)
            )


def _labels(texts: Sequence[str], lexicon: Lexicon) -> Iterator[list[tuple[int, int]]]:
    for text in texts:
        try:
            yield tokens(lexicon.pronounce(text)[0])
        except KwsError:
            yield []


def _word_frames(
    paths: Sequence[Path], labels: Sequence[Indices], frontend: FrontEnd
) -> Iterator[list[list[int]]]:
    align = Aligner()
    for path, own in zip(paths, labels, strict=True):
        words = words_of(own.tolist())
        times = align(_trimmed(path, frontend)[0], words) if len(words) > 1 else []
        yield [[round(sample / frontend.step_samples) for sample in word] for word in times]


def _cached_pairs(path: Path, rows: Iterable[Sequence[Sequence[int]]]) -> list[Indices]:
    if not path.exists():
        with replacing(path) as stream:
            stream.write(json.dumps(list(rows)).encode())
    return [np.array(own, np.int64).reshape(-1, 2) for own in json.loads(path.read_bytes())]


def utterances(
    transcripts: Transcripts,
    stem: Path,
    frontend: FrontEnd,
    lexicon: Lexicon,
    rooms: Sequence[Floats] = (),
    versions: int = 1,
) -> Utterances:
    """Kept in files that begin with `stem`, for later runs."""
    paths, texts = list(transcripts), list(transcripts.values())
    stem = stem.with_name(f"{stem.name}-{fingerprint(paths, texts, versions)}")
    store = FeatureStore.cached(stem, frontend.bands, _entries(paths, frontend, rooms, versions))
    labels = _cached_pairs(stem.with_suffix(".json"), _labels(texts, lexicon))
    aligned = _word_frames(paths, labels, frontend) if versions > 1 else ()  # only to be cut
    words = _cached_pairs(stem.with_suffix(".words.json"), aligned)
    return Utterances(store, labels, words, versions)
