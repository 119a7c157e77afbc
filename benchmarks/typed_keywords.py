"""Typed keywords on real recordings: python benchmarks/typed_keywords.py DATA MORE

DATA holds wake_words/ and speech/, and MORE holds measure/phrases/ and measure/kitchen/.
Prints Markdown.
"""

import argparse
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, product
from pathlib import Path
from statistics import mean, median

import numpy as np
from agreement import BLOCK_S, Agreement
from peer_events import Audio, PocketSphinx, micro_wakeword_hears
from transcribed import LEAST_PHONES, Phrases, Sentence, Trial, first_hours, read_sentences

from kws import Detection, Spotter
from kws.bench.tables import table
from kws.data import corpus
from kws.evaluation import conditions, contexts, streams
from kws.evaluation.estimates import share
from kws.evaluation.summary import HEADINGS, Metric

SNR_DB = 10
BACKGROUND_HOURS = 0.2  # of the speech that is played under and around the words
COLUMNS = {
    "quiet": "{:.1%}",
    f"kitchen, {SNR_DB} dB": "{:.1%}",
    f"over speech, {SNR_DB} dB": "{:.1%}",
    "mid-sentence": "{:.1%}",
    "median delay": "{:.2f} s",
    "false accepts an hour": "{:.2f}",
}

Hear = Callable[[str, Audio], list[Detection]]
Takes = dict[str, list[corpus.Clip]]
Figures = dict[str, list[float | None]]  # for each word, those of COLUMNS


@dataclass(frozen=True)
class Workload:
    takes: int = 1000  # of each word, at most
    hours: float = 3
    trials: int = 300
    random_keywords: int = 250
    peer_takes: int = 20
    peer_hours: float = 0.6


QUICK = Workload(3, 0.03, 10, 20, 2, 0.02)
say = partial(print, end="\n\n", flush=True)


@cache
def spotter_of(word: str, hop: float | None = None) -> Spotter:
    return Spotter(keywords=word, hop=hop)


def kws_hears(word: str, audio: Audio) -> list[Detection]:
    return streams.listen(spotter_of(word), audio)[0]


def find_takes(folders: Sequence[Path], most: int) -> Takes:
    """A word that several folders have is one word."""
    takes: Takes = {}
    for clip in (clip for folder in folders for clip in corpus.find_clips(folder)):
        word = clip.word.replace("_", " ")
        takes.setdefault(word, []).append(replace(clip, word=word))
    return {word: streams.sample(clips, most) for word, clips in sorted(takes.items())}


class Scenes:
    """The seeded streams in which every engine hears the takes."""

    def __init__(self, kitchen: Path, speech: Sequence[Sentence]) -> None:
        noises = [samples for _, samples in corpus.readable(corpus.audio_files(kitchen))]
        talk = [sentence.audio() for sentence in first_hours(speech, BACKGROUND_HOURS)]
        over_speech = conditions.over_speech(talk, SNR_DB)
        self._streams = [
            streams.WordStream,
            partial(streams.WordStream, condition=conditions.noisy(noises, SNR_DB)),
            partial(streams.WordStream, condition=over_speech, context=contexts.alone),
            partial(streams.WordStream, context=contexts.SpeechAround(talk).mid_sentence),
        ]

    def measure(self, hear: Hear, takes: Takes, per_hour: dict[str, float]) -> Figures:
        figures = {}
        for word, clips in takes.items():
            outcomes = []
            for stream in (make(clips) for make in self._streams):
                found = hear(word, stream)
                outcomes.append(streams.match(stream.spoken, found))
            recalls = [len(outcome.caught) / len(outcome.spoken) for outcome in outcomes]
            delays_s = outcomes[0].caught
            figures[word] = [*recalls, median(delays_s) if delays_s else None, per_hour[word]]
        return figures

    def lateness(self, takes: Takes) -> str:
        """What long steps cost, against the shortest."""
        usual, prompt = [], []
        for (word, clips), make in product(takes.items(), self._streams):
            audio = list(make(clips))
            usual.append(kws_hears(word, audio))
            prompt.append(streams.listen(spotter_of(word, BLOCK_S), audio)[0])
        events, shares = sum(map(len, prompt)), []
        for late_s in (0, BLOCK_S, 2 * BLOCK_S, 3 * BLOCK_S):
            each = (Agreement.of(*pair, late_s) for pair in zip(usual, prompt, strict=True))
            shares.append(f"{sum(one.shared for one in each) / events:.1%} within {late_s:.1f} s")
        return f"Of {events} events at a hop of {BLOCK_S} s, the default gives {', '.join(shares)}."


