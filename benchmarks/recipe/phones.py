"""Give every frame of the tapes the phone that was aligned to its recording."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from kws.frontend import FrontEnd
from kws.training.material import Material
from kws.training.tape import NO_PHONE, Tape

STEP_SAMPLES, FRAME_SAMPLES = 160, 410  # the aligner's


def phones_key(path: Path) -> str:
    return "-".join(path.resolve().parts[-2:])


def with_phones(material: Material, sentences: Sequence[Path], aligned: Path) -> Material:
    with np.load(aligned) as file:
        found = dict(file)
    clips = [clip.path for clip in material.clips]
    return replace(
        material,
        words=labelled(material.words, clips, found, material.frontend),
        speech=labelled(material.speech, sentences, found, material.frontend),
    )


def labelled(
    tape: Tape, sources: Sequence[Path], found: Mapping[str, np.ndarray], frontend: FrontEnd
) -> Tape:
    phones = np.full(len(tape.codes), NO_PHONE, np.int8)
    originals = tape.originals()
    for original, versions in zip(
        originals, np.split(np.arange(len(tape)), originals[1:]), strict=True
    ):
        if (spoken := found.get(phones_key(sources[tape.sources[original]]))) is None:
            continue
        for entry in versions:
            speed = tape.word_ends[original] / tape.word_ends[entry]
            start, length = tape.starts[entry], tape.lengths[entry]
            middles = (
                np.arange(length) * frontend.step_samples + frontend.frame_samples / 2
            ) * speed
            steps = np.rint((middles - FRAME_SAMPLES / 2) / STEP_SAMPLES).astype(int)
            phones[start : start + length] = np.append(spoken, 0).take(steps, mode="clip")
    return replace(tape, phones=phones)
