"""Short recordings with known words, for testing everything around the model."""

import json

import soundfile
from support import RATE_HZ, say, spaced

from kws import Listener, Spotter

WORDS = ["yes", "stop"]
LISTEN = ("listen", "--json", "--sensitivity", "1")


def speech(words=WORDS):
    return spaced([say(word) for word in words], 1.5)


def speech_file(folder, words=WORDS):
    soundfile.write(folder / "speech.wav", speech(words), RATE_HZ)
    return folder / "speech.wav"


def heard_in(blocks):
    return [found.label for found in Listener(blocks, Spotter(sensitivity=1))]


def printed(done):
    assert done.returncode == 0, done.stderr
    return [json.loads(line)["label"] for line in done.stdout.splitlines()]
