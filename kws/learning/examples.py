"""A few takes to a dataset that is large enough to train on."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from kws.arrays import Features
from kws.data import corpus
from kws.data.acoustics import made_up_calls
from kws.data.corpus import TRAIN, Clip
from kws.data.dataset import Dataset
from kws.data.extractor import FeatureExtractor
from kws.data.feature_store import Entry, FeatureStore
from kws.data.segments import Segment, split_speech
from kws.data.takes import Take
from kws.frontend import RATE_HZ, SILENT_FEATURE, FrontEnd
from kws.labels import SILENCE, UNKNOWN
from kws.learning import negatives
from kws.learning.hard_negatives import hard_negative
from kws.learning.request import Request
from kws.learning.retakes import retake
from kws.model import load_window
from kws.word_folders import word_of

_WORD_VERSIONS = 600  # of each word, over all of its takes
_RETAKES = 3  # of each version
_HARD_NEGATIVES = 6000
_CALLS = 120  # they stand in for the animals and babies of real noise
_SHORTEST_WINDOW_S, _LONGEST_WINDOW_S = 1.0, 2.0
_SLOWEST = 1.4  # other speakers take up to this many times as long
_SLACK_S = 0.3  # so that the word lies whole in several windows


def window_frames_for(takes: Sequence[Take], frontend: FrontEnd) -> int:
    """A second, or more if a word needs it."""
    words = {take.word for take in takes} - {UNKNOWN}
    longest = max(np.quantile([t.seconds for t in takes if t.word == word], 0.7) for word in words)
    seconds = min(max(_SLOWEST * longest + _SLACK_S, _SHORTEST_WINDOW_S), _LONGEST_WINDOW_S)
    return round(seconds * RATE_HZ / frontend.step_samples / 8) * 8 + 1  # strides divide evenly


def prepare_examples(
    taught: Sequence[Take],
    held_out: Sequence[Take],
    unknown: Sequence[Path],
    keywords: tuple[str, ...],
    request: Request,
    work: Path,
) -> Dataset:
    """Every second of the `unknown` recordings is taught as running speech."""
    rng = np.random.default_rng(request.seed)
    frontend = load_window().frontend
    frames = window_frames_for(taught, frontend)
    extractor = FeatureExtractor(frontend, [], request.seed)
    speech, validation_speech = split_speech(request.speech)
    speech += map(Segment, unknown)
    noise = [Segment(path) for path in _noise_files(request)]
    sentences, lone_words = negatives.chatter(frontend, rng)
    made_up = [*negatives.generated_speech(rng), *sentences * 2]  # twice, for a fair share
    calls = [Entry(frontend.features(made_up_calls(rng)), -1) for _ in range(_CALLS)]

    calls += negatives.cries(lone_words, rng)

    def store(name: str, made: Iterable[Entry]) -> FeatureStore:
        return FeatureStore.cached(work / name, frontend.bands, made)

    def some_speech() -> Features:
        features = made_up[rng.integers(len(made_up))]
        return features[rng.integers(len(features) - frames) :][:frames]

    entries = _versions(taught, extractor)
    spoken = [entry for entry in entries if taught[entry.source].word != UNKNOWN]
    entries += [retake(entry, some_speech(), rng) for entry in spoken * _RETAKES]
    clips = [Clip(take.path, take.word, "") for take in taught]

    def hard_negatives(count: int) -> list[Entry]:
        return [
            hard_negative(spoken[n], some_speech(), rng)
            for n in rng.integers(len(spoken), size=count)
        ]

    others = [("_hard_negatives", hard_negatives(_HARD_NEGATIVES)), ("_nonsense", lone_words)]
    for word, made in [*others, *negatives.generated_words(keywords, rng)]:
        entries += (entry._replace(source=len(clips)) for entry in made)
        clips.append(Clip(Path(), word, ""))

    # Held-out takes in altered versions, and fresh hard negatives, to check float against int8.
    checks = _versions(held_out, extractor, _WORD_VERSIONS // 3)
    labels = [(*keywords, UNKNOWN).index(held_out[entry.source].word) for entry in checks]
    checks += hard_negatives(len(checks))
    labels += [len(keywords)] * (len(checks) - len(labels))

    generated = (Entry(features, -1) for features in made_up)
    return Dataset(
        keywords=keywords,
        frontend=frontend,
        window_frames=frames,
        clips=clips,
        words=store("words", entries),
        speech=store("speech", itertools.chain(generated, extractor.long(speech, "speech", 2))),
        noise=store("noise", itertools.chain(extractor.noise(noise, 1), calls)),
        validation_windows=store("checks", [_centred(e, frames) for e in checks]),
        validation_labels=np.array(labels),
        validation_speech=validation_speech,
        key="",
    )


def _noise_files(request: Request) -> list[Path]:
    files = corpus.part_of(request.noise, TRAIN) if request.noise else []
    for folder in sorted(request.data.iterdir()) if request.data else []:
        if folder.is_dir() and word_of(folder) in (corpus.BACKGROUND, SILENCE):
            files += corpus.audio_files(folder)
    return files


def _versions(
    takes: Sequence[Take], extractor: FeatureExtractor, total: int = _WORD_VERSIONS
) -> list[Entry]:
    step, counts = extractor.frontend.step_samples, Counter(take.word for take in takes)
    entries: list[Entry] = []
    for source, take in enumerate(takes):
        versions = min(max(2, total // counts[take.word]), 60)
        bounds = take.start // step, take.end // step
        entries += extractor.versions(take.samples, bounds, source, versions)
    return entries


def _centred(entry: Entry, frames: int) -> Entry:
    start = (entry.word_start + entry.word_end - frames) // 2 + frames
    padded = np.pad(entry.features, ((frames, frames), (0, 0)), constant_values=SILENT_FEATURE)
    return Entry(padded[start : start + frames], entry.source)
