"""An evaluation's headline figures, for people and for programs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from kws.data.corpus import Clip
from kws.evaluation import false_accepts, scenes
from kws.evaluation.estimates import Estimate, middle, rate, share
from kws.evaluation.false_accepts import FalseAccepts
from kws.evaluation.measure import Evaluation, Guess
from kws.evaluation.streams import Outcome

_EVENT_KEYS = {
    "speech": "false_accepts_per_hour",
    "remarks": "remark_false_accepts_per_hour",
    "noise": "sound_events_per_hour",
    "music": "music_events_per_hour",
    "sounds": "other_sound_events_per_hour",
}
_OFFENDERS = 10
HEADINGS = ("measure", "value", "95% interval", "count")


class Metric(NamedTuple):
    title: str
    estimate: Estimate
    form: str = "{:.1%}"
    counted: str = "{:,} of {:,}"

    def cells(self) -> list[str]:
        show, found = self.form.format, self.estimate
        interval = f"{show(found.low)} to {show(found.high)}"
        count = self.counted.format(found.count, found.total)
        return [self.title, show(found.value), interval, count]


def recall_of(*outcomes: Outcome) -> Estimate:
    return share(sum(len(one.caught) for one in outcomes), sum(len(one.spoken) for one in outcomes))


def recall_by(outcome: Outcome, key: Callable[[Clip], str]) -> dict[str, Estimate]:
    caught = defaultdict(list)
    for word, delay_s in zip(outcome.spoken, outcome.delays_s, strict=True):
        caught[key(word.clip)].append(delay_s is not None)
    return {name: share(sum(each), len(each)) for name, each in sorted(caught.items())}


def accuracy(guesses: Sequence[Guess]) -> Metric:
    right = sum(guess.label == guess.truth for guess in guesses)
    return Metric("clip accuracy", share(right, len(guesses)), "{:.2%}")


def extras(outcome: Outcome) -> Metric:
    return Metric(
        "extras", rate(outcome.extras, len(outcome.spoken)), "{:.2%}", "{:,} in {:,} words"
    )


def delay(outcome: Outcome) -> Metric:
    return Metric("median delay", middle(outcome.caught, len(outcome.spoken)), "{:.2f} s")


def hourly(kind: str, found: FalseAccepts) -> Metric:
    return Metric(false_accepts.TITLES[kind], found.per_hour, "{:.2f}", "{:,} in {:.2f} h")


def offenders(evaluation: Evaluation) -> list[Metric]:
    worst = evaluation.other_words.offenders()[:_OFFENDERS]
    return [Metric(f"{word} heard as {label}", fired) for word, label, fired in worst]


def headlines(evaluation: Evaluation) -> Iterator[tuple[str, Metric]]:
    """Each that could be measured, after its name in JSON."""
    quiet = evaluation.quiet
    if evaluation.guesses:
        yield "clip_accuracy", accuracy(evaluation.guesses)
    if quiet.spoken:
        yield "recall", Metric("recall", recall_of(quiet))
        yield "extras", extras(quiet)
    if quiet.caught:
        yield "median_delay_s", delay(quiet)
    for kind, found in evaluation.false_accepts.items():
        yield _EVENT_KEYS[kind], hourly(kind, found)
    if evaluation.other_words.clips:
        yield "other_words", Metric("other words that fire", evaluation.other_words.share)


def harder(evaluation: Evaluation) -> Iterator[tuple[str, Metric]]:
    for name, outcome in evaluation.harder.items():
        yield f"recall_{name}", Metric(scenes.TITLES[name], recall_of(outcome))
        if name == "word_after":
            either = recall_of(evaluation.harder["word_before"], outcome)
            yield "recall_word_attached", Metric("recall with a word attached", either)


def _figures(evaluation: Evaluation) -> dict[str, Metric]:
    return dict([*headlines(evaluation), *harder(evaluation)])


def by_command(evaluation: Evaluation) -> list[Metric]:
    found = recall_by(evaluation.quiet, lambda clip: clip.word)
    keywords = evaluation.settings.spotter.labels
    return [Metric(word, found[word]) for word in keywords if word in found]


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    settings = evaluation.settings
    return {
        **({"hop_s": settings.hop_s} if settings.hop_s else {}),
        "sensitivity": settings.sensitivity,
        "backend": settings.backend,
        **{name: asdict(metric.estimate) for name, metric in _figures(evaluation).items()},
        "recall_by_command": {one.title: asdict(one.estimate) for one in by_command(evaluation)},
        "other_words_by_word": {
            word: {"label": label, **asdict(fired)}
            for word, label, fired in evaluation.other_words.offenders()
        },
    }


def as_text(evaluation: Evaluation) -> str:
    metrics = [*_figures(evaluation).values()]
    metrics += [one._replace(title=f"recall of {one.title}") for one in by_command(evaluation)]
    metrics += offenders(evaluation)
    return aligned([HEADINGS, *(metric.cells() for metric in metrics)])


def aligned(rows: Sequence[Sequence[str]], names: int = 1) -> str:
    """A table for a terminal: the first `names` columns to the left, figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust] * names + [str.rjust] * (len(widths) - names)
    return "\n".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in rows
    )
