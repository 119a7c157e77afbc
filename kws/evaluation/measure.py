"""Every measure of one model, through the classifier and the `Spotter` that users run."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

from kws.arrays import Floats
from kws.classifier import Classifier
from kws.errors import KwsError
from kws.evaluation import conditions, streams
from kws.evaluation.estimates import Estimate, rate
from kws.evaluation.streams import Outcome, WordStream
from kws.evaluation.trial import Settings, Trial, sampled
from kws.smoothing import Detection
from kws.training.corpus import Clip, readable

log = logging.getLogger(__name__)

LOW_GAIN_DB, NOISY_SNR_DB, TALK_SNR_DB = -25, 10, 15
_EXCERPTS = 100


class Guess(NamedTuple):
    clip: Clip
    truth: str
    label: str
    score: float


@dataclass(frozen=True)
class Evaluation:
    settings: Settings
    trial: Trial
    guesses: list[Guess]
    commands: list[Clip]  # the clips that were streamed
    quiet: Outcome
    harder: dict[str, Outcome]  # by condition: low_gain, clipped, noisy, room, over_talk
    false_accepts: list[Detection]
    speech_hours: float

    @property
    def false_accept_rate(self) -> Estimate | None:
        return rate(len(self.false_accepts), self.speech_hours) if self.speech_hours else None


def evaluate(settings: Settings, trial: Trial) -> Evaluation:
    spotter, keywords = settings.spotter(), settings.model.keywords
    if not any(clip.word in keywords for clip in trial.clips):
        raise KwsError(
            f"there is no recording of the model's words ({', '.join(keywords)}): "
            "give DATA a folder for each, or choose another --model"
        )
    log.info("classifying %d clips", len(trial.clips))
    classify = Classifier(settings.model, settings.backend)
    guesses = [
        Guess(trial.clips[index], trial.clips[index].label(keywords), *classify(samples))
        for index, samples in readable(clip.path for clip in trial.clips)
    ]
    commands = [guess.clip for guess in guesses if guess.truth in keywords]
    if not commands:
        raise KwsError("no recording of the model's words can be read: see the list above")

    if trial.speech:
        log.info("streaming the running speech")
    talk: list[Floats] = []
    speech = sampled(trial.running_speech(), talk, lambda: len(talk) == 2 * _EXCERPTS)
    false_accepts, hours = streams.listen(spotter, speech)
    if trial.speech and not hours:
        raise KwsError("no file of --speech can be read: see the list above")

    tried = {
        "quiet": conditions.quiet,
        "low_gain": conditions.gain(LOW_GAIN_DB),
        "clipped": conditions.clipped,
    }
    if trial.noises:
        tried["noisy"] = conditions.noisy(trial.noises, NOISY_SNR_DB)
    if trial.rooms:
        tried["room"] = conditions.reverberant(trial.rooms)
    if talk:
        tried["over_talk"] = conditions.over_talk(talk, TALK_SNR_DB)
    outcomes = {}
    for name, condition in tried.items():
        log.info("streaming %d commands: %s", len(commands), name.replace("_", " "))
        outcomes[name] = streams.recall(spotter, WordStream(commands, condition))
    quiet = outcomes.pop("quiet")
    return Evaluation(settings, trial, guesses, commands, quiet, outcomes, false_accepts, hours)
