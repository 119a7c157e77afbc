"""Learned keywords on real recordings: python benchmarks/learned_keywords.py DATA MORE

The folders and measures are those of typed_keywords.py. Takes come from the validation side.
Prints Markdown.
"""

import logging
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import mean

import numpy as np
from repeated_phrases import RepeatedPhrases
from transcribed import Sentence, first_hours, read_sentences, sounds
from typed_keywords import (
    QUICK,
    Figures,
    Scenes,
    Takes,
    Workload,
    false_accepts,
    find_takes,
    hourly,
    hours_of,
    parser_of,
    say,
    speech_without,
    take_folders,
    trials_table,
    words_table,
)

from kws import Model, Spotter
from kws.data import corpus
from kws.evaluation import streams
from kws.learning.learn import FALSE_ACCEPTS_PER_WORD_HOUR, learn
from kws.learning.learner import Learner, Word
from kws.learning.request import Request
from kws.phones.network import PhoneModel


def learned(word: str, clips: Sequence[corpus.Clip], name: str, data: Path | None = None) -> Model:
    """As `kws learn` makes it from a folder of that name, but labelled `word`.

    With `data`, it is fine-tuned against the training speech and noise there.
    """
    with tempfile.TemporaryDirectory(prefix="kws-") as takes:
        (folder := Path(takes, name)).mkdir()
        for number, clip in enumerate(clips):
            (folder / f"{number}{clip.path.suffix}").symlink_to(clip.path.resolve())
        if data:
            from kws.workflows.fine_tune import fine_tune

            request = Request(Path(takes), speech=data / "speech", noise=data / "noise")
            model, _ = learn(request, fine_tune)
        else:
            model, _ = learn(Request(Path(takes)))
    return replace(model, learned=(replace(model.learned[0], label=word),))


def measure(
    models: dict[str, Model], scenes: Scenes, takes: Takes, speech: Sequence[Sentence]
) -> Figures:
    spotters = {word: Spotter(model) for word, model in models.items()}

    def hear(word, audio):
        return streams.listen(spotters[word], audio)[0]

    events = false_accepts(hear, Spotter(models.values()), speech)
    return scenes.measure(hear, takes, hourly(chain(*events), list(takes), speech))


def cut_from_sentences(
    source: Sequence[Sentence], speech: Sequence[Sentence], workload: Workload, count: int
) -> str:
    phrases, phones = RepeatedPhrases(source, count, workload.random_keywords), PhoneModel.load()
    learner = Learner(phones, [], FALSE_ACCEPTS_PER_WORD_HOUR, seed=0)
    keywords = {
        text: learner.draft(Word(text, phrases.takes(text), None)) for text in phrases.texts
    }

    def spotter(texts: Sequence[str]) -> Spotter:
        return Spotter(Model(phones=phones, learned=tuple(keywords[text] for text in texts)))

    together, events = spotter(phrases.texts), Counter[str]()
    for sentence in speech:
        said = sounds(sentence.words)
        found = (event.label for event in streams.listen(together, [sentence.audio()])[0])
        events.update(label for label in found if sounds(label.split()) not in said)
    rates = [events[text] / hours_of(speech) for text in phrases.texts]
    return (
        f"{trials_table(phrases.trials(speech, workload.trials), spotter)}\n\n"
        f"These {len(rates)} keywords, in one spotter, on the sentences that lack their sounds: a "
        f"mean of {mean(rates):.2f} false accepts an hour each, and "
        f"{np.quantile(rates, 0.9):.2f} at the 90th percentile."
    )


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--takes", type=int, default=5, help="to learn each word from")
    parser.add_argument("--save", type=Path, metavar="DIR", help="keep each word's model there")
    parser.add_argument("--fine-tune", action="store_true", help="compare with that, on wake_words")
    args = parser.parse_args()
    workload = QUICK if args.quick else Workload()
    logging.getLogger("kws").setLevel(logging.ERROR)

    sets = slice(1 if args.fine_tune else None)  # tuning takes a minute a word
    taught = find_takes(take_folders(args, "validation")[sets], args.takes)
    takes = {
        word: streams.sample([clip for clip in clips if clip not in taught[word]], workload.takes)
        for word, clips in find_takes(take_folders(args, args.split)[sets], Workload.takes).items()
    }
    speech = first_hours(speech_without(list(takes), args.data, args.split), workload.hours)
    scenes = Scenes(args.more / "measure/kitchen" / args.split, speech)
    kinds = [("named as they sound", None, None), ("whose names say nothing", "語", None)]
    if args.fine_tune:
        kinds[1] = "named as they sound, fine-tuned", None, args.data
    for title, name, tuning in kinds:
        models = {word: learned(word, taught[word], name or word, tuning) for word in takes}
        say(f"## {args.takes} takes, in folders {title}; {args.split} split")
        say(words_table(takes, measure(models, scenes, takes, speech)))
        for word in takes if args.save and not name else ():
            models[word].save(args.save / f"{word}.kws")
    if args.fine_tune:
        return

    say(f"## Words and phrases learned from {args.takes} takes that are cut from sentences")
    sides = ["train", "validation"] if args.split == "test" else ["train"]
    source = [one for side in sides for one in read_sentences(args.data / "speech", side)]
    say(cut_from_sentences(source, speech, workload, args.takes))


if __name__ == "__main__":
    main()
