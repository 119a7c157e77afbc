"""Synthesize near misses of the commands, and the commands too, so that "synthetic" is no cue."""

import io
import os
import subprocess
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE_HZ = 16_000
NEAR_MISSES = [
    "yet",
    "yeah",
    "yell",
    "less",
    "guess",
    "mess",
    "chess",
    "yesterday",
    "use",
    "years",
    "nope",
    "now",
    "note",
    "nose",
    "snow",
    "low",
    "so",
    "oh",
    "new",
    "not",
    "none",
    "more",
    "cup",
    "pup",
    "app",
    "us",
    "hop",
    "upper",
    "hub",
    "town",
    "done",
    "dawn",
    "gown",
    "brown",
    "drown",
    "noun",
    "doubt",
    "round",
    "sound",
    "let",
    "lift",
    "laughed",
    "loft",
    "lest",
    "theft",
    "leg",
    "felt",
    "ride",
    "light",
    "night",
    "white",
    "bright",
    "ripe",
    "rice",
    "rate",
    "red",
    "fight",
    "own",
    "an",
    "in",
    "gone",
    "john",
    "arm",
    "ann",
    "honor",
    "odd",
    "awful",
    "cough",
    "golf",
    "half",
    "if",
    "often",
    "all",
    "soft",
    "stock",
    "stuff",
    "step",
    "top",
    "shop",
    "stomp",
    "spot",
    "start",
    "star",
    "stab",
    "goal",
    "goat",
    "gold",
    "glow",
    "grow",
    "though",
    "toe",
    "dough",
    "good",
    "got",
    "cold",
    "hello",
    "okay",
    "hey",
    "what",
    "huh",
    "hmm",
]
ACCENTS = ("en-us", "en-gb", "en-gb-scotland", "en-gb-x-rp", "en-029", "en-us-nyc")
VARIANTS = ("m1", "m2", "m3", "m4", "m7", "f1", "f2", "f3", "f4", "f5", "klatt", "klatt2", "klatt4")
TAKES, COMMAND_TAKES = 8, 60  # for each voice


def espeak(word: str, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    voice = f"{rng.choice(ACCENTS)}+{rng.choice(VARIANTS)}"
    options = ["-v", voice, "-s", str(rng.integers(110, 190)), "-p", str(rng.integers(20, 80))]
    done = subprocess.run(
        ["espeak-ng", "--stdout", *options, word], capture_output=True, check=True
    )
    return soundfile.read(io.BytesIO(done.stdout), dtype="float32")


class Piper:
    def __init__(self, model: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import piper

        self._voice = piper.PiperVoice.load(model)
        self._config = piper.SynthesisConfig

    def __call__(self, word: str, rng: np.random.Generator) -> tuple[np.ndarray, int]:
        config = self._config(length_scale=rng.uniform(0.9, 1.4), noise_w_scale=0.6)
        chunk = next(iter(self._voice.synthesize(word + rng.choice([".", "!", "?"]), config)))
        # Claiming another rate shifts pitch and formants: one voice stands in for many.
        return chunk.audio_float_array, round(chunk.sample_rate * rng.uniform(0.85, 1.15))


def synthesize(commands: tuple[str, ...], others: list[str], voices: list[Path], out: Path) -> None:
    """Write `out/WORD/*.wav` with espeak-ng and each Piper voice."""
    rng = np.random.default_rng(0)
    speakers = {"espeak": espeak} | {f"piper{i}": Piper(path) for i, path in enumerate(voices)}
    for word in (*commands, *others, *NEAR_MISSES):
        (out / word).mkdir(parents=True, exist_ok=True)
        for name, speak in speakers.items():
            for take in range(COMMAND_TAKES if word in commands else TAKES):
                audio, rate = speak(word, rng)
                loud = np.flatnonzero(np.abs(audio) > 0.01 * np.abs(audio).max())
                audio = soxr.resample(audio[loud[0] : loud[-1]], rate, RATE_HZ)
                if len(audio) < 0.9 * RATE_HZ:  # anything longer is the voice babbling
                    soundfile.write(out / word / f"{name}_{take}.wav", 0.4 * audio, RATE_HZ)
