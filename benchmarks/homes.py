"""The commands in other people's homes: python benchmarks/homes.py DATA MORE

DATA holds speech_commands/, speech_commands_test/ and speech/. MORE holds measure/, with voices/,
words/, kitchen/, music/ and sounds/. Prints Markdown, with a column for each model.
"""

import argparse
from collections.abc import Iterator, Sequence
from functools import reduce
from operator import add
from pathlib import Path

from kws import Model, Spotter
from kws.bench.tables import table
from kws.data import corpus
from kws.evaluation import effects, false_accepts, other_words, scenes, streams, summary
from kws.evaluation.evaluation_set import EvaluationSet, named_clips
from kws.evaluation.measure import read_and_classify
from kws.evaluation.scenes import Scene
from kws.evaluation.settings import Settings
from kws.evaluation.streams import Outcome
from kws.evaluation.summary import Metric

MIXED_COMMANDS, QUICK_MIXED_COMMANDS = 1500, 250  # in each of the harder scenes
APART = "emospeech"  # its labels are noisy, so it is not pooled with the other voices
OFFENDERS = 12

Row = tuple[str, list[str]]


def cell(metric: Metric) -> str:
    _, value, _, count = metric.cells()
    return f"{value} ({count})"


def row(metrics: Sequence[Metric], title: str | None = None) -> Row:
    return title or metrics[0].title, [*map(cell, metrics)]


def recall_row(title: str, *sets: list[Outcome]) -> Row:
    """Pooled over the sets, each of which has an outcome for each model."""
    return row([Metric(title, summary.recall_of(*own)) for own in zip(*sets, strict=True)])


def worst_command(outcome: Outcome) -> str:
    recalls = summary.recall_by(outcome, lambda clip: clip.word)
    word = min(recalls, key=lambda word: recalls[word].value)
    return f"{word} {cell(Metric(word, recalls[word]))}"


def commands_of(clips: Sequence[corpus.Clip], spotters: Sequence[Spotter]) -> list[corpus.Clip]:
    return [clip for clip in clips if clip.word in spotters[0].labels]


def on_speech_commands(each: Sequence[Settings], audio: EvaluationSet, most: int) -> Iterator[Row]:
    spotters = [settings.spotter for settings in each]
    yield row([summary.accuracy(read_and_classify(one, audio.clips)[1]) for one in each])
    commands = commands_of(audio.clips, spotters)
    quiet = Scene().recall(spotters, commands)
    yield recall_row("recall in quiet", quiet)
    yield "the worst command", [*map(worst_command, quiet)]
    yield row([*map(summary.extras, quiet)])
    yield "median delay", [summary.delay(one).cells()[1] if one.caught else "" for one in quiet]
    events, talk = false_accepts.on_everything(spotters, audio)
    for kind, title in false_accepts.TITLES.items():
        yield row([summary.hourly(kind, own[kind]) for own in events], in_kitchens(title))
    for name, scene in scenes.harder(audio, talk).items():
        if name not in ("low_gain", "clipped"):
            title = scenes.TITLES[name].replace("in noise", "in kitchens")
            yield recall_row(title, scene.recall(spotters, streams.sample(commands, most)))


def in_kitchens(title: str) -> str:
    return title.replace("on noise", "in kitchens")


def on_voices(spotters: Sequence[Spotter], voices: dict[str, list[corpus.Clip]]) -> Iterator[Row]:
    outcomes = {
        name: Scene().recall(spotters, commands_of(clips, spotters))
        for name, clips in voices.items()
    }
    pooled = (own for name, own in outcomes.items() if name != APART)
    yield recall_row(f"recall on voices, without {APART}", *pooled)
    yield from (recall_row(f"recall on {name}", own) for name, own in outcomes.items())


def on_other_words(
    spotters: Sequence[Spotter], voices: dict[str, list[corpus.Clip]], words: list[corpus.Clip]
) -> dict[str, list[other_words.OtherWords]]:
    sets = {
        f"voices, without {APART}": [c for name in voices if name != APART for c in voices[name]],
        APART: voices[APART],
        "words": words,
    }
    found = {
        name: other_words.play(spotters, other_words.outside(spotters[0].labels, clips))
        for name, clips in sets.items()
    }
    return {"all": [reduce(add, own) for own in zip(*found.values(), strict=True)], **found}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("more", type=Path, metavar="MORE")
    parser.add_argument("--split", choices=("validation", "test"), default="validation")
    parser.add_argument("--model", action="append", metavar="M", help="may be repeated")
    parser.add_argument("--quick", action="store_true", help="fewer commands in the harder scenes")
    args = parser.parse_args()
    names, measure, split = args.model or ["default"], args.more / "measure", args.split
    each = [Settings([Model.load(name)]) for name in names]
    spotters = [settings.spotter for settings in each]
    if len({frozenset(spotter.labels) for spotter in spotters}) > 1:
        parser.error("the models must have the same words")
    if not effects.available():
        parser.error("the noise gate and the raised pitch need ffmpeg")

    audio = EvaluationSet.find(
        args.data / ("speech_commands_test" if split == "test" else "speech_commands"),
        args.data / "speech",
        measure / "kitchen",
        split=split,
        music=measure / "music",
        sounds=measure / "sounds",
    )
    voices = {
        folder.parent.name: corpus.find_clips(folder)
        for folder in sorted(measure.glob(f"voices/*/{split}"))
    }
    fired = on_other_words(spotters, voices, named_clips(measure / "words", split))
    rows = [
        *on_speech_commands(each, audio, QUICK_MIXED_COMMANDS if args.quick else MIXED_COMMANDS),
        *on_voices(spotters, voices),
        *(
            row([Metric(f"other words that fire: {name}", one.share) for one in own])
            for name, own in fired.items()
        ),
    ]
    print(table([f"{split} split", *names], [[title, *cells] for title, cells in rows]))
    for name, own in zip(names, fired["all"], strict=True):
        worst = (
            f"{word} as {label} ({seen.count} of {seen.total})"
            for word, label, seen in own.offenders()[:OFFENDERS]
        )
        print(f"\nWorst other words for {name}: {', '.join(worst) or 'none'}.")


if __name__ == "__main__":
    main()
