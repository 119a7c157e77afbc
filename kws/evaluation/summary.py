"""An evaluation's headline figures, for people and for programs."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from kws.data.corpus import Clip
from kws.evaluation.estimates import Estimate, middle, rate, share
from kws.evaluation.measure import LOW_GAIN_DB, NOISY_SNR_DB, SPEECH_SNR_DB, Evaluation
from kws.evaluation.streams import Outcome

_CONDITIONS = {
    "low_gain": f"recall at {LOW_GAIN_DB} dB gain",
    "clipped": "recall when clipped",
    "noisy": f"recall in noise at {NOISY_SNR_DB} dB",
    "room": "recall in rooms",
    "over_talk": f"recall over speech at {SPEECH_SNR_DB} dB",
    "mid_sentence": "recall mid-sentence",
    "word_attached": "recall with a word attached",
    "after_sentence": "recall after a sentence",
}
_PER_HOUR = "{:.2f}", "{:,} in {:.2f} h"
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


def recall_of(outcome: Outcome) -> Estimate:
    return share(len(outcome.caught), len(outcome.spoken))


def recall_by(outcome: Outcome, key: Callable[[Clip], str]) -> dict[str, Estimate]:
    caught = defaultdict(list)
    for word, delay_s in zip(outcome.spoken, outcome.delays_s, strict=True):
        caught[key(word.clip)].append(delay_s is not None)
    return {name: share(sum(each), len(each)) for name, each in sorted(caught.items())}


def headlines(evaluation: Evaluation) -> Iterator[tuple[str, Metric]]:
    """Each figure that could be measured, after its name in JSON."""
    guesses, quiet = evaluation.guesses, evaluation.quiet
    if guesses:
        right = sum(guess.label == guess.truth for guess in guesses)
        yield "clip_accuracy", Metric("clip accuracy", share(right, len(guesses)), "{:.2%}")
    yield "recall", Metric("recall", recall_of(quiet))
    extras = rate(quiet.extras, len(quiet.spoken))
    yield "extras", Metric("extras", extras, "{:.2%}", "{:,} in {:,} words")
    if per_hour := evaluation.false_accept_rate:
        yield "false_accepts_per_hour", Metric("false accepts an hour", per_hour, *_PER_HOUR)
    if quiet.caught:
        delay = middle(quiet.caught, len(quiet.spoken))
        yield "median_delay_s", Metric("median delay", delay, "{:.2f} s")
    for name, outcome in evaluation.harder.items():
        yield f"recall_{name}", Metric(_CONDITIONS[name], recall_of(outcome))
    if fired := evaluation.other_words:
        yield "other_words", Metric("other words that fire", fired)
    if per_hour := evaluation.sound_events:
        yield "sound_events_per_hour", Metric("events an hour on sounds", per_hour, *_PER_HOUR)


def by_command(evaluation: Evaluation) -> list[Metric]:
    found = recall_by(evaluation.quiet, lambda clip: clip.word)
    keywords = evaluation.settings.spotter.labels
    return [Metric(word, found[word]) for word in keywords if word in found]


def as_json(evaluation: Evaluation) -> dict[str, Any]:
    settings = evaluation.settings
    return {
        **({"hop_s": settings.hop_s} if settings.window_hop_s else {}),
        "sensitivity": settings.sensitivity,
        "backend": settings.backend,
        **{name: asdict(metric.estimate) for name, metric in headlines(evaluation)},
        "recall_by_command": {one.title: asdict(one.estimate) for one in by_command(evaluation)},
    }


def as_text(evaluation: Evaluation) -> str:
    metrics = [metric for _, metric in headlines(evaluation)]
    metrics += [one._replace(title=f"recall of {one.title}") for one in by_command(evaluation)]
    return aligned([HEADINGS, *(metric.cells() for metric in metrics)])


def aligned(rows: Sequence[Sequence[str]], names: int = 1) -> str:
    """A table for a terminal: the first `names` columns to the left, figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.ljust] * names + [str.rjust] * (len(widths) - names)
    return "\n".join(
        "  ".join(pad(cell, width) for pad, cell, width in zip(pads, row, widths, strict=True))
        for row in rows
    )
