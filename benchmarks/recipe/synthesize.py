"""Synthesize near misses of the commands, and the commands too, so that "synthetic" is no cue."""

import urllib.request
from pathlib import Path

import numpy as np
import soundfile

from kws.atomic import replacing
from kws.frontend import RATE_HZ
from kws.learning import voices

# No homophones: "know" and "write" sound exactly like commands, and could only teach confusion.
NEAR_MISSES = """
    yet yeah yell less guess mess chess yesterday use years nope now note nose snow low so oh
    new not none more cup pup app us hop upper hub town done dawn gown brown drown noun doubt
    round sound let lift laughed loft lest theft leg felt ride light night white bright ripe rice
    rate red fight own an in gone john arm ann honor odd awful cough golf half if often all soft
    stock stuff step top shop stomp spot start star stab goal goat gold glow grow though toe dough
    good got cold hello okay hey what huh hmm
"""
PIPER_VOICES = ("john", "ljspeech")
PIPER_URL = "https://huggingface.co/rhasspy/piper-voices/resolve/main/en/en_US/{}/medium/{}"
TAKES, COMMAND_TAKES = 8, 60  # for each voice


def piper_voice(name: str, folder: Path) -> Path:
    model = folder / f"en_US-{name}-medium.onnx"
    for path in (model, model.with_suffix(".onnx.json")):
        if not path.exists():
            url = PIPER_URL.format(name, path.name)
            with urllib.request.urlopen(url) as response, replacing(path) as stream:
                stream.write(response.read())
    return model


def synthesize(commands: tuple[str, ...], others: list[str], downloads: Path, out: Path) -> None:
    """Write `out/WORD/*.wav` with espeak-ng and each Piper voice."""
    rng = np.random.default_rng(0)
    texts = [*commands] * COMMAND_TAKES + [*others, *NEAR_MISSES.split()] * TAKES
    spoken = {"espeak": voices.espeak(texts, rng)}
    spoken |= {
        name: voices.piper(texts, rng, piper_voice(name, downloads)) for name in PIPER_VOICES
    }
    for name, takes in spoken.items():
        for number, (word, samples) in enumerate(zip(texts, takes, strict=True)):
            if len(samples) < 0.9 * RATE_HZ:  # anything longer is the voice rambling
                (out / word).mkdir(parents=True, exist_ok=True)
                soundfile.write(out / word / f"{name}_{number}.wav", samples, RATE_HZ)
