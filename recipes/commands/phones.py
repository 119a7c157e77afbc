"""Give every frame of the feature stores the phone that was aligned to its recording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kws.arrays import Phones
from kws.data.dataset import Dataset
from kws.data.feature_store import NO_PHONE, FeatureStore
from kws.frontend import FrontEnd

STEP_SAMPLES, FRAME_SAMPLES = 160, 410  # the aligner's


def phones_key(path: Path) -> str:
    return "-".join(path.resolve().parts[-2:])


def with_phones(dataset: Dataset, sentences: Sequence[Path], aligned: Path) -> Dataset:
    with np.load(aligned) as file:
        found = dict(file)
    clips = [clip.path for clip in dataset.clips]
    return replace(
        dataset,
        words=labelled(dataset.words, clips, found, dataset.frontend),
        speech=labelled(dataset.speech, sentences, found, dataset.frontend),
    )


def labelled(
    store: FeatureStore,
    sources: Sequence[Path],
    found: Mapping[str, Phones],
    frontend: FrontEnd,
) -> FeatureStore:
    phones = np.full(len(store.features), NO_PHONE, np.int8)
    originals = store.originals()
    for original, versions in zip(
        originals, np.split(np.arange(len(store)), originals[1:]), strict=True
    ):
        if (spoken := found.get(phones_key(sources[store.sources[original]]))) is None:
            continue
        for entry in versions:
            speed = store.word_ends[original] / store.word_ends[entry]
            start, length = store.starts[entry], store.lengths[entry]
            middles = (
                np.arange(length) * frontend.step_samples + frontend.frame_samples / 2
            ) * speed
            steps = np.rint((middles - FRAME_SAMPLES / 2) / STEP_SAMPLES).astype(int)
            phones[start : start + length] = np.append(spoken, 0).take(steps, mode="clip")
    return replace(store, phones=phones)
