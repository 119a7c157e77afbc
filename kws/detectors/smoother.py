"""Scores of neighbouring windows to one event per spoken word."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from kws.detectors.prominence import FULL_PROMINENCE
from kws.events import Detection
from kws.frontend import RATE_HZ
from kws.scores import SCORE_STEPS
from kws.smoothing import Smoothing


class Candidate(NamedTuple):
    """A window in which some keyword reached the gate. Every other window counts as all zeros."""

    tick: int  # at which the window ends
    heard_samples: int  # how much audio had arrived when it was scored
    scores: Sequence[int]  # per keyword, out of SCORE_STEPS
    in_speech: bool = False
    prominence: int = FULL_PROMINENCE


class Smoother:
    """Fires when a keyword's mean over a run of consecutive candidates reaches its threshold."""

    def __init__(self, keywords: Sequence[str], settings: Smoothing) -> None:
        self._keywords = keywords
        self._settings = settings
        self.needed = settings.threshold_sums  # may be replaced at any time
        self._release = settings.release_steps
        self._run: deque[Sequence[int]] = deque(maxlen=settings.mean_ticks)
        self._last_tick = 0
        self._refractory_until_tick = self._held_until_tick = 0
        self._fired: int | None = None
        self._held: int | None = None  # the keyword that fired and has not yet fallen

    @property
    def run_ticks(self) -> int:
        """How many windows are in the mean."""
        return len(self._run)

    def restart(self) -> None:
        """Take candidates afresh, from any tick. The word that last fired still cannot repeat."""
        self._run.clear()
        self._refractory_until_tick = 0

    def push(self, candidate: Candidate) -> Detection | None:
        tick, heard_samples, scores, in_speech, prominence = candidate
        fallen = self._held is not None and scores[self._held] < self._release
        if fallen or tick != self._last_tick + 1:
            self._run.clear()  # or the scores of the word just gone would fire it again
            self._held = None
        self._last_tick = tick
        self._run.append(scores)
        if tick < self._refractory_until_tick:
            return None
        sums = [*map(sum, zip(*self._run, strict=True))]
        best = sums.index(max(sums))
        repeat = best == self._fired and tick <= self._held_until_tick
        # The doubt that the threshold allows shrinks with the word's prominence.
        most = (SCORE_STEPS - 1) * self._settings.mean_ticks
        allowed = (most - self.needed[in_speech][best]) * prominence
        if repeat or (most - sums[best]) * FULL_PROMINENCE > allowed:
            return None
        self._held = self._fired = best
        self._held_until_tick = tick + self._settings.hold_ticks
        self._refractory_until_tick = tick + self._settings.refractory_ticks
        score = sums[best] / (SCORE_STEPS * self._settings.mean_ticks)
        return Detection(self._keywords[best], heard_samples / RATE_HZ, score)
