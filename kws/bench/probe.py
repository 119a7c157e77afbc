"""The least program that listens, started afresh so that its start-up can be timed.

Arguments: a model and a back end. It prints a line when ready, then takes float32 on stdin.
"""

import sys

import numpy as np

from kws.spotter import Spotter

if __name__ == "__main__":
    spotter = Spotter(sys.argv[1], backend=sys.argv[2])
    print("ready", flush=True)
    while chunk := sys.stdin.buffer.read(4 * spotter.wanted_samples):
        spotter.feed(np.frombuffer(chunk, np.float32))