def hourly(
    events: Iterable[Detection], words: Sequence[str], speech: Sequence[Sentence]
) -> dict[str, float]:
    counts, hours = Counter(event.label for event in events), hours_of(speech)
    return {word: counts[word] / hours for word in words}


def hours_of(speech: Sequence[Sentence]) -> float:
    return sum(sentence.hours for sentence in speech)


def false_accepts(
    hear: Hear, together: Spotter, speech: Sequence[Sentence]
) -> list[list[Detection]]:
    """In each sentence, those of every word's own spotter.

    Keywords that share a spotter only take events from each other, so a sentence on which such a
    spotter is silent need not be played to each.
    """
    found = []
    for sentence in speech:
        audio = [sentence.audio()]
        suspects = together.labels if streams.listen(together, audio)[0] else ()
        found.append([event for word in suspects for event in hear(word, audio)])
    return found


def cells(values: Sequence[float | None]) -> list[str]:
    forms = zip(COLUMNS.values(), values, strict=True)
    return ["" if value is None else form.format(value) for form, value in forms]


def means(figures: Figures) -> list[float | None]:
    columns = (
        [x for x in column if x is not None] for column in zip(*figures.values(), strict=True)
    )
    return [mean(column) if column else None for column in columns]


def sentences_table(speech: Sequence[Sentence], most: int) -> str:
    phrases = Phrases(speech)
    draws = {
        "recall of 2-word phrases": partial(phrases.said, length=2),
        "recall of 3-word phrases": partial(phrases.said, length=3),
        "fires on a phrase that differs in one word": phrases.one_word_off,
        "fires on a longer word that contains it": phrases.within_a_word,
        "one of a pair heard as the other": phrases.pair,
    }
    trials = {title: phrases.trials(draw, most) for title, draw in draws.items()}
    return trials_table(trials, lambda keywords: Spotter(keywords=keywords))


def trials_table(
    trials: dict[str, list[Trial]], spotter: Callable[[Sequence[str]], Spotter]
) -> str:
    def fires(trial: Trial) -> bool:
        events, _ = streams.listen(spotter(trial.keywords), [trial.sentence.audio()])
        return any(event.label == trial.keywords[0] for event in events)

    shares = {title: share(sum(map(fires, own)), len(own)) for title, own in trials.items() if own}
    return table(HEADINGS, [Metric(*row).cells() for row in shares.items()])


def random_keywords(speech: Sequence[Sentence], count: int) -> str:
    keywords = Phrases(speech).absent(count)
    events, _ = streams.listen(Spotter(keywords=keywords), map(Sentence.audio, speech))
    rates = list(hourly(events, keywords, speech).values())
    return (
        f"{len(keywords)} random keywords that the text does not hold, in one spotter: a mean of "
        f"{mean(rates):.2f} false accepts an hour each, and {np.quantile(rates, 0.9):.2f} at the "
        f"90th percentile ({len(events)} events in {hours_of(speech):.2f} h)."
    )


