"""Per-keyword thresholds for a stated rate of false accepts, set on the int8 network.

A few hours of audio hold only a handful of events near the threshold, too few to place ten
thresholds one by one. So the many weak events give each keyword's offset, and how fast events thin
out with the score's log-odds; the few strong ones give only the level that all keywords share.
"""

import logging
import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import repeat

import numpy as np

from kws.arrays import Floats
from kws.data.acoustics import at_speed
from kws.data.segments import Segment
from kws.errors import KwsError
from kws.evaluation.replay import ScoreTrace, ScoreTracer
from kws.frontend import RATE_HZ
from kws.smoothing import UNCALIBRATED, Smoothing
from kws.window_model import WindowModel
from kws.windows import SHORTEST_HOP_S

log = logging.getLogger(__name__)

LOWEST, HIGHEST = 0.5, 0.99
_HIGHEST_GUESS = 0.88  # recall falls steeply above this, so only counted events may push past it
# At one false accept an hour. Any lower, and 1% of commands fire a wrong word.
QUIET_THRESHOLD = 0.72
_SPEEDS = (1.0, 0.9, 1.1)  # other speeds stand in for other speakers
_WEAK_LOG_ODDS, _LOG_ODDS_STEP = -1.0, 0.25
_PRIOR_SLOPE, _PRIOR_EVENTS = 0.7, 5
_EVENTS_FOR_CONFIDENCE = 3  # the rule of three: no event in 3/r hours shows a rate under r


def scan_speech(
    model: WindowModel, speech: Sequence[Segment], speeds: Sequence[float] = _SPEEDS
) -> list[ScoreTrace]:
    """One for each speed. They are scanned side by side, so the audio is decoded once."""
    # The shortest hop scores every window, so it finds the short runs that a longer one may miss.
    tracers = [ScoreTracer(model, SHORTEST_HOP_S) for _ in speeds]

    def feed(tracer: ScoreTracer, speed: float, piece: Floats) -> None:
        tracer.feed(piece if speed == 1 else at_speed(piece, speed))

    with ThreadPoolExecutor(len(speeds)) as pool:
        for segment in speech:
            for piece in filter(np.any, segment.pieces()):  # a muted microphone is no evidence
                list(pool.map(feed, tracers, speeds, repeat(piece)))
    return [tracer.finish() for tracer in tracers]


def set_thresholds(
    model: WindowModel, speech: Sequence[Segment], per_hour: float, again: bool = False
) -> tuple[Smoothing, dict[str, object]]:
    """Smoothing that aims at `per_hour` false accepts on `speech`, and a record of the evidence.

    If the model is being calibrated `again`, only audio that can confirm the rate lowers anything.
    """
    traces = scan_speech(model, speech)
    hours = traces[0].samples / RATE_HZ / 3600
    if not speech:
        log.warning("no running speech (--speech) to set thresholds on: they are a guess")
        return replace(model.smoothing, thresholds=(UNCALIBRATED,) * len(model.keywords)), {}
    if not hours:
        raise KwsError("--speech has no sound to set thresholds on: give recordings of speech")
    # One real "no" after a pause, heard at each speed, must not make a new model deaf in quiet.
    smoothing = fit_thresholds(model, traces, per_hour, 0 if again else len(traces))
    if hours * per_hour < _EVENTS_FOR_CONFIDENCE:
        log.warning(
            "%.2f hours of audio is too short to confirm %g false accepts an hour (that takes "
            "%.1f): %s",
            *(hours, per_hour, _EVENTS_FOR_CONFIDENCE / per_hour),
            "no threshold is lowered" if again else "the thresholds are extrapolated",
        )
        if again:
            smoothing = _no_looser(smoothing, model.smoothing)
    events = len(traces[0].detections(model.keywords, smoothing))
    return smoothing, {
        "false_accepts_per_hour": per_hour,
        "hours": round(hours, 3),
        "events": events,
    }


