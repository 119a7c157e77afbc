"""Recordings as people save them, to takes in which the word has been found."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kws.arrays import Features, Floats, Indices, Reals
from kws.data import corpus
from kws.data.corpus import log
from kws.data.segments import Segment
from kws.errors import KwsError
from kws.frontend import RATE_HZ, SILENT_FEATURE, STEPS_PER_DB, FrontEnd
from kws.labels import SILENCE, UNKNOWN
from kws.word_folders import SAVED_PREFIXES

FEWEST_TAKES = 3
_FEWEST_HURRIED_TAKES = 5
LONGEST_WORD_S = 1.9
_SHORTEST_WORD_S = 0.1
_LONGEST_PAUSE_S = 0.45  # within a phrase
_HURRIED_PAUSE_S = 0.2  # between takes that come in a run
_CONTEXT_S = 0.6
_ABOVE_BACKGROUND_DB, _BELOW_PEAK_DB = 9, 28
_LEAST_PROMINENCE_DB = 1.5
_ALL_WORD_FRAMES = 60
_FAINTEST_TAKE_DB = 45  # below the file's peak
_LEAST_STRENGTH = 0.3  # of a file's strong utterances; clicks and breaths have less


@dataclass(frozen=True)
class Take:
    path: Path
    word: str
    samples: Floats  # the word, with some of what was recorded around it
    start: int  # samples
    end: int

    @property
    def seconds(self) -> float:
        return (self.end - self.start) / RATE_HZ


class FoundTakes(NamedTuple):
    takes: list[Take]
    words: list[str]  # that have folders
    unknown: list[Path]  # in which nothing may fire, from start to end


def _prominence(features: Features, below_peak_db: float = _BELOW_PEAK_DB) -> Floats:
    """Per frame, the mean over bands of the decibels by which it stands out."""
    if len(features) < 3:
        return np.zeros(0, np.float32)
    decibels = features.astype(np.float32) / STEPS_PER_DB
    decibels[1:-1] = (decibels[:-2] + decibels[1:-1] + decibels[2:]) / 3
    levels = decibels.mean(axis=1)
    # Digital silence is padding and says nothing of the background, unless the rest is all word.
    recorded = levels > SILENT_FEATURE / STEPS_PER_DB + 1
    all_word = recorded.sum() < 0.9 * len(levels) and recorded.sum() < _ALL_WORD_FRAMES
    background = np.quantile(
        decibels if all_word or not recorded.any() else decibels[recorded],
        0.1 if all_word else 0.25,
        axis=0,
    )
    # Each band is judged by its own peak, so that a faint "s" counts beside a loud vowel.
    floor = np.maximum(background + _ABOVE_BACKGROUND_DB, decibels.max(axis=0) - below_peak_db)
    prominence: Floats = np.maximum(decibels - floor, 0).mean(axis=1, dtype=np.float32)
    return prominence


def _utterances(
    loudness: Floats, frontend: FrontEnd, pause_s: float = _LONGEST_PAUSE_S
) -> list[Indices]:
    """The active frames of each."""
    if loudness.max(initial=0) < _LEAST_PROMINENCE_DB:
        return []
    active = np.flatnonzero(loudness > 0.04 * loudness.max())
    pause = pause_s * RATE_HZ / frontend.step_samples
    return np.split(active, np.flatnonzero(np.diff(active) > pause) + 1)


def split_at_pauses(samples: Floats, frontend: FrontEnd) -> list[Floats]:
    """A part for each utterance that could be a take. A recording of just one stays whole."""
    loudness = _prominence(frontend.features(samples), _FAINTEST_TAKE_DB)
    utterances = _utterances(loudness, frontend)
    if len(utterances) < 2:
        return _split_hurried(samples, frontend)
    # The root counts length for more than level, so that a take from across the room stays.
    strengths = np.array([np.sqrt(loudness[frames]).sum() for frames in utterances])
    fits = _seconds(utterances, frontend) <= LONGEST_WORD_S
    ranked = np.sort(strengths[fits] if fits.any() else strengths)
    least = _LEAST_STRENGTH * ranked[np.searchsorted(ranked.cumsum(), ranked.sum() / 2)]
    found = []
    for part, strength, short in zip(
        _around(samples, utterances, frontend), strengths, fits, strict=True
    ):
        if not short:  # the background may have changed: judge it by its own
            found += split_at_pauses(part, frontend)
        elif strength >= least:
            found.append(part)
    return found if len(found) > 1 else [samples]


def _split_hurried(samples: Floats, frontend: FrontEnd) -> list[Floats]:
    """At shorter pauses, if they come regularly: those of a phrase or a sentence do not."""
    utterances = _utterances(_prominence(frontend.features(samples)), frontend, _HURRIED_PAUSE_S)
    if len(utterances) < _FEWEST_HURRIED_TAKES:
        return [samples]
    low, high = np.quantile(_seconds(utterances, frontend), [0.2, 0.8])
    return _around(samples, utterances, frontend) if high <= 1.6 * low else [samples]


def _seconds(utterances: list[Indices], frontend: FrontEnd) -> Reals:
    return np.array([np.ptp(frames) * frontend.step_samples / RATE_HZ for frames in utterances])


def _around(samples: Floats, utterances: list[Indices], frontend: FrontEnd) -> list[Floats]:
    middles = [(one[-1] + after[0]) // 2 for one, after in itertools.pairwise(utterances)]
    return np.split(samples, np.array(middles) * frontend.step_samples)


def find_word(samples: Floats, frontend: FrontEnd) -> tuple[int, int] | None:
    """The samples between which the most prominent utterance lies, if there is one."""
    loudness = _prominence(frontend.features(samples))
    if not (utterances := _utterances(loudness, frontend)):
        return None
    best = max(utterances, key=lambda frames: loudness[frames].sum())
    # A click or a breath beside the word is short and weak: it falls outside these quantiles.
    total = np.cumsum(loudness[best])
    first, last = best[np.searchsorted(total, np.array([0.005, 0.99]) * total[-1])]
    start, end = (
        first * frontend.step_samples,
        last * frontend.step_samples + frontend.frame_samples,
    )
    return (int(start), int(end)) if end - start >= _SHORTEST_WORD_S * RATE_HZ else None


def cut_take(path: Path, word: str, samples: Floats, frontend: FrontEnd) -> Take:
    bounds = find_word(samples, frontend)
    if bounds is None:
        raise KwsError("no word stands out from the background")
    start, end = bounds
    context = int(_CONTEXT_S * RATE_HZ)
    first = max(0, start - context)
    take = Take(path, word, samples[first : end + context].copy(), start - first, end - first)
    if take.seconds > LONGEST_WORD_S:
        raise KwsError(f"the speech lasts {take.seconds:.1f} s, over the {LONGEST_WORD_S} s limit")
    return take


def load_takes(data: Path, frontend: FrontEnd, known: Iterable[str] = ()) -> FoundTakes:
    """What is usable in `data`. Whatever is skipped is named."""
    folders = corpus.word_folders(data, known)
    found = FoundTakes([], [], [])
    seen: dict[bytes, tuple[Path, str]] = {}
    for word in dict.fromkeys(folders.values()):
        if word == SILENCE:
            continue  # read later, as background noise
        own = [folder for folder in folders if folders[folder] == word]
        paths = [path for folder in own for path in corpus.labelled_files(folder)]
        if word != UNKNOWN:
            if not paths:
                raise KwsError(f"{own[0]} is empty: record {word!r} into it, or remove it")
            found.words.append(word)
        for path, samples in _read(paths, word):
            twin, said = seen.setdefault(hashlib.sha256(samples.tobytes()).digest(), (path, word))
            if said != word and samples.any():
                raise KwsError(f"{twin} and {path} are the same recording: remove one")
            if twin != path:  # a copy could end up both taught and held out
                log.warning("skipped: %s: a copy of %s", path, twin)
                continue
            if word == UNKNOWN:
                found.unknown.append(path)
            else:
                found.takes.extend(_takes_in(path, word, samples, frontend))
    return found._replace(takes=_without_outliers(found.takes))


def _read(paths: list[Path], word: str) -> Iterator[tuple[Path, Floats]]:
    if word != UNKNOWN:
        return ((paths[index], samples) for index, samples in corpus.readable(paths))
    # These may last hours, and are streamed whole later: their first minute shows a copy.
    return (
        (path, piece) for path in paths for piece in itertools.islice(Segment(path).pieces(), 1)
    )


def _takes_in(path: Path, word: str, samples: Floats, frontend: FrontEnd) -> list[Take]:
    one_event = path.name.startswith(SAVED_PREFIXES)  # anything else in it is other speech
    parts = [samples] if one_event else split_at_pauses(samples, frontend)
    takes = []
    for number, part in enumerate(parts, 1):
        try:
            takes.append(cut_take(path, word, part, frontend))
        except KwsError as error:
            which = f", utterance {number} of {len(parts)}" * (len(parts) > 1)
            log.warning("skipped: %s%s: %s", path, which, error)
    if len(takes) > 1:
        log.info("found %d takes in %s", len(takes), path)
    return takes


def _without_outliers(takes: list[Take]) -> list[Take]:
    """A take far longer than its fellows holds something besides the word.

    A far shorter one, beside others in its file, is some other sound.
    """
    words = {take.word for take in takes}
    usual_s = {w: np.median([take.seconds for take in takes if take.word == w]) for w in words}
    in_file = Counter(take.path for take in takes)
    kept = []
    for take in takes:
        ratio = take.seconds / usual_s[take.word]
        if ratio > 2:
            log.warning("skipped: %s: twice as long as the word's other takes", take.path)
        elif ratio < 0.5 and in_file[take.path] > 1:
            log.warning("skipped: a sound in %s: half as long as the word's takes", take.path)
        else:
            kept.append(take)
    return kept
