"""Takes and texts of new words to a model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from kws.arrays import Floats
from kws.data import corpus
from kws.data.corpus import log
from kws.data.segments import Segment, split_speech
from kws.data.takes import FEWEST_TAKES, Take, load_takes
from kws.errors import KwsError
from kws.evaluation.estimates import rate
from kws.labels import SILENCE, normal_word
from kws.learning.comparison import Previous
from kws.learning.examination import Examiner, count_events
from kws.learning.learner import TUNED_SHARE, Learned, Learner, Word
from kws.learning.near_misses import NearMisses, find_near_misses
from kws.learning.report import LearningReport
from kws.learning.request import Request
from kws.model import Model, load_window
from kws.phones.keywords import MOST_KEYWORDS, Keyword
from kws.phones.network import PhoneModel
from kws.phones.templates import Template
from kws.vocabulary import find_label
from kws.word_folders import word_of

FALSE_ACCEPTS_PER_WORD_HOUR = 0.25
_NOISE_FILES, _NOISE_SAMPLES = 40, 160_000

type FineTuner = Callable[
    [PhoneModel, list[tuple[Template, Sequence[Take]]], list[Segment], list[Floats], int],
    PhoneModel,
]


def learn(request: Request, fine_tune: FineTuner | None = None) -> tuple[Model, LearningReport]:
    default, phones = load_window(), PhoneModel.load_whole()
    script, rng = request.script, np.random.default_rng(request.seed)
    keep = tuple(dict.fromkeys(map(normal_word, request.keep)))
    if strangers := [word for word in keep if word not in default.keywords]:
        commands = ", ".join(default.keywords)
        raise KwsError(f"cannot keep {', '.join(strangers)}: the built-in commands are {commands}")
    training, held_out = split_speech(request.speech)
    speech = training + held_out
    previous = Previous.at(request.out)
    known = [*script.words, *(previous.model.keywords if previous else ())]
    takes, folders, unknown = (
        load_takes(request.data, phones.frontend, known) if request.data else ([], [], [])
    )
    said = {word: find_label(word, folders) or word for word in script.words}
    takes += (replace(one, word=said[one.word]) for one in script.synthesize(phones.frontend, rng))
    typed = {said[one.label]: one for one in script.typed()}
    words = _words([*folders, *said.values()], takes, typed, keep)

    count = max(len(words), 1)
    per_hour = (request.false_accepts_per_hour or FALSE_ACCEPTS_PER_WORD_HOUR * count) / count
    noises, unwanted, examine = _noises(request, rng), [*map(Segment, unknown)], Examiner()
    learner = Learner(phones, noises, per_hour, request.seed)
    learned, hours = _learned(learner, phones, words, speech, unwanted)
    provenance = {"takes": {word.label: len(word.takes) for word in words}}
    keywords = tuple(one.keyword for one in learned)
    model = Model(
        default if keep else None, keep or None, phones if words else None, keywords, provenance
    )
    reports = [examine.word(model, one) for one in learned]  # while some takes are still unseen
    taught = [(k.templates[0], w.takes) for k, w in zip(keywords, words, strict=True) if w.takes]
    if fine_tune and taught:
        phones, speech = fine_tune(phones, taught, training, noises, request.seed), held_out
        learner = Learner(phones, noises, per_hour, request.seed, TUNED_SHARE)
        learned, hours = _learned(learner, phones, words, speech, unwanted)
        model = replace(model, phones=phones, learned=tuple(one.keyword for one in learned))

    on_speech = rate(count_events(model, speech), hours) if speech else None
    firing = count_events(model, unwanted)
    report = LearningReport(reports, per_hour, on_speech, firing, tuned=bool(fine_tune and taught))
    if previous is None and any(word.label in default.keywords for word in words):
        previous = Previous("the default model", Model(default))
    if previous:
        report = replace(report, comparison=previous.compared(model, report, examine, speech))
    return model, report


def _learned(
    learner: Learner,
    phones: PhoneModel,
    words: Sequence[Word],
    speech: Sequence[Segment],
    unknown: Sequence[Segment],
) -> tuple[list[Learned], float]:
    """With the hours of `speech`."""
    near_speech = near_unknown = NearMisses({word.label: [] for word in words}, 0)
    if speech or unknown:
        drafts = [*map(learner.draft, words)]
        near_speech = find_near_misses(phones, drafts, speech)
        near_unknown = find_near_misses(phones, drafts, unknown)
    return [learner.learn(word, near_speech, near_unknown) for word in words], near_speech.hours


def _words(
    labels: Sequence[str], takes: Sequence[Take], typed: Mapping[str, Keyword], keep: Sequence[str]
) -> list[Word]:
    if not (labels := [*dict.fromkeys(labels)]):
        raise KwsError(
            "there is no word to learn: give a folder with one folder of takes per word, or --say"
        )
    if len(labels) > MOST_KEYWORDS:
        raise KwsError(f"{len(labels)} words are too many: give at most {MOST_KEYWORDS}")
    words = []
    for label in labels:
        own = [take for take in takes if take.word == label]
        shortage = f"{label!r} has {len(own)} usable takes and needs at least {FEWEST_TAKES}"
        if label in keep:
            log.warning("%r is kept as it is: to learn it from takes, drop it from --keep", label)
        elif len(own) >= FEWEST_TAKES:
            words.append(Word(label, own, typed.get(label)))
        elif label in typed:
            if own:
                log.warning("%s, so only its text is used", shortage)
            words.append(Word(label, [], typed[label]))
        else:
            raise KwsError(f"{shortage}: add some with `kws record`")
    return words


def _noises(request: Request, rng: np.random.Generator) -> list[Floats]:
    files = corpus.part_of(request.noise, corpus.TRAIN) if request.noise else []
    for folder in sorted(request.data.iterdir()) if request.data else []:
        if folder.is_dir() and word_of(folder) in (corpus.BACKGROUND, SILENCE):
            files += corpus.audio_files(folder)
    chosen = (Segment(files[index]) for index in rng.permutation(len(files))[:_NOISE_FILES])
    return [piece[:_NOISE_SAMPLES].copy() for one in chosen for piece in islice(one.pieces(), 1)]
