"""Other keyword spotters as functions from a stream of audio to detections."""

import json
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from environments import python_for

from kws import Detection
from kws.phones.lexicon import Lexicon

Audio = Iterable[np.ndarray]
WORKER = Path(__file__).with_name("peer_worker.py")


def ask(environment: str, task: str, audio: Audio, **arguments: object) -> Any:
    pcm = b"".join((block * 32767).clip(-32768, 32767).astype("<i2").tobytes() for block in audio)
    command = [python_for(environment), WORKER, task, json.dumps(arguments)]
    return json.loads(subprocess.run(command, input=pcm, stdout=subprocess.PIPE, check=True).stdout)


def micro_wakeword_hears(audio: Audio) -> list[Detection]:
    """With its own model of "alexa"."""
    events = ask("pymicro-wakeword", "micro_wakeword", audio, word="alexa")
    return [Detection(word, time_s, 1) for word, time_s in events]


class PocketSphinx:
    """Each phrase has the lowest threshold, down to 1e-50, at which `speech` does not set it off.

    A word that its dictionary lacks is given the usual pronunciation of kws.
    """

    def __init__(self, phrases: Sequence[str], speech: Audio) -> None:
        lexicon, words = Lexicon(), " ".join(phrases).split()
        self._phones = {word: " ".join(sum(lexicon.pronounce(word)[0], ())) for word in words}
        self.thresholds = self._ask("sphinx_thresholds", speech, phrases=list(phrases))

    def hears(self, phrases: Sequence[str], audio: Audio) -> list[Detection]:
        thresholds = {phrase: self.thresholds[phrase] for phrase in phrases}
        events = self._ask("pocket_sphinx", audio, thresholds=thresholds)
        return [Detection(phrase, time_s, 1) for phrase, time_s in events]

    def _ask(self, task: str, audio: Audio, **arguments: object) -> Any:
        return ask("pocketsphinx", task, audio, phones=self._phones, **arguments)
