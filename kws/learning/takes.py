"""Recordings as people save them, to takes in which the word has been found."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kws.arrays import Codes, Floats
from kws.errors import KwsError
from kws.frontend import CODES_PER_DB, RATE_HZ, SILENT_CODE, FrontEnd
from kws.smoothing import SILENCE, UNKNOWN
from kws.training import corpus
from kws.training.corpus import log

FEWEST_TAKES = 5
LONGEST_WORD_S = 1.9
_SHORTEST_WORD_S = 0.1
_LONGEST_PAUSE_S = 0.45  # within a phrase
_CONTEXT_S = 0.6
_ABOVE_BACKGROUND_DB, _BELOW_PEAK_DB = 9, 28
_LEAST_PROMINENCE_DB = 1.5
_ALL_WORD_FRAMES = 60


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


def _prominence(codes: Codes) -> Floats:
    """Per frame, the mean over bands of the decibels by which it stands out."""
    if len(codes) < 3:
        return np.zeros(0, np.float32)
    decibels = codes.astype(np.float32) / CODES_PER_DB
    decibels[1:-1] = (decibels[:-2] + decibels[1:-1] + decibels[2:]) / 3
    levels = decibels.mean(axis=1)
    # Digital silence is padding and says nothing of the background, unless the rest is all word.
    recorded = levels > SILENT_CODE / CODES_PER_DB + 1
    all_word = recorded.sum() < 0.9 * len(levels) and recorded.sum() < _ALL_WORD_FRAMES
    background = np.quantile(
        decibels if all_word or not recorded.any() else decibels[recorded],
        0.1 if all_word else 0.25,
        axis=0,
    )
    # Each band is judged by its own peak, so that a faint "s" counts beside a loud vowel.
    floor = np.maximum(background + _ABOVE_BACKGROUND_DB, decibels.max(axis=0) - _BELOW_PEAK_DB)
    prominence: Floats = np.maximum(decibels - floor, 0).mean(axis=1)
    return prominence


def find_word(samples: Floats, frontend: FrontEnd) -> tuple[int, int] | None:
    """The samples between which the most prominent utterance lies, if there is one."""
    loudness = _prominence(frontend.codes(samples))
    active = np.flatnonzero(loudness > 0.04 * loudness.max(initial=0))
    if loudness.max(initial=0) < _LEAST_PROMINENCE_DB:
        return None
    pause = _LONGEST_PAUSE_S * RATE_HZ / frontend.step_samples
    utterances = np.split(active, np.flatnonzero(np.diff(active) > pause) + 1)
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
    if take.seconds > LONGEST_WORD_S and word != UNKNOWN:
        raise KwsError(f"the speech lasts {take.seconds:.1f} s, over the {LONGEST_WORD_S} s limit")
    return take


def load_takes(data: Path, frontend: FrontEnd) -> tuple[list[Take], list[str]]:
    """The usable takes in `data`, and the words it has folders for. Skipped files are named."""
    takes: dict[bytes, Take] = {}
    folders: dict[str, Path] = {}
    for folder, word in corpus.word_folders(data).items():
        if word in folders:
            raise KwsError(f"{folders[word]} and {folder} are the same word: merge them")
        folders[word] = folder
        paths = corpus.audio_files(folder)
        if word == SILENCE:
            continue  # read later, as background noise
        if not paths and word != UNKNOWN:
            raise KwsError(f"{folder} is empty: record {word!r} into it, or remove it")
        for index, samples in corpus.readable(paths):
            try:
                take = cut_take(paths[index], word, samples, frontend)
            except KwsError as error:
                log.warning("skipped: %s: %s", paths[index], error)
                continue
            twin = takes.setdefault(hashlib.sha256(samples.tobytes()).digest(), take)
            if twin.word != word:
                raise KwsError(f"{twin.path} and {take.path} are the same recording: remove one")
            if twin is not take:  # a copy could end up both taught and held out
                log.warning("skipped: %s: a copy of %s", take.path, twin.path)
    words = [word for word in folders if word not in (UNKNOWN, SILENCE)]
    return _without_outliers(list(takes.values())), words


def _without_outliers(takes: list[Take]) -> list[Take]:
    """A take far longer than its fellows holds something besides the word."""
    words = {take.word for take in takes}
    usual_s = {w: np.median([take.seconds for take in takes if take.word == w]) for w in words}
    kept = []
    for take in takes:
        if take.word == UNKNOWN or take.seconds <= 2 * usual_s[take.word]:
            kept.append(take)
        else:
            log.warning("skipped: %s: twice as long as the word's other takes", take.path)
    return kept
