"""Features of many examples: in parallel, and kept on disk if asked."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from kws import __version__
from kws.atomic import replacing
from kws.audio.files import read_file
from kws.compare.dataset import Example
from kws.compare.features import ClipFeature, LogMel
from kws.data.feature_store import fingerprint

type Rows = NDArray[Any]  # one per example

_CHUNK = 500
_FEWEST_TO_SHARE = 4000  # starting a worker takes about as long as this many clips


def extract(
    feature: ClipFeature | LogMel, examples: Sequence[Example], jobs: int, cache: Path | None
) -> Rows:
    if cache is None:
        return _in_parallel(feature, examples, jobs)
    spans = [(example.start, example.stop) for example in examples]
    key = fingerprint([example.path for example in examples], __version__, feature, spans)
    path = cache / f"features-{key}.npy"
    if not path.exists():
        with replacing(path) as stream:
            np.save(stream, _in_parallel(feature, examples, jobs))
    rows: Rows = np.load(path)
    return rows


def _in_parallel(feature: ClipFeature | LogMel, examples: Sequence[Example], jobs: int) -> Rows:
    chunks = [examples[start : start + _CHUNK] for start in range(0, len(examples), _CHUNK)]
    workers = Parallel(jobs if len(examples) >= _FEWEST_TO_SHARE else 1, return_as="generator")
    done = workers(delayed(_rows)(feature, chunk) for chunk in chunks)
    return np.concatenate([*tqdm(done, feature.name, len(chunks), disable=None, leave=False)])


def _rows(feature: ClipFeature | LogMel, examples: Sequence[Example]) -> Rows:
    rows: list[Rows] = []
    for path, parts in groupby(examples, lambda example: example.path):
        samples = read_file(path)
        rows += [feature(samples[part.start : part.stop]) for part in parts]
    return np.stack(rows)
