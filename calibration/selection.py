"""Choosing the windows whose activations set the int8 ranges."""

from collections import Counter

import numpy as np

from kws.arrays import Features
from kws.data.dataset import Dataset
from kws.frontend import SILENT_FEATURE, STEPS_PER_DB
from kws.windows import Grid

_PER_LABEL, _SPEECH_WINDOWS = 40, 160
_GAINS_DB = (0, 0, -25, 12)


def calibration_set(dataset: Dataset, seed: int = 0) -> tuple[Features, dict[str, object]]:
    """Every label, running speech and noise, quiet and loud; and a record of what was chosen.

    `dataset` holds no test audio, so none can be chosen.
    """
    rng = np.random.default_rng(seed)
    frontend, words = dataset.frontend, dataset.words
    frames = dataset.window_frames
    labels = np.array([clip.label(dataset.keywords) for clip in dataset.clips])[words.sources]
    entries = np.concatenate(
        [rng.permutation(np.flatnonzero(labels == label))[:_PER_LABEL] for label in dataset.labels]
    )
    silences = rng.choice(dataset.noise.hop_places(Grid.of(frontend), frames), _PER_LABEL)
    parts = [
        words.gather(entries, np.arange(frames)[None]),
        dataset.noise.windows(silences, frames),
    ]
    counts = Counter(labels[entries].tolist()) + Counter(noise=_PER_LABEL)
    if len(dataset.speech):
        places = dataset.speech.random_places(_SPEECH_WINDOWS, frames, rng)
        parts.append(dataset.speech.windows(places, frames))
        counts["running speech"] = _SPEECH_WINDOWS

    features = np.concatenate(parts)
    shifts = STEPS_PER_DB * np.resize(_GAINS_DB, len(features))[:, None, None]
    features = (
        np.where(features == SILENT_FEATURE, features, features + shifts)
        .clip(-128, 127)
        .astype(np.int8)
    )
    # With both ends of the range present, the converter's input scale is exactly the front end's.
    extremes = np.full_like(features[:2], SILENT_FEATURE)
    extremes[1, 0, 0] = 127
    record = {"windows": dict(counts), "gains_db": sorted(set(_GAINS_DB)), "seed": seed}
    return np.concatenate([features, extremes]), record
