"""Scores of neighbouring windows to one event per spoken word."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from kws.errors import KwsError
from kws.frontend import RATE_HZ

UNKNOWN, SILENCE = "unknown", "silence"  # the last two labels of every model
SCORE_STEPS = 256  # an int8 softmax gives 0 to 255 out of 256
DEFAULT_SENSITIVITY = 0.5
_SUREST = 0.985  # label smoothing holds even a clear word near this, so a higher threshold is deaf
_STRICTEST_SHARE = 0.6  # of the way there; any further, and recall on unfamiliar voices collapses
_MOST_EAGER = 0.45  # any lower adds wrong words, and hardly any right ones


@dataclass(frozen=True)
class Detection:
    label: str
    time: float  # seconds into the audio at which it was decided
    score: float


class Candidate(NamedTuple):
    """A window in which some keyword reached the gate. Every other window counts as all zeros."""

    tick: int  # at which the window ends
    heard_samples: int  # how much audio had arrived when it was scored
    scores: Sequence[int]  # per keyword, out of SCORE_STEPS
    amid_talk: bool = False


@dataclass(frozen=True)
class Smoothing:
    thresholds: tuple[float, ...]  # per keyword, on the mean score
    calm_threshold: float = 1.0  # enough for any keyword that is not amid talk
    mean_ticks: int = 5  # windows in the mean
    gate: float = 0.35  # the score that makes a window a candidate
    release: float = 0.3  # a word that fired has gone once it scores below this
    hold_ticks: int = 10  # it cannot fire again while it may still be in the window
    refractory_ticks: int = 6  # no event follows another sooner than this
    log_odds_per_decade: float = 1.5  # this much off the thresholds: 10 times the false accepts

    def at_sensitivity(self, sensitivity: float) -> "Smoothing":
        """0.5 is as calibrated, 0 the strictest that still hears, 1 up to ten times the events."""
        if not 0 <= sensitivity <= 1:
            raise KwsError(f"a sensitivity of {sensitivity:g} is out of range: use 0 to 1")
        strictness = 2 * (DEFAULT_SENSITIVITY - sensitivity)
        if strictness >= 0:
            return self.mapped(lambda p: p + strictness * _STRICTEST_SHARE * max(0, _SUREST - p))
        odds = math.exp(strictness * self.log_odds_per_decade)
        return self.mapped(lambda p: max(p * odds / (1 + p * (odds - 1)), min(p, _MOST_EAGER)))

    def mapped(self, change: Callable[[float], float]) -> "Smoothing":
        """With every threshold changed."""
        changed = tuple(map(change, self.thresholds))
        return replace(self, thresholds=changed, calm_threshold=change(self.calm_threshold))

    @property
    def gate_steps(self) -> int:
        return math.ceil(self.gate * SCORE_STEPS)

    @property
    def release_steps(self) -> int:
        return math.ceil(self.release * SCORE_STEPS)

    @property
    def threshold_sums(self) -> tuple[list[int], list[int]]:
        """In calm, and amid talk. They are capped at what int8 can reach, so that 1.0 can fire."""
        most = (SCORE_STEPS - 1) * self.mean_ticks
        calm, *talk = (
            min(most, math.ceil(p * SCORE_STEPS * self.mean_ticks))
            for p in (self.calm_threshold, *self.thresholds)
        )
        return [min(calm, needed) for needed in talk], talk


class Smoother:
    """Fires when a keyword's mean over a run of consecutive candidates reaches its threshold."""

    def __init__(self, keywords: Sequence[str], settings: Smoothing) -> None:
        self._keywords = keywords
        self._settings = settings
        self._needed = settings.threshold_sums
        self._release = settings.release_steps
        self._run: deque[Sequence[int]] = deque(maxlen=settings.mean_ticks)
        self._last_tick = 0
        self._quiet_until_tick = self._held_until_tick = 0
        self._fired: int | None = None
        self._held: int | None = None  # the keyword that fired and has not yet fallen

    def push(self, candidate: Candidate) -> Detection | None:
        tick, heard_samples, scores, amid_talk = candidate
        fallen = self._held is not None and scores[self._held] < self._release
        if fallen or tick != self._last_tick + 1:
            self._run.clear()  # or the scores of the word just gone would fire it again
            self._held = None
        self._last_tick = tick
        self._run.append(scores)
        if tick < self._quiet_until_tick:
            return None
        sums = [sum(column) for column in zip(*self._run, strict=True)]
        best = sums.index(max(sums))
        repeat = best == self._fired and tick <= self._held_until_tick
        if repeat or sums[best] < self._needed[amid_talk][best]:
            return None
        self._held = self._fired = best
        self._held_until_tick = tick + self._settings.hold_ticks
        self._quiet_until_tick = tick + self._settings.refractory_ticks
        score = sums[best] / (SCORE_STEPS * self._settings.mean_ticks)
        return Detection(self._keywords[best], heard_samples / RATE_HZ, score)
