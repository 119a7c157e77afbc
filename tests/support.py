"""Synthesized speech, and the command line as a user runs it."""

import io
import subprocess
import sys
from functools import cache

import numpy as np
import soundfile
import soxr

RATE_HZ = 16_000
KWS = [sys.executable, "-m", "kws"]


@cache
def say(text, voice="en-us", words_per_minute=140, pitch=50):
    """`text` by espeak-ng, as 16 kHz float32 with no silence around it."""
    options = ["-v", voice, "-s", str(words_per_minute), "-p", str(pitch)]
    done = subprocess.run(
        ["espeak-ng", "--stdout", *options, text], capture_output=True, check=True
    )
    audio, rate = soundfile.read(io.BytesIO(done.stdout), dtype="float32")
    loud = np.flatnonzero(np.abs(audio) > 0.005)
    spoken = 0.5 * soxr.resample(audio[loud[0] : loud[-1]], rate, RATE_HZ)
    spoken.flags.writeable = False
    return spoken


def spaced(clips, period_s=2.0, lead_s=0.5):
    """One clip every `period_s`, with silence between."""
    period = int(period_s * RATE_HZ)
    slots = [np.pad(clip, (0, period - len(clip))) for clip in clips]
    return np.concatenate([np.zeros(int(lead_s * RATE_HZ), np.float32), *slots])


def run_kws(*arguments, **options):
    return subprocess.run(
        [*KWS, *map(str, arguments)], capture_output=True, text=True, check=False, **options
    )


def assert_refused(done, *phrases):
    """A user's mistake: a failing status, and one line that names the cause."""
    assert done.returncode != 0
    assert len(done.stderr.strip().splitlines()) == 1, done.stderr
    for phrase in phrases:
        assert phrase in done.stderr
