"""A folder of labelled audio, as examples with a class and a speaker."""

import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from kws.arrays import Indices
from kws.data import corpus
from kws.data.corpus import Clip
from kws.data.dataset import choose_keywords
from kws.errors import KwsError
from kws.frontend import RATE_HZ
from kws.labels import SILENCE, UNKNOWN, normal_word
from kws.windows import DEFAULT_HOP_S, Grid

log = logging.getLogger(__name__)

UNKNOWN_MODES = ("whole", "balanced", "none")
_SEGMENT_SAMPLES = 10 * RATE_HZ


class Example(NamedTuple):
    path: Path
    label: str
    speaker: str
    start: int = 0  # samples
    stop: int | None = None


def find_examples(
    data: Path, words: Sequence[str] | None = None, commonest: int | None = None
) -> list[Example]:
    """Every readable clip but official test ones: comparing models is a way of choosing one."""
    clips = _flat_clips(data) or corpus.find_clips(data)
    if 0 < len(others := corpus.without_official_test(clips)) < len(clips):
        log.info("leaving the test clips unread")
        clips = others
    if commonest:
        sizes = Counter(clip.word for clip in clips if clip.word not in (UNKNOWN, SILENCE))
        words = [word for word, _ in sizes.most_common(commonest)]
    keywords = choose_keywords(clips, words)
    paths = tqdm([clip.path for clip in clips], "checking", unit="file", disable=None, leave=False)
    sound = [_with_takes_together(clips[index]) for index, _ in corpus.readable(paths)]
    examples = [Example(clip.path, clip.label(keywords), clip.speaker) for clip in sound]
    return [*examples, *_silences(data / corpus.BACKGROUND)]


def select(examples: Sequence[Example], unknown: str, seed: int) -> Indices:
    """The examples that remain with `unknown` kept whole, cut to the words' mean size, or gone."""
    labels = np.array([example.label for example in examples], str)
    is_word = ~np.isin(labels, (UNKNOWN, SILENCE))
    kept = is_word if unknown == "none" else np.ones(len(labels), bool)
    if unknown == "balanced" and is_word.any():
        size = round(is_word.sum() / len(set(labels[is_word])))
        others = np.random.default_rng(seed).permutation(np.flatnonzero(labels == UNKNOWN))
        kept[others[size:]] = False
    if len(set(labels[kept])) < 2:
        raise KwsError("there are fewer than two classes to tell apart: add recordings of another")
    return np.flatnonzero(kept)


def _flat_clips(data: Path) -> list[Clip]:
    """Files named LABEL_SPEAKER_N, if they outnumber what is in folders."""
    files = corpus.audio_files(data)
    loose = [path for path in files if path.parent == data]
    if 2 * len(loose) <= len(files):
        return []
    names = {path: re.fullmatch(r"(.+?)_(.+)_\d+", normal_word(path.stem)) for path in loose}
    if not any(names.values()):
        raise KwsError(
            f"the files in {data} have no labels: name them LABEL_SPEAKER_NUMBER, as in "
            "yes_ann_3.wav, or put them in one folder per label"
        )
    for path in files:
        if not names.get(path):
            log.warning("skipped: %s is not a LABEL_SPEAKER_NUMBER file in %s", path, data)
    return [Clip(path, name[1], name[2]) for path, name in names.items() if name]


def _with_takes_together(clip: Clip) -> Clip:
    """ESC-50's 1-34119-A and 1-34119-B are cut from one recording, so they share a speaker."""
    recording = re.match(r"(\d+-\d+)-[A-Z]\b", clip.path.stem)
    return replace(clip, speaker=recording[1]) if recording else clip


def _silences(folder: Path) -> Iterator[Example]:
    """The live loop's windows. Each segment is a speaker, so overlaps never straddle a split."""
    paths = corpus.audio_files(folder) if folder.is_dir() else []
    hop = round(DEFAULT_HOP_S * RATE_HZ)
    grid = Grid(tick_frames=hop, tick_samples=hop, hop_samples=hop)  # a frame is one sample
    for index, samples in corpus.readable(paths):
        for first in range(0, len(samples), _SEGMENT_SAMPLES):
            for end in grid.window_ends(min(_SEGMENT_SAMPLES, len(samples) - first), RATE_HZ):
                stop = first + end
                yield Example(paths[index], SILENCE, f"noise/{index}/{first}", stop - RATE_HZ, stop)
