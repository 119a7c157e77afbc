"""The least program that listens, started afresh so that its start-up can be timed.

On stdin it takes a line of JSON with `Spotter`'s arguments, and then float32. It prints a line when
it is ready.
"""

import json
import logging
import sys

import numpy as np

from kws.spotter import Spotter

if __name__ == "__main__":
    logging.disable(logging.WARNING)  # its parent has given the advice on keywords
    spotter = Spotter(**json.loads(sys.stdin.buffer.readline()))
    print("ready", flush=True)
    while chunk := sys.stdin.buffer.read(4 * spotter.wanted_samples):
        spotter.feed(np.frombuffer(chunk, np.float32))
