"""Audio through ffmpeg's filters, so that the gate is a real one."""

import shutil
import subprocess
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from kws.arrays import Floats
from kws.errors import KwsError
from kws.frontend import RATE_HZ

GATE = "agate=threshold=0.02:ratio=9:range=0.003"
PITCH = 1.5
# Played faster, which raises the formants too, and then stretched back to its length.
HIGHER = f"asetrate={PITCH * RATE_HZ:.0f},aresample={RATE_HZ},atempo={1 / PITCH}"

_SLOTS_A_RUN = 200  # ffmpeg takes longer to start than to filter a slot


def available() -> bool:
    return shutil.which("ffmpeg") is not None


def filtered(slots: Iterable[Floats], effect: str) -> Iterator[Floats]:
    """Each slot through a filter graph that keeps durations."""
    raw = ["-f", "f32le", "-ar", str(RATE_HZ), "-ac", "1"]
    command = ["ffmpeg", "-v", "error", *raw, "-i", "pipe:0", "-af", effect, *raw, "pipe:1"]
    remaining = iter(slots)
    while batch := list(islice(remaining, _SLOTS_A_RUN)):
        before = np.concatenate(batch, dtype="<f4")
        done = subprocess.run(command, input=before.tobytes(), capture_output=True)
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip().partition("\n")[0]
            raise KwsError(f"ffmpeg cannot apply {effect} ({reason}): install a full build of it")
        after = np.frombuffer(done.stdout, "<f4")[: len(before)]
        after = np.pad(after, (0, len(before) - len(after)))
        yield from np.split(after, np.cumsum([len(slot) for slot in batch[:-1]], dtype=int))
