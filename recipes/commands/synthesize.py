"""Synthesize near misses, and the commands too, so that "synthetic" is no cue."""

import urllib.request
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.atomic import replacing
from kws.data import voices
from kws.data.corpus import COMMANDS
from kws.frontend import RATE_HZ
from recipes.commands.amounts import Amounts

_ATTACHED = ("{} it", "{} now", "{} please", "please {}", "turn {}", "oh {}")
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


def spoken(texts: list[str], amounts: Amounts, downloads: Path) -> Iterator[Spoken]:
    """Each text with espeak-ng, and with each Piper voice."""
    rng = np.random.default_rng(0)
    for name in ("espeak", *amounts.piper_voices):
        if name == "espeak":
            takes = voices.espeak(texts, rng)
        else:
            takes = voices.piper(texts, rng, piper_voice(name, downloads))
        for number, samples in enumerate(takes):
            yield f"{name}_{number}.wav", texts[number], samples


def words(others: list[str], near: list[str], amounts: Amounts, downloads: Path, out: Path) -> None:
    phrases = {form.format(word): word for word in COMMANDS for form in _ATTACHED}
    texts = [*COMMANDS] * amounts.command_takes + [*phrases] * amounts.phrase_takes
    texts += others * amounts.other_word_takes + [*islice(cycle(near), amounts.near_word_takes)]
    for name, text, samples in spoken(texts, amounts, downloads):
        if len(samples) < 0.9 * RATE_HZ:  # anything longer is the voice rambling
            folder = out / phrases.get(text, text)
            folder.mkdir(exist_ok=True)
            soundfile.write(folder / name, samples, RATE_HZ)
