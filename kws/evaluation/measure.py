"""Every measure, through the classifier and the `Spotter` that users run."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats
from kws.classifier import open_classifier
from kws.data.corpus import Clip, readable
from kws.errors import KwsError
from kws.evaluation import conditions, contexts, streams
from kws.evaluation.estimates import Estimate, rate, share
from kws.evaluation.evaluation_set import EvaluationSet, file_blocks, sampled
from kws.evaluation.settings import Settings
from kws.evaluation.streams import Outcome, WordStream
from kws.events import Detection
from kws.frontend import RATE_HZ
from kws.labels import SILENCE, UNKNOWN
from kws.spotter import Spotter

log = logging.getLogger(__name__)

LOW_GAIN_DB, NOISY_SNR_DB, SPEECH_SNR_DB = -25, 10, 15
_EXCERPTS = 100
_MOST_IN_CONTEXT = 400  # commands: each costs several seconds of speech
_BEFORE_SOUND_SAMPLES = 3 * RATE_HZ


class Guess(NamedTuple):
    clip: Clip
    truth: str
    label: str
    score: float


@dataclass(frozen=True)
class Evaluation:
    settings: Settings
    evaluation_set: EvaluationSet
    guesses: list[Guess]  # none unless one model listens alone
    commands: list[Clip]  # the clips that were streamed
    quiet: Outcome
    harder: dict[str, Outcome]  # by condition or context
    false_accepts: list[Detection]
    speech_hours: float
    other_words: Estimate | None  # the share that cause an event
    sound_events: Estimate | None  # an hour

    @property
    def false_accept_rate(self) -> Estimate | None:
        return rate(len(self.false_accepts), self.speech_hours) if self.speech_hours else None


def evaluate(settings: Settings, evaluation_set: EvaluationSet) -> Evaluation:
    spotter, keywords = settings.spotter, settings.spotter.labels
    words = "the model's words" if settings.only_model else "the keywords"
    if not any(clip.word in keywords for clip in evaluation_set.clips):
        raise KwsError(
            f"there is no recording of {words} ({', '.join(keywords)}): "
            "give DATA a folder for each, or choose another --model or --keyword"
        )
    clips, guesses = _read_and_classify(settings, evaluation_set.clips)
    commands = [clip for clip in clips if clip.word in keywords]
    if not commands:
        raise KwsError(f"no recording of {words} can be read: see the list above")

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
    if background:
        outcomes |= _in_context(spotter, commands, background)
    others = [clip for clip in clips if clip.word not in (*keywords, SILENCE)]
    quiet = outcomes.pop("quiet")
    return Evaluation(
        settings,
        evaluation_set,
        guesses,
        commands,
        quiet,
        outcomes,
        false_accepts,
        hours,
        _other_words(spotter, others) if others else None,
        _sound_events(spotter, evaluation_set.noise_files) if evaluation_set.noises else None,
    )


def _read_and_classify(settings: Settings, clips: Sequence[Clip]) -> tuple[list[Clip], list[Guess]]:
    """The clips that can be read, and what a lone model takes each for."""
    recordings = ((clips[at], samples) for at, samples in readable(clip.path for clip in clips))
    if not (model := settings.only_model):
        return [clip for clip, _ in recordings], []
    log.info("classifying %d clips", len(clips))
    classify, labels = open_classifier(model, settings.backend), model.labels
    guesses = [
        Guess(clip, clip.word if clip.word in labels else UNKNOWN, *classify(samples))
        for clip, samples in recordings
    ]
    return [guess.clip for guess in guesses], guesses


def _in_context(
    spotter: Spotter, commands: Sequence[Clip], speech: Sequence[Floats]
) -> dict[str, Outcome]:
    around, chosen = contexts.SpeechAround(speech), streams.sample(commands, _MOST_IN_CONTEXT)
    log.info("streaming %d commands with speech around them", len(chosen))
    tried = {
        "mid_sentence": around.mid_sentence,
        "word_attached": around.word_attached,
        "after_sentence": around.after_sentence,
    }
    return {
        name: streams.recall_apart(spotter, WordStream(chosen, context=context))
        for name, context in tried.items()
    }


def _other_words(spotter: Spotter, clips: Sequence[Clip]) -> Estimate:
    log.info("streaming %d other words", len(clips))
    stream = WordStream(clips, context=contexts.alone)
    return share(streams.words_that_fire(spotter, stream), len(stream.spoken))


def _sound_events(spotter: Spotter, paths: Sequence[Path]) -> Estimate:
    log.info("streaming the noises alone")
    silence, lengths = np.zeros(_BEFORE_SOUND_SAMPLES, np.float32), []

    def audio() -> Iterator[Floats]:
        playing = None
        for path, block in file_blocks(paths):
            if path != playing:
                playing = path
                yield silence
            lengths.append(len(block))
            yield block

    events, _ = streams.listen(spotter, audio())
    return rate(len(events), sum(lengths) / RATE_HZ / 3600)