def _no_looser(fitted: Smoothing, old: Smoothing) -> Smoothing:
    thresholds = tuple(map(max, fitted.thresholds, old.thresholds, strict=True))
    quiet = max(fitted.quiet_threshold, min(old.quiet_threshold, max(old.thresholds)))
    return replace(old, thresholds=thresholds, quiet_threshold=quiet)


def fit_thresholds(
    model: WindowModel, traces: list[ScoreTrace], per_hour: float, spare: int = 0
) -> Smoothing:
    """The quiet threshold may add `spare` events to the rate."""
    keywords = model.keywords
    allowed = per_hour * sum(trace.samples for trace in traces) / RATE_HZ / 3600

    def at(log_odds: Floats) -> Smoothing:
        scores = np.broadcast_to(1 / (1 + np.exp(-log_odds)), len(keywords))
        thresholds = tuple(scores.round(4).tolist())
        return replace(model.smoothing, thresholds=thresholds, quiet_threshold=1.0)

    def counts(log_odds: Floats) -> Floats:
        smoothing = at(log_odds)
        heard = [d.label for one in traces for d in one.detections(keywords, smoothing)]
        return np.array([heard.count(word) for word in keywords], np.float32)

    levels = np.arange(_WEAK_LOG_ODDS, _log_odds(HIGHEST), _LOG_ODDS_STEP, dtype=np.float32)
    survivors = np.array([counts(level) for level in levels[:, None]])
    weak = survivors[0] + 1
    excess = (survivors.sum() - survivors[0].sum() / 2) * _LOG_ODDS_STEP
    slope = float((excess + _PRIOR_SLOPE * _PRIOR_EVENTS) / (survivors[0].sum() + _PRIOR_EVENTS))

    # Half of the way to equal shares: a confusable word is not made deaf to spare the others.
    spread = slope * np.log(weak / weak.max()) / 2
    lowest, highest = _log_odds(LOWEST), _log_odds(HIGHEST)

    def lowest_with(events: float) -> Floats:
        def few_enough(base: float) -> bool:
            return bool(counts((base + spread).clip(lowest, highest)).sum() <= events)

        log_odds: Floats = _least(few_enough, lowest, highest - spread.min()) + spread
        return log_odds.clip(lowest, highest)

    log_odds = lowest_with(allowed)
    if allowed < _EVENTS_FOR_CONFIDENCE:
        beyond = slope * math.log(_EVENTS_FOR_CONFIDENCE / allowed)
        extrapolated = lowest_with(_EVENTS_FOR_CONFIDENCE) + beyond
        log_odds = np.maximum(log_odds, extrapolated.clip(None, _log_odds(_HIGHEST_GUESS)))
    if counts(log_odds).sum() > allowed:
        log.warning("even the highest thresholds give more false accepts than asked: train longer")
    smoothing = replace(at(log_odds), log_odds_per_decade=round(slope * math.log(10), 3))
    return _with_quiet_threshold(keywords, smoothing, traces, per_hour, spare)


def _with_quiet_threshold(
    keywords: Sequence[str],
    strict: Smoothing,
    traces: list[ScoreTrace],
    per_hour: float,
    spare: int,
) -> Smoothing:
    """With the lowest quiet threshold that adds at most `spare` events to those in `traces`."""

    def at(log_odds: float) -> Smoothing:
        return replace(strict, quiet_threshold=round(1 / (1 + math.exp(-log_odds)), 4))

    def events(smoothing: Smoothing) -> int:
        return sum(len(one.detections(keywords, smoothing)) for one in traces)

    # Speech has too few pauses to show how low is safe, so a stricter rate raises the floor.
    floor = _log_odds(QUIET_THRESHOLD) - strict.log_odds_per_decade * min(0, math.log10(per_hour))
    allowed = events(strict) + spare
    return at(_least(lambda low: events(at(low)) <= allowed, floor, max(floor, _log_odds(HIGHEST))))


def _log_odds(score: float) -> float:
    return math.log(score / (1 - score))


def _least(holds: Callable[[float], bool], low: float, high: float) -> float:
    while high - low > 0.01:
        middle = (low + high) / 2
        low, high = (low, middle) if holds(middle) else (middle, high)
    return high