def beside_peers(
    scenes: Scenes,
    takes: Takes,
    speech: Sequence[Sentence],
    own_events: Iterable[Detection],
    tuning: Sequence[Sentence],
) -> str:
    words, stream = list(takes), partial(map, Sentence.audio, speech)
    sphinx = PocketSphinx(words, map(Sentence.audio, tuning))
    engines = {
        "kws": (kws_hears, takes, own_events),
        "PocketSphinx": (
            lambda word, audio: sphinx.hears([word], audio),
            takes,
            sphinx.hears(words, stream()),
        ),
        "pymicro-wakeword": (
            lambda word, audio: micro_wakeword_hears(audio),
            {"alexa": takes["alexa"]},
            micro_wakeword_hears(stream()),
        ),
    }
    results = {
        name: scenes.measure(hear, own, hourly(events, words, speech))
        for name, (hear, own, events) in engines.items()
    }
    rows = [
        [word, name, *cells(figures[word])]
        for word in words
        for name, figures in results.items()
        if word in figures
    ]
    rows += [["mean", name, *cells(means(results[name]))] for name in ("kws", "PocketSphinx")]
    thresholds = ", ".join(f"{word} {value:.0e}" for word, value in sphinx.thresholds.items())
    method = (
        f"Every engine hears the same streams, capped at {max(map(len, takes.values()))} takes a "
        f"word and {hours_of(speech):.2f} h of speech. PocketSphinx listens for all the words at "
        "once on that speech. Each of its thresholds is the lowest, down to 1e-50, that "
        f"{hours_of(tuning):.2f} h of validation speech does not reach: {thresholds}."
    )
    return f"{table(['word', 'engine', *COLUMNS], rows, labels=2)}\n\n{method}"


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("more", type=Path, metavar="MORE")
    parser.add_argument("--split", choices=("validation", "test"), default="validation")
    parser.add_argument("--quick", action="store_true", help="a small sample, to try the script")
    return parser


def take_folders(args: argparse.Namespace, split: str) -> list[Path]:
    wake_words = args.data / "wake_words" / ("test" if split == "test" else "train")
    return [wake_words, args.more / "measure/phrases" / split]


def speech_without(words: Iterable[str], data: Path, split: str) -> list[Sentence]:
    return [one for one in read_sentences(data / "speech", split) if not any(map(one.holds, words))]


def words_table(takes: Takes, figures: Figures) -> str:
    rows = [[word, str(len(clips)), *cells(figures[word])] for word, clips in takes.items()]
    return table(["word", "takes", *COLUMNS], [*rows, ["mean", "", *cells(means(figures))]])


def main() -> None:
    parser = parser_of(__doc__)
    parser.add_argument("--peers", action="store_true", help="also PocketSphinx and microWakeWord")
    args = parser.parse_args()
    workload = QUICK if args.quick else Workload()
    logging.getLogger("kws.lineup").setLevel(logging.ERROR)  # advice on each of many keywords
    takes = find_takes(take_folders(args, args.split), workload.takes)
    words = list(takes)
    speech_of = partial(speech_without, words, args.data)
    speech = first_hours(speech_of(args.split), workload.hours)
    scenes = Scenes(args.more / "measure/kitchen" / args.split, speech)
    events = false_accepts(kws_hears, Spotter(keywords=words), speech)
    figures = scenes.measure(kws_hears, takes, hourly(chain(*events), words, speech))
    say(f"## Typed keywords, {args.split} split")
    say(words_table(takes, figures))
    say(
        f"Each word has a spotter of its own. False accepts are on {hours_of(speech):.2f} h of "
        "sentences that hold none of the words, played one at a time."
    )
    say(scenes.lateness(takes))

    say("## Inside transcribed sentences")
    say(sentences_table(speech, workload.trials))
    say(f"Phrases have two or three words from the dictionary, and {LEAST_PHONES} phones or more.")
    say(random_keywords(speech, workload.random_keywords))

    if args.peers:
        few = {word: streams.sample(clips, workload.peer_takes) for word, clips in takes.items()}
        some = first_hours(speech, workload.peer_hours)
        # From the far end, so that a validation run is scored mostly on other sentences.
        tuning = first_hours(speech_of("validation")[::-1], workload.peer_hours)
        say("## Beside other keyword spotters")
        say(beside_peers(scenes, few, some, chain(*events[: len(some)]), tuning))


if __name__ == "__main__":
    main()
