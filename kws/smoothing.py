"""A model's thresholds and smoothing settings, and how sensitivity moves them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from kws.errors import KwsError
from kws.scores import SCORE_STEPS

DEFAULT_SENSITIVITY = 0.5
UNCALIBRATED = 0.8  # the threshold of a model that has yet to hear running speech
_SUREST = 0.985  # even a clear word may score no more, so a higher threshold is deaf
_STRICTEST_SHARE = 0.6  # of the way there; any further, and recall on unfamiliar voices collapses
_MOST_EAGER = 0.45  # any lower adds wrong words, and hardly any right ones
_ARMED = 0.6  # no threshold is higher while a command is expected


def decades(sensitivity: float) -> float:
    """From -1 to 1: the powers of ten by which false accepts may exceed the calibrated rate."""
    if not 0 <= sensitivity <= 1:
        raise KwsError(f"a sensitivity of {sensitivity:g} is out of range: use 0 to 1")
    return 2 * (sensitivity - DEFAULT_SENSITIVITY)


@dataclass(frozen=True)
class Smoothing:
    thresholds: tuple[float, ...]  # per keyword, on the mean score
    quiet_threshold: float = 1.0  # enough for any keyword that is not in background speech
    mean_ticks: int = 5  # windows in the mean
    gate: float = 0.35  # the score that makes a window a candidate
    release: float = 0.3  # a word that fired has gone once it scores below this
    hold_ticks: int = 10  # it cannot fire again while it may still be in the window
    refractory_ticks: int = 6  # no event follows another sooner than this
    log_odds_per_decade: float = 1.5  # this much off the thresholds: 10 times the false accepts

    def at_sensitivity(self, sensitivity: float) -> Smoothing:
        """0.5 is as calibrated, 0 the strictest that still hears, 1 up to ten times the events."""
        strictness = -decades(sensitivity)
        if strictness >= 0:
            return self.mapped(lambda p: p + strictness * _STRICTEST_SHARE * max(0, _SUREST - p))
        odds = math.exp(strictness * self.log_odds_per_decade)
        return self.mapped(lambda p: max(p * odds / (1 + p * (odds - 1)), min(p, _MOST_EAGER)))

    def armed(self) -> Smoothing:
        return self.mapped(lambda p: min(p, _ARMED))

    def mapped(self, change: Callable[[float], float]) -> Smoothing:
        """With every threshold changed."""
        changed = tuple(map(change, self.thresholds))
        return replace(self, thresholds=changed, quiet_threshold=change(self.quiet_threshold))

    @property
    def gate_steps(self) -> int:
        return math.ceil(self.gate * SCORE_STEPS)

    @property
    def release_steps(self) -> int:
        return math.ceil(self.release * SCORE_STEPS)

    @property
    def threshold_sums(self) -> tuple[list[int], list[int]]:
        """In quiet, and in background speech. Capped at int8's most, so that 1.0 can fire."""
        most = (SCORE_STEPS - 1) * self.mean_ticks
        quiet, *speech = (
            min(most, math.ceil(p * SCORE_STEPS * self.mean_ticks))
            for p in (self.quiet_threshold, *self.thresholds)
        )
        return [min(quiet, needed) for needed in speech], speech
