"""Recall as the sensitivity or the noise changes."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from kws.evaluation import conditions, streams
from kws.evaluation.estimates import Estimate, rate
from kws.evaluation.measure import Evaluation
from kws.evaluation.replay import trace_scores
from kws.evaluation.scenes import NOISY_SNR_DB, Scene
from kws.evaluation.streams import WordStream
from kws.evaluation.summary import recall_of
from kws.window_model import WindowModel

log = logging.getLogger(__name__)

_SENSITIVITIES = (0.0, 0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1.0)
_SNRS_DB = (20, NOISY_SNR_DB, 5, 0)


class OperatingPoint(NamedTuple):
    recall: Estimate
    false_accepts_per_hour: Estimate


def by_sensitivity(evaluation: Evaluation) -> dict[float, OperatingPoint]:
    """With every word at the same sensitivity."""
    settings = evaluation.settings
    own = set() if isinstance(settings.sensitivity, Mapping) else {settings.sensitivity}
    if model := settings.only_window:
        return _replayed(evaluation, model, sorted({*_SENSITIVITIES, *own}))
    return {value: _streamed(evaluation, value) for value in sorted({*_SENSITIVITIES[::2], *own})}


def as_evaluated(evaluation: Evaluation) -> OperatingPoint:
    per_hour = evaluation.false_accepts["speech"].per_hour
    return OperatingPoint(recall_of(evaluation.quiet), per_hour)


def _streamed(evaluation: Evaluation, sensitivity: float) -> OperatingPoint:
    if sensitivity == evaluation.settings.sensitivity:
        return as_evaluated(evaluation)
    log.info("streaming at a sensitivity of %g", sensitivity)
    spotter = replace(evaluation.settings, sensitivity=sensitivity).spotter
    (outcome,) = Scene().recall([spotter], evaluation.commands)
    events, hours = streams.listen(spotter, evaluation.evaluation_set.running_speech())
    return OperatingPoint(recall_of(outcome), rate(len(events), hours))


def _replayed(
    evaluation: Evaluation, model: WindowModel, sensitivities: list[float]
) -> dict[float, OperatingPoint]:
    """The audio is scanned once, and only the smoothing is run again."""
    log.info("replaying at other sensitivities")
    settings, hours = evaluation.settings, evaluation.false_accepts["speech"].hours
    stream = WordStream(evaluation.commands)
    words, speech = (
        trace_scores(model, audio, settings.hop_s or model.hop_s, settings.backend)
        for audio in (stream, evaluation.evaluation_set.running_speech())
    )

    def at(sensitivity: float) -> OperatingPoint:
        smoothing = model.smoothing.at_sensitivity(sensitivity)
        outcome = streams.match(stream.spoken, words.detections(model.keywords, smoothing))
        events = len(speech.detections(model.keywords, smoothing))
        return OperatingPoint(recall_of(outcome), rate(events, hours))

    return {value: at(value) for value in sensitivities}


def by_noise_level(evaluation: Evaluation) -> dict[int, Estimate]:
    log.info("streaming at other noise levels")
    spotter = evaluation.settings.spotter

    def at(snr_db: int) -> Estimate:
        if snr_db == NOISY_SNR_DB:
            return recall_of(evaluation.harder["noisy"])
        condition = conditions.noisy(evaluation.evaluation_set.noises, snr_db)
        return recall_of(*Scene(condition).recall([spotter], evaluation.commands))

    return {snr_db: at(snr_db) for snr_db in _SNRS_DB}
