"""Every measure of one model, through the classifier and the `Spotter` that users run."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

from kws.arrays import Floats
from kws.classifier import Classifier
from kws.data.corpus import Clip, readable
from kws.errors import KwsError
from kws.evaluation import conditions, streams
from kws.evaluation.estimates import Estimate, rate
from kws.evaluation.evaluation_set import EvaluationSet, Settings, sampled
from kws.evaluation.streams import Outcome, WordStream
from kws.events import Detection

log = logging.getLogger(__name__)

LOW_GAIN_DB, NOISY_SNR_DB, SPEECH_SNR_DB = -25, 10, 15
_EXCERPTS = 100


class Guess(NamedTuple):
    clip: Clip
    truth: str
    label: str
    score: float


@dataclass(frozen=True)
class Evaluation:
    settings: Settings
    evaluation_set: EvaluationSet
    guesses: list[Guess]
    commands: list[Clip]  # the clips that were streamed
    quiet: Outcome
    harder: dict[str, Outcome]  # by condition: low_gain, clipped, noisy, room, over_talk
    false_accepts: list[Detection]
    speech_hours: float

    @property
    def false_accept_rate(self) -> Estimate | None:
        return rate(len(self.false_accepts), self.speech_hours) if self.speech_hours else None


def evaluate(settings: Settings, evaluation_set: EvaluationSet) -> Evaluation:
    spotter, keywords = settings.spotter(), settings.model.keywords
    if not any(clip.word in keywords for clip in evaluation_set.clips):
        raise KwsError(
            f"there is no recording of the model's words ({', '.join(keywords)}): "
            "give DATA a folder for each, or choose another --model"
        )
    log.info("classifying %d clips", len(evaluation_set.clips))
    classify = Classifier(settings.model, settings.backend)
    guesses = [
        Guess(
            evaluation_set.clips[index],
            evaluation_set.clips[index].label(keywords),
            *classify(samples),
        )
        for index, samples in readable(clip.path for clip in evaluation_set.clips)
    ]
    commands = [guess.clip for guess in guesses if guess.truth in keywords]
    if not commands:
        raise KwsError("no recording of the model's words can be read: see the list above")

    if evaluation_set.speech:
        log.info("streaming the running speech")
    background: list[Floats] = []
    speech = sampled(
        evaluation_set.running_speech(), background, lambda: len(background) == 2 * _EXCERPTS
    )
    false_accepts, hours = streams.listen(spotter, speech)
    if evaluation_set.speech and not hours:
        raise KwsError("no file of --speech can be read: see the list above")

    tried = {
        "quiet": conditions.quiet,
        "low_gain": conditions.gain(LOW_GAIN_DB),
        "clipped": conditions.clipped,
    }
    if evaluation_set.noises:
        tried["noisy"] = conditions.noisy(evaluation_set.noises, NOISY_SNR_DB)
    if evaluation_set.rooms:
        tried["room"] = conditions.reverberant(evaluation_set.rooms)
    if background:
        tried["over_talk"] = conditions.over_speech(background, SPEECH_SNR_DB)
    outcomes = {}
    for name, condition in tried.items():
        log.info("streaming %d commands: %s", len(commands), name.replace("_", " "))
        outcomes[name] = streams.recall(spotter, WordStream(commands, condition))
    quiet = outcomes.pop("quiet")
    return Evaluation(
        settings, evaluation_set, guesses, commands, quiet, outcomes, false_accepts, hours
    )
