"""Wait for a keyword, then keep what follows for a speech recognizer: python dictate.py OUT.wav"""

import sys

import numpy as np
import soundfile

import kws

with kws.Microphone() as microphone:
    print("Say a keyword, then a sentence.", flush=True)
    listener = kws.Listener(microphone)
    detection = next(iter(listener))
    sentence = np.concatenate(list(listener.following(detection, seconds=3)))
soundfile.write(sys.argv[1], sentence, 16_000)
