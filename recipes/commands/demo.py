"""Synthesize the recording that `kws listen --demo` plays. Needs espeak-ng."""

import io
import subprocess

import numpy as np
import soundfile
import soxr

from kws.arrays import Reals
from kws.audio.files import DEMO
from kws.frontend import RATE_HZ

WORDS = ("yes", "left", "down", "stop")
PAUSE_S = 1.0


def speak(word: str) -> Reals:
    command = ["espeak-ng", "--stdout", "-v", "en-us", "-s", "140", word]
    wav = subprocess.run(command, capture_output=True, check=True).stdout
    audio, rate_hz = soundfile.read(io.BytesIO(wav))
    return np.pad(0.5 * soxr.resample(audio, rate_hz, RATE_HZ), (round(PAUSE_S * RATE_HZ), 0))


if __name__ == "__main__":
    soundfile.write(DEMO, np.concatenate([speak(w) for w in WORDS]), RATE_HZ)
