"""The share of one core that a `Spotter` takes."""

import time

import numpy as np

from kws.arrays import Samples
from kws.frontend import RATE_HZ
from kws.spotter import Spotter

CHUNK_S = 0.08
_CHUNK_SAMPLES = round(CHUNK_S * RATE_HZ)


def cpu_share(spotter: Spotter, audio: Samples, seconds: float, *, paced: bool) -> float:
    """Process CPU time per second of audio, which is repeated if it is shorter than `seconds`.

    `paced` feeds it no faster than a microphone would, so that caches cool between chunks.
    """
    count = max(1, round(seconds / CHUNK_S))
    chunks = list(np.resize(audio, (count, _CHUNK_SAMPLES)))
    spotter.reset()
    began, used = time.monotonic(), time.process_time()
    for number, chunk in enumerate(chunks, 1):
        if paced:
            time.sleep(max(0, began + number * CHUNK_S - time.monotonic()))
        spotter.feed(chunk)
    return (time.process_time() - used) / (count * CHUNK_S)
