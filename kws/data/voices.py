"""Text to speech by outside programs, in as many voices as they can be made to have."""

import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import soundfile
import soxr

from kws.arrays import Floats
from kws.audio.files import read_file
from kws.data.acoustics import at_speed
from kws.errors import KwsError
from kws.frontend import RATE_HZ

_ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "en-029", "en-us-nyc")
_VARIANTS = (
    "m1",
    "m2",
    "m3",
    "m4",
    "m7",
    "f1",
    "f2",
    "f3",
    "f4",
    "f5",
    "klatt",
    "klatt2",
    "klatt4",
)


def espeak(
    texts: Sequence[str], rng: np.random.Generator, language: str | None = None
) -> list[Floats]:
    """Each text in a random voice, pace and pitch. English unless `language` is given."""
    if not shutil.which("espeak-ng"):
        raise KwsError("espeak-ng is not installed: sudo apt-get install espeak-ng")

    def manner() -> list[str]:
        voice = f"{_voice_file(language or rng.choice(_ACCENTS))}+{rng.choice(_VARIANTS)}"
        return ["-v", voice, "-s", str(rng.integers(110, 190)), "-p", str(rng.integers(20, 80))]

    def speak(text: str, options: list[str]) -> Floats:
        wav = _run("espeak-ng", ["espeak-ng", "--stdout", "--stdin", *options], text)
        samples, rate_hz = soundfile.read(io.BytesIO(wav), dtype="float32")
        return _trimmed(soxr.resample(samples, rate_hz, RATE_HZ))

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(speak, texts, [manner() for _ in texts]))


@cache
def _voice_file(language: str) -> str:
    """espeak-ng applies `+variant` to a voice's file, but drops it from codes such as `en-gb`."""
    listing = _run("espeak-ng", ["espeak-ng", f"--voices={language.lower()}"], "").decode()
    files = (row.split()[4] for row in listing.splitlines()[1:])  # the best match is first
    # MBROLA's voices need another program, and !v holds the variants themselves.
    return next((file for file in files if not file.startswith(("mb/", "!v/"))), language)


def piper(texts: Sequence[str], rng: np.random.Generator, voice: Path) -> list[Floats]:
    """Each text in a Piper voice. Piper is GPL, so it runs as a program of its own."""
    if not find_spec("piper"):
        raise KwsError("Piper is not installed: pip install piper-tts")
    lines = "".join(f"{' '.join(text.split())}{rng.choice(['.', '!', '?'])}\n" for text in texts)
    with tempfile.TemporaryDirectory(prefix="kws-") as folder:
        options = [
            "--model",
            str(voice.absolute()),
            "--output-dir",
            folder,
            "--length-scale",
            "1.15",
        ]
        _run("Piper", [sys.executable, "-P", "-m", "piper", *options], lines)
        # Named by the nanoseconds since boot, which may gain a digit during the run.
        paths = sorted(Path(folder).iterdir(), key=lambda path: int(path.stem))
        if len(paths) != len(texts):
            raise KwsError(f"Piper spoke {len(paths)} of {len(texts)} lines: try another --voice")
        spoken = [read_file(path) for path in paths]
    # Another speed shifts pitch and formants, so that one voice stands in for many.
    return [_trimmed(at_speed(samples, rng.uniform(0.85, 1.15))) for samples in spoken]


def _run(name: str, command: list[str], text: str) -> bytes:
    # Text goes in on standard input, where it cannot be taken for an option.
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=False)
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip().splitlines()[-1:]
        raise KwsError(f"{name} failed: {' '.join(reason)}")
    return done.stdout


def _trimmed(samples: Floats) -> Floats:
    peak = np.abs(samples).max(initial=1e-6)
    loud = np.flatnonzero(np.abs(samples) > 0.01 * peak)
    return samples[loud[0] : loud[-1] + 1] * np.float32(0.4 / peak) if len(loud) else samples
