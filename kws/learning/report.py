"""Thresholds for a learned model, and what can honestly be said of it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from kws.arrays import Features, Floats
from kws.calibration.thresholds import HIGHEST, fit_thresholds
from kws.data.acoustics import made_up_noise
from kws.data.takes import Take
from kws.evaluation import conditions
from kws.evaluation.estimates import Estimate, rate, share
from kws.evaluation.replay import ScoreTrace, trace_features, trace_scores
from kws.frontend import RATE_HZ
from kws.learning.synthetic import SYNTHESIZED
from kws.smoothing import Smoothing
from kws.window_model import WindowModel
from kws.windows import SHORTEST_HOP_S

Scans: TypeAlias = dict[str, list[ScoreTrace]]  # by word

_NOISY_TRIES = 5  # of each held-out take
_SNR_DB = 10
_ENOUGH_HELD_OUT = 10
_LEAST_WITHOUT_SPEECH = 0.96  # real speech comes closer to a word than generated speech does


@dataclass(frozen=True)
class WordReport:
    word: str
    quiet: Estimate
    noisy: Estimate
    synthesized: bool


@dataclass(frozen=True)
class LearningReport:
    words: list[WordReport]
    false_accepts: Estimate  # per hour
    on_real_speech: bool
    comparison: str = ""  # with the model that it replaces

    def __str__(self) -> str:
        lines = [*map(_about_word, self.words), self._about_speech(), self.comparison]
        return "\n".join([*filter(None, lines), f"Next: {self._advice()}"])

    def _about_speech(self) -> str:
        found = self.false_accepts
        minutes = f"{found.total * 60:.0f} minutes"
        if not self.on_real_speech:
            return (
                f"False accepts: {found.count} in {minutes} of generated speech. Real speech has "
                "not been tried, and may give more."
            )
        return (
            f"False accepts: {found.count} in {minutes} of your speech, on which the thresholds "
            f"were also set. Expect up to {found.high:.1f} an hour."
        )

    def _advice(self) -> str:
        weakest = min(
            self.words, key=lambda word: (not word.synthesized, word.quiet.low), default=None
        )
        if weakest and weakest.synthesized:
            return f"record 10 takes of {weakest.word!r} with `kws record`, and learn from both."
        if weakest and (weakest.quiet.total < _ENOUGH_HELD_OUT or weakest.quiet.value < 0.95):
            return (
                f"record more takes of {weakest.word!r}: by everyone who will use it, near and "
                "far, fast and slow."
            )
        if not self.on_real_speech:
            return (
                "add an hour of ordinary speech or radio with --speech, to measure false accepts."
            )
        return "use it with `kws listen --save DIR`, sort the mistakes, and learn again."


def _about_word(report: WordReport) -> str:
    quiet = report.quiet
    heard = (
        f"{report.word!r}: caught {quiet.count} of {quiet.total:.0f} takes that it was not "
        f"taught, and {report.noisy.value:.0%} of them in noise."
    )
    if report.synthesized:
        return f"{heard} They were synthesized, which says little about real voices."
    return f"{heard} On takes like these, expect {quiet.low:.0%} to {quiet.high:.0%}."


def scan_takes(model: WindowModel, held_out: Sequence[Take]) -> tuple[Scans, Scans]:
    """In quiet and in noise. Every model is played the same audio."""
    rng = np.random.default_rng(0)
    noisy = conditions.noisy([made_up_noise(rng) for _ in range(20)], _SNR_DB)

    def scan(take: Take, condition: conditions.Condition) -> ScoreTrace:
        slot: Floats = np.pad(take.samples, (int(rng.integers(RATE_HZ // 2)), RATE_HZ // 2))
        return trace_scores(model, [condition(slot, rng)], model.hop_s)

    takes = _by_word(held_out)
    quiet = {word: [scan(take, conditions.quiet) for take in takes[word]] for word in takes}
    loud = {word: [scan(take, noisy) for take in takes[word] * _NOISY_TRIES] for word in takes}
    return quiet, loud


def share_caught(model: WindowModel, word: str, scans: list[ScoreTrace]) -> Estimate:
    heard = [[d.label for d in one.detections(model.keywords, model.smoothing)] for one in scans]
    return share(sum(word in labels for labels in heard), len(scans))


def _by_word(takes: Sequence[Take]) -> dict[str, list[Take]]:
    return {take.word: [t for t in takes if t.word == take.word] for take in takes}


def judge(
    model: WindowModel,
    held_out: Sequence[Take],
    negatives: list[ScoreTrace],
    real: bool,
    per_hour: float,
) -> tuple[WindowModel, LearningReport]:
    """`negatives` are scans of running speech, which is `real` or generated."""
    takes = _by_word(held_out)
    quiet, loud = scan_takes(model, held_out)

    def caught(word: str, scans: list[ScoreTrace], smoothing: Smoothing) -> Estimate:
        return share_caught(replace(model, smoothing=smoothing), word, scans)

    fitted = fit_thresholds(model, negatives, per_hour)

    def recall(score: float) -> float:
        flat = replace(fitted, thresholds=(score,) * len(model.keywords), quiet_threshold=score)
        return sum(caught(word, quiet[word] + loud[word], flat).value for word in takes)

    # Midway between what the negatives need and the highest that loses no held-out take.
    threshold = fitted.quiet_threshold
    if all(len(own) >= _ENOUGH_HELD_OUT and own[0].path != SYNTHESIZED for own in takes.values()):
        wanted = recall(threshold)
        free = [score for score in np.linspace(threshold, HIGHEST, 20) if recall(score) >= wanted]
        threshold = round(float(threshold + max(free)) / 2, 4)
    least = threshold if real else max(threshold, _LEAST_WITHOUT_SPEECH)
    thresholds = tuple(max(least, score) for score in fitted.thresholds)
    smoothing = replace(fitted, thresholds=thresholds, quiet_threshold=threshold)
    words = [
        WordReport(
            word,
            caught(word, quiet[word], smoothing),
            caught(word, loud[word], smoothing),
            takes[word][0].path == SYNTHESIZED,
        )
        for word in takes
    ]
    hours = negatives[0].samples / RATE_HZ / 3600
    events = len(negatives[0].detections(model.keywords, smoothing))
    evidence = {"false_accepts_per_hour": per_hour, "hours": round(hours, 3), "events": events}
    provenance = model.provenance | {"thresholds": evidence if real else {}}
    report = LearningReport(words, rate(events, hours), real)
    return replace(model, smoothing=smoothing, provenance=provenance), report


def scan_generated(model: WindowModel, features: Features) -> ScoreTrace:
    """Generated speech never pauses, so all of it counts as background speech."""
    trace = trace_features(model, features, SHORTEST_HOP_S)
    return replace(trace, candidates=[one._replace(in_speech=True) for one in trace.candidates])
