"""The audio that every engine is given."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from kws.arrays import Floats
from kws.audio.files import read_file
from kws.frontend import INT16_SCALE, RATE_HZ

_EXCERPT_S = 4
_TEXT = Path(__file__).parent.parent / "LICENSE"


def add_speech_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speech",
        type=Path,
        metavar="DIR",
        help="WAV or FLAC recordings of running speech; default: espeak-ng reading the licence",
    )


def running_speech(folder: Path | None, seconds: int) -> np.ndarray:
    """int16 excerpts from all through the folder, so that every speaker is heard."""
    if folder is None:
        audio = synthesized(_TEXT.read_text())
    else:
        files = sorted(path for path in folder.rglob("*") if path.suffix in (".wav", ".flac"))
        if not files:
            raise SystemExit(f"{folder} holds no WAV or FLAC files")
        chosen = files[:: max(1, len(files) * _EXCERPT_S // seconds)]
        audio = np.concatenate([read_file(path)[: _EXCERPT_S * RATE_HZ] for path in chosen])
    scaled = np.resize(audio, seconds * RATE_HZ) * INT16_SCALE
    return scaled.clip(-INT16_SCALE, INT16_SCALE - 1).astype(np.int16)


def synthesized(text: str) -> Floats:
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        subprocess.run(["espeak-ng", "--stdin", "-w", file.name], input=text, text=True, check=True)
        return read_file(Path(file.name))
