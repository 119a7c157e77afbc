"""Synthesize sentences, near misses, and the commands too, so that "synthetic" is no cue."""

import urllib.request
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.atomic import replacing
from kws.data import voices
from kws.frontend import RATE_HZ
from recipes.commands.amounts import Amounts

# No homophones: "know" and "write" sound exactly like commands, and could only teach confusion.
NEAR_MISSES = """
    yet yeah yell less guess mess chess yesterday use years nope now note nose snow low so oh
    new not none more cup pup app us hop upper hub town done dawn gown brown drown noun doubt
    round sound let lift laughed loft lest theft leg felt ride light night white bright ripe rice
    rate red fight own an in gone john arm ann honor odd awful cough golf half if often all soft
    stock stuff step top shop stomp spot start star stab goal goat gold glow grow though toe dough
    good got cold hello okay hey what huh hmm
"""
PIPER_URL = "https://huggingface.co/rhasspy/piper-voices/resolve/main/en/en_US/{}/medium/{}"

Spoken = tuple[str, str, Floats]  # a file name, the text, the samples


def piper_voice(name: str, folder: Path) -> Path:
    model = folder / f"en_US-{name}-medium.onnx"
    for path in (model, model.with_suffix(".onnx.json")):
        if not path.exists():
            url = PIPER_URL.format(name, path.name)
            with urllib.request.urlopen(url) as response, replacing(path) as stream:
                stream.write(response.read())
    return model


def spoken(
    texts: list[str], amounts: Amounts, downloads: Path, piper_share: float = 1
) -> Iterator[Spoken]:
    """Each text with espeak-ng, and the first of them with each Piper voice, which is slower."""
    rng = np.random.default_rng(0)
    few = texts[: round(piper_share * len(texts))]
    for name in ("espeak", *amounts.piper_voices):
        if name == "espeak":
            takes = voices.espeak(texts, rng)
        else:
            takes = voices.piper(few, rng, piper_voice(name, downloads))
        for number, samples in enumerate(takes):
            yield f"{name}_{number}.wav", texts[number], samples


def words(
    commands: tuple[str, ...], others: list[str], amounts: Amounts, downloads: Path, out: Path
) -> None:
    texts = [*commands] * amounts.command_takes + others * amounts.other_word_takes
    texts += NEAR_MISSES.split() * amounts.near_miss_takes
    for name, word, samples in spoken(texts, amounts, downloads):
        if len(samples) < 0.9 * RATE_HZ:  # anything longer is the voice rambling
            (out / word).mkdir(parents=True, exist_ok=True)
            soundfile.write(out / word / name, samples, RATE_HZ)


def sentences(vocabulary: list[str], amounts: Amounts, downloads: Path, out: Path) -> None:
    """Words at random, which are rich in rare sounds. Each recording's text is put beside it."""
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(vocabulary, 8)) for _ in range(amounts.sentences)]
    out.mkdir()
    for name, text, samples in spoken(texts, amounts, downloads, piper_share=0.25):
        soundfile.write(out / name, np.pad(samples, RATE_HZ // 4), RATE_HZ)
        (out / name).with_suffix(".txt").write_text(text)
