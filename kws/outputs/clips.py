"""Keeps the audio of detections and near misses, in the folders that training reads."""

import io
import logging
import secrets
import time
from collections import deque
from pathlib import Path

import soundfile

from kws.arrays import Floats
from kws.atomic import replacing
from kws.audio.recent import Recent
from kws.events import Detection
from kws.frontend import RATE_HZ
from kws.outputs.base import Output
from kws.outputs.worker import Worker
from kws.spotter import Spotter
from kws.word_folders import DETECTED, NEAR_MISS, SAVED_PREFIXES, UNSORTED, folder_for, folder_name

log = logging.getLogger(__name__)

_BEFORE_S, _AFTER_S = 1.75, 0.25
_SAME_WORD_S = 0.75  # a near miss this close to a detection is that detection's word


class Clips(Output):
    """Never deletes or overwrites: a folder that holds `limit` of these clips gets no more."""

    def __init__(self, folder: Path, limit: int, spotter: Spotter, live: bool) -> None:
        super().__init__()
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)  # it will hold private speech
        self._folder, self._limit = folder, limit
        self._problems: dict[Path, str] = {}
        spotter.watch_near_misses(lambda near: self._waiting.append((NEAR_MISS, near)))
        self._recent = Recent()
        self._heard_times: deque[float] = deque(maxlen=256)  # more than one block can hold
        self._waiting: list[tuple[str, Detection]] = []  # by prefix, for the audio after them
        self._worker = self.enter_context(Worker(f"saving to {folder}", self._write, live))
        self.callback(self._cut, float("inf"))

    def audio(self, samples: Floats) -> None:
        self._worker.check()
        self._cut(self._recent.end / RATE_HZ - _SAME_WORD_S)
        self._recent.add(samples)

    def heard(self, detection: Detection) -> None:
        self._heard_times.append(detection.time)
        self._waiting.append((DETECTED, detection))

    def _cut(self, until_s: float) -> None:
        due = [(kind, found) for kind, found in self._waiting if found.time <= until_s]
        self._waiting = [(kind, found) for kind, found in self._waiting if found.time > until_s]
        for kind, found in due:
            fired = any(abs(found.time - heard) <= _SAME_WORD_S for heard in self._heard_times)
            if kind == DETECTED or not fired:
                start, end = (round((found.time + s) * RATE_HZ) for s in (-_BEFORE_S, _AFTER_S))
                self._worker.put((kind, found.label, self._recent.between(start, end)))

    def _write(self, clip: tuple[str, str, Floats]) -> None:
        kind, word, samples = clip
        when = f"{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(4)}"
        wav = io.BytesIO()
        soundfile.write(wav, samples.clip(-1, 1), RATE_HZ, format="WAV")
        folder = self._folder
        try:
            folder = folder_for(folder, word) if kind == DETECTED else folder / UNSORTED
            saved = sum(path.name.startswith(SAVED_PREFIXES) for path in folder.glob("*.wav"))
            if saved >= self._limit:
                self._report(
                    folder, f"it holds {self._limit}: move some out, or raise --save-limit"
                )
                return
            with replacing(folder / f"{kind}{folder_name(word)}-{when}.wav") as stream:
                stream.write(wav.getvalue())
        except OSError as error:  # a full disk must not end the listening
            self._report(folder, str(error.strerror))
        else:
            self._problems.pop(folder, None)

    def _report(self, folder: Path, problem: str) -> None:
        if self._problems.get(folder) != problem:
            log.warning("clips are not being saved in %s: %s", folder, problem)
        self._problems[folder] = problem
