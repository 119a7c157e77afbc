"""The page that `kws evaluate --report` writes."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from kws.evaluation import confusion, excerpts, page, summary, sweeps
from kws.evaluation.charts import BLUE, PALE, RED, chart, error_bars
from kws.evaluation.measure import Evaluation
from kws.evaluation.page import Html, beside, section, tag
from kws.evaluation.settings import Settings
from kws.evaluation.summary import HEADINGS, Metric
from kws.labels import OTHER_WORDS

_WORST = 10


def save_report(evaluation: Evaluation, title: str, path: Path) -> None:
    of_commands = (_harder, _trade_off, _commands, _noise, _speakers, _clips)
    of_the_rest = (_other_words, _strays, _errors)
    sections = (_headlines, *(of_commands if evaluation.commands else ()), *of_the_rest)
    page.save(path, title, _lead(evaluation.settings), *(make(evaluation) for make in sections))


def _lead(settings: Settings) -> str:
    phones = bool(settings.keywords) or any(model.learned for model in settings.models)
    networks = "networks" if len(settings.windows) + phones > 1 else "network"
    hop = f"a hop of {settings.hop_s:g} s and " if settings.hop_s else ""
    if isinstance(settings.sensitivity, Mapping):
        each = ", ".join(
            f"{value:g}" if word == OTHER_WORDS else f"{value:g} for {word}"
            for word, value in settings.sensitivity.items()
        )
    else:
        each = f"{settings.sensitivity:g}"
    return (
        f"The int8 {networks} through {settings.backend}, at {hop}a sensitivity of {each}. "
        "Ranges are 95% confidence intervals."
    )


def _table(subject: str, metrics: list[Metric], value: str = "recall") -> Html:
    return page.table([subject, value, *HEADINGS[2:]], [one.cells() for one in metrics])


def _headlines(evaluation: Evaluation) -> Html:
    cards = [
        tag("div", title, tag("strong", value), tag("small", interval), tag("small", count))
        for title, value, interval, count in (f.cells() for _, f in summary.headlines(evaluation))
    ]
    return tag("div", *cards, class_="cards")


def _harder(evaluation: Evaluation) -> Html:
    metrics = [Metric("in quiet", summary.recall_of(evaluation.quiet))]
    metrics += [
        metric._replace(title=metric.title.removeprefix("recall "))
        for _, metric in summary.harder(evaluation)
    ]

    def draw(axes: Axes) -> None:
        recalls = [metric.estimate for metric in metrics]
        names, values = [metric.title for metric in metrics], [one.value for one in recalls]
        axes.barh(names, values, xerr=error_bars(recalls), color=PALE, ecolor=BLUE)
        axes.set_xlim(0, 1)
        axes.invert_yaxis()
        axes.grid(False, axis="y")

    explanation = "The same commands, as a home may change them."
    if "mid_sentence" in evaluation.harder and evaluation.settings.windows:
        explanation += " A window model is meant to ignore a word in the middle of a sentence."
    return section(
        "Recall in each condition",
        explanation,
        beside(chart("Commands caught", "", "", draw, "x"), _table("condition", metrics)),
    )


def _trade_off(evaluation: Evaluation) -> Html:
    title = "Misses against false accepts"
    if not (speech := evaluation.false_accepts.get("speech")):
        return section(title, "Not measured: give running speech with --speech.")
    points = sweeps.by_sensitivity(evaluation)
    chosen = sweeps.as_evaluated(evaluation)

    def draw(axes: Axes) -> None:
        rates = [point.false_accepts_per_hour.value for point in points.values()]
        axes.plot(rates, [1 - point.recall.value for point in points.values()], ".-")
        axes.errorbar(
            chosen.false_accepts_per_hour.value,
            1 - chosen.recall.value,
            error_bars([chosen.recall])[::-1],
            error_bars([chosen.false_accepts_per_hour]),
            "o",
            color=RED,
            capsize=3,
        )
        axes.set_ylim(bottom=0)

    rows = [
        [
            f"{sensitivity:g}",
            f"{1 - recall.value:.1%}",
            f"{per_hour.value:.2f}",
            f"{per_hour.low:.2f} to {per_hour.high:.2f}",
            f"{per_hour.count:,}",
        ]
        for sensitivity, (recall, per_hour) in points.items()
    ]
    return section(
        title,
        f"{len(evaluation.commands):,} commands and {speech.hours:.2f} hours of running "
        "speech, at each sensitivity. The red point is the one reported above.",
        beside(
            chart("Commands missed", "false accepts an hour", "", draw, "y"),
            page.table(["sensitivity", "missed", "false an hour", "95% interval", "events"], rows),
        ),
    )


def _commands(evaluation: Evaluation) -> Html:
    delays_s = evaluation.quiet.caught

    def draw(axes: Axes) -> None:
        axes.hist(delays_s, 30, color=BLUE)
        axes.axvline(float(np.median(delays_s)), color=RED)

    return section(
        "Commands and delay",
        "Clips played in a row, in quiet, at random phase to the hop. Delay runs from the end of "
        "the word to the event; the red line is its median.",
        beside(
            chart("Commands caught, by delay", "seconds", "", draw) if delays_s else "",
            _table("command", summary.by_command(evaluation)),
        ),
    )


def _noise(evaluation: Evaluation) -> Html:
    if not evaluation.evaluation_set.noises:
        return section("Noise", "Not measured: give pieces of noise with --noise.")
    metrics = [Metric("no noise", summary.recall_of(evaluation.quiet))]
    metrics += [Metric(f"{snr} dB", one) for snr, one in sweeps.by_noise_level(evaluation).items()]

    def draw(axes: Axes) -> None:
        recalls = [metric.estimate for metric in metrics]
        levels = [metric.title for metric in metrics]
        axes.errorbar(levels, [one.value for one in recalls], error_bars(recalls), capsize=3)
        axes.set_ylim(0, 1)

    return section(
        "Noise",
        f"{len(evaluation.evaluation_set.noises):,} recordings of noise, this far below each "
        "word's loudest 0.3 s.",
        beside(chart("Recall", "signal to noise", "", draw, "y"), _table("level", metrics)),
    )


def _speakers(evaluation: Evaluation) -> Html:
    recalls = summary.recall_by(evaluation.quiet, lambda clip: clip.speaker)
    if len(recalls) == len(evaluation.commands):
        return section("Speakers", "Not measured: name clips SPEAKER_NUMBER, as in ann_3.wav.")
    # By the top of the interval, so that one miss out of one does not head the list.
    worst = sorted(recalls, key=lambda name: (recalls[name].high, recalls[name].value))[:_WORST]

    def draw(axes: Axes) -> None:
        axes.hist([one.value for one in recalls.values()], 20, range=(0, 1), color=BLUE, rwidth=0.9)

    return section(
        "Speakers",
        f"Recall in quiet for each of {len(recalls):,} speakers. The table lists those who are "
        "most surely heard worst.",
        beside(
            chart("Speakers, by recall", "recall", "", draw, "x"),
            _table("speaker", [Metric(name, recalls[name]) for name in worst]),
        ),
    )


def _clips(evaluation: Evaluation) -> Html:
    if not (model := evaluation.settings.only_model):
        return Html()
    labels = model.labels
    counts = np.zeros((len(labels), len(labels)), np.int64)
    for guess in evaluation.guesses:
        counts[labels.index(guess.truth), labels.index(guess.label)] += 1
    how = "with no threshold" if model.whole_window else "which is the word detected in it, if any"
    return section(
        "Clips",
        f"One label a clip, {how}. Rows are true labels; columns are the model's.",
        beside(confusion.matrix(labels, counts), confusion.per_class(labels, counts)),
    )


def _other_words(evaluation: Evaluation) -> Html:
    title, others = "Other words", evaluation.other_words
    if not others.clips:
        return section(title, "Not measured: give recordings of other words with --other-words.")
    worst = summary.offenders(evaluation)
    return section(
        title,
        f"{len(others.fired):,} of {len(others.clips):,} words outside the vocabulary caused an "
        "event. Homophones of a keyword, and phrases that hold one, are left out.",
        _table("the worst", worst, "fired") if worst else "",
    )


def _strays(evaluation: Evaluation) -> Html:
    title = "Events on speech and sounds"
    if not evaluation.false_accepts:
        return section(title, "Not measured: give --speech, --noise, --music or --sounds.")
    rows = []
    for kind, found in evaluation.false_accepts.items():
        heard = Counter(event.label for event in found.events).most_common(3)
        labels = ", ".join(f"{label} ({count})" for label, count in heard)
        rows.append([kind, labels, *summary.hourly(kind, found).cells()[1:]])
    return section(
        title,
        "Nothing should fire on this audio. Remarks are the speech in pieces of 1 to 2.5 s, each "
        "heard out of silence.",
        page.table(["audio", "most often heard as", "an hour", *HEADINGS[2:]], rows, names=2),
    )


def _errors(evaluation: Evaluation) -> Html:
    rows = [
        [source, truth, label, f"{score:.2f}", excerpts.player(samples)]
        for source, truth, label, score, samples in excerpts.worst(evaluation, _WORST)
    ]
    if not rows:
        clips = "No clip was labelled wrongly, and nothing" if evaluation.guesses else "Nothing"
        return section("Worst errors", f"{clips} fired on other words, speech or sounds.")
    return section(
        "Worst errors",
        "The mistakes of each kind that scored highest. Whoever gets this page can hear them.",
        page.table(["file", "was", "heard as", "score", "audio"], rows, names=3),
    )
