"""Audio as other programs write it."""

import subprocess

from rigs.microphones import as_int16
from support import RATE_HZ


def ffmpeg(samples, options, path=None):
    """Written to `path`, or else through a pipe, in which no length can be filled in."""
    source = f"-f s16le -ar {RATE_HZ} -ac {samples[0].size} -i -"
    command = ["ffmpeg", "-v", "error", *source.split(), *options.split(), path or "-"]
    done = subprocess.run(command, input=as_int16(samples), stdout=subprocess.PIPE, check=True)
    return path.read_bytes() if path else done.stdout
