"""Choosing the windows whose activations set the int8 ranges."""

from collections import Counter

import numpy as np

from kws.arrays import Codes
from kws.frontend import CODES_PER_DB, SILENT_CODE
from kws.training.material import Material
from kws.windows import Grid

_PER_LABEL, _SPEECH_WINDOWS = 40, 160
_GAINS_DB = (0, 0, -25, 12)


def calibration_set(material: Material, seed: int = 0) -> tuple[Codes, dict[str, object]]:
    """Every label, running speech and noise, quiet and loud; and a record of what was chosen.

    `material` holds no test audio, so none can be chosen.
    """
    rng = np.random.default_rng(seed)
    frontend, words = material.frontend, material.words
    frames = frontend.window_frames
    labels = np.array([clip.label(material.keywords) for clip in material.clips])[words.sources]
    entries = np.concatenate(
        [rng.permutation(np.flatnonzero(labels == label))[:_PER_LABEL] for label in material.labels]
    )
    silences = rng.choice(material.noise.hop_places(Grid.of(frontend), frames), _PER_LABEL)
    parts = [
        words.gather(entries, np.arange(frames)[None]),
        material.noise.windows(silences, frames),
    ]
    counts = Counter(labels[entries].tolist()) + Counter(noise=_PER_LABEL)
    if len(material.speech):
        places = material.speech.random_places(_SPEECH_WINDOWS, frames, rng)
        parts.append(material.speech.windows(places, frames))
        counts["running speech"] = _SPEECH_WINDOWS

    codes = np.concatenate(parts)
    shifts = CODES_PER_DB * np.resize(_GAINS_DB, len(codes))[:, None, None]
    codes = np.where(codes == SILENT_CODE, codes, codes + shifts).clip(-128, 127).astype(np.int8)
    # With both ends of the range present, the converter's input scale is exactly the front end's.
    extremes = np.full_like(codes[:2], SILENT_CODE)
    extremes[1, 0, 0] = 127
    record = {"windows": dict(counts), "gains_db": sorted(set(_GAINS_DB)), "seed": seed}
    return np.concatenate([codes, extremes]), record
