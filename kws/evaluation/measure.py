"""Every measure, through the classifier and the `Spotter` that users run."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kws.arrays import Floats
from kws.classifier import open_classifier
from kws.data.corpus import Clip
from kws.errors import KwsError
from kws.evaluation import contexts, effects, false_accepts, other_words, scenes, streams
from kws.evaluation.evaluation_set import EvaluationSet
from kws.evaluation.false_accepts import FalseAccepts
from kws.evaluation.other_words import OtherWords
from kws.evaluation.scenes import Scene
from kws.evaluation.settings import Settings
from kws.evaluation.streams import HeldClip, Outcome
from kws.frontend import RATE_HZ
from kws.labels import UNKNOWN
from kws.spotter import Spotter

log = logging.getLogger(__name__)

_MOST_TRIMMED = 400  # commands: each costs several seconds of speech, or a pass through ffmpeg
_MOST_HELD_SAMPLES = 20 * 60 * RATE_HZ  # of commands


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
    commands: list[Clip]  # the clips that were streamed; none without DATA
    quiet: Outcome
    harder: dict[str, Outcome]  # by scene
    false_accepts: dict[str, FalseAccepts]  # on "speech", "remarks", "noise", "music" and "sounds"
    other_words: OtherWords


def evaluate(settings: Settings, evaluation_set: EvaluationSet) -> Evaluation:
    spotters, keywords = [settings.spotter], settings.spotter.labels
    guesses, commands, unknown = _sorted_clips(settings, evaluation_set.clips)
    (events,), talk = false_accepts.on_everything(spotters, evaluation_set)
    quiet = Outcome([], [], 0)
    harder: dict[str, Outcome] = {}
    if commands:
        quiet, harder = _recall(settings.spotter, commands, scenes.harder(evaluation_set, talk))
    if others := other_words.outside(keywords, unknown + evaluation_set.other_words):
        log.info("streaming %d other words", len(others))
    (fired,) = other_words.play(spotters, others)
    if evaluation_set.other_words and not set(evaluation_set.other_words) & set(fired.clips):
        raise KwsError(
            "--other-words has no readable recording of another word: see the list above"
        )
    return Evaluation(settings, evaluation_set, guesses, commands, quiet, harder, events, fired)


def _sorted_clips(
    settings: Settings, clips: Sequence[Clip]
) -> tuple[list[Guess], list[Clip], list[Clip]]:
    """A lone model's guesses, the readable commands, and the other readable clips."""
    if not clips:
        return [], [], []
    keywords = settings.spotter.labels
    words = "the model's words" if settings.only_model else "the keywords"
    if not any(clip.word in keywords for clip in clips):
        raise KwsError(
            f"there is no recording of {words} ({', '.join(keywords)}): give DATA a folder for "
            "each, choose another --model or --keyword, or give this folder as --other-words"
        )
    clips, guesses = read_and_classify(settings, clips)
    if not (commands := [clip for clip in clips if clip.word in keywords]):
        raise KwsError(f"no recording of {words} can be read: see the list above")
    return guesses, commands, [clip for clip in clips if clip.word not in keywords]


def _recall(
    spotter: Spotter, commands: Sequence[Clip], harder: Mapping[str, Scene]
) -> tuple[Outcome, dict[str, Outcome]]:
    if not effects.available():
        log.info("the noise gate and the raised pitch are not measured: install ffmpeg for those")
    log.info("streaming %d commands: recall in quiet", len(commands))
    (quiet,), outcomes = Scene().recall([spotter], commands), {}
    for name, scene in harder.items():
        whole = scene.context is contexts.as_recorded
        chosen = commands if whole else streams.sample(commands, _MOST_TRIMMED)
        log.info("streaming %d commands: %s", len(chosen), scenes.TITLES[name])
        (outcomes[name],) = scene.recall([spotter], chosen)
    return quiet, outcomes


def read_and_classify(settings: Settings, clips: Sequence[Clip]) -> tuple[list[Clip], list[Guess]]:
    """The clips that can be read, and what a lone model takes each for."""
    recordings = _holding(clips, settings.spotter.labels)
    if not (model := settings.only_model):
        return [clip for clip, _ in recordings], []
    log.info("classifying %d clips", len(clips))
    classify, labels = open_classifier(model, settings.backend), model.labels
    guesses = [
        Guess(clip, clip.word if clip.word in labels else UNKNOWN, *classify(samples))
        for clip, samples in recordings
    ]
    return [guess.clip for guess in guesses], guesses


def _holding(clips: Sequence[Clip], keywords: Sequence[str]) -> Iterator[tuple[Clip, Floats]]:
    """Commands are played many times, so they keep their audio while there is room."""
    room = _MOST_HELD_SAMPLES
    for clip, samples in streams.recordings(clips):
        held = clip.word in keywords and (room := room - len(samples)) >= 0
        yield HeldClip(**vars(clip), samples=samples) if held else clip, samples
