"""What the ESPHome and web exports are to hear, and what the `c` export makes of it."""

from dataclasses import replace

import numpy as np
import soundfile
from exported import as_recorded, firmware_of
from rigs.learned import learned_model
from support import RATE_HZ, say, spaced

from kws.firmware_host.boards import BOARDS

# It would break, or run, if it were taken for HTML, C, YAML or a format.
ODD_LABEL = '<img src=x onerror="k()">ü\\ %s */ ??/'


def every_kind():
    """Settings of a job with a wake word, a typed keyword, a learned word and a window's word."""
    model = learned_model("good morning", keep=("stop",), window="tiny")
    model = replace(model, learned=(replace(model.learned[0], label=ODD_LABEL),))
    return {
        "model": model,
        "keywords": ["lights off"],
        "wake": ["hey toaster"],
        "wake_seconds": 600,
    }


def spoken(*texts):
    return as_recorded(spaced([*map(say, texts)], 1.6))


def real_words(data, noise=0.0):
    """Ever more noise makes some of them marginal, whatever the weights."""
    words = ("yes", "no", "left", "stop", "yes", "right", "go", "up", "down", "yes", "off", "no")
    clips = [sorted((data / "speech_commands" / word).glob("*.wav")) for word in words]
    audio = [soundfile.read(paths[9 * n], dtype="float32")[0] for n, paths in enumerate(clips)]
    audio = np.pad(spaced(audio, 1.4), (0, RATE_HZ))
    return as_recorded(
        audio + np.random.default_rng(1).normal(0, np.linspace(0, noise, len(audio)))
    )


def c_detections(folder, audio, model=None, **settings):
    with firmware_of(model, folder, BOARDS["host"], **settings) as firmware:
        return firmware.listen([audio]).detections
