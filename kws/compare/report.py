"""The page that `kws compare --report` writes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from kws.compare import summary
from kws.compare.extraction import Rows
from kws.compare.features import ClipFeature
from kws.compare.scoring import FALSE_POSITIVE_RATES
from kws.compare.study import Result, Study, Task
from kws.evaluation import confusion, page
from kws.evaluation.charts import BLUE, COLOURS, RED, chart
from kws.evaluation.curves import training_charts
from kws.evaluation.page import Html, beside, section, tag

_MOST_POINTS, _MOST_COMPONENTS, _MOST_BARS = 3000, 40, 15


def save_report(study: Study, title: str, path: Path) -> None:
    lead = (
        "Figures are means over folds, and the spread is accuracy's standard deviation between "
        "them. Training and latency (one clip, features ready) are CPU time on this machine."
    )
    headings = (*summary.NAMES, *summary.MEASURES)
    table = page.table(headings, map(summary.cells, study.results), len(summary.NAMES))
    tasks = [_task(task, [r for r in study.results if r.task is task]) for task in study.tasks]
    features = {r.feature for r in study.results if isinstance(r.feature, ClipFeature)}
    views = [
        _components(feature.name, study.rows[repr(feature)], study.tasks[0])
        for feature in sorted(features, key=lambda feature: feature.name)
    ]
    page.save(path, title, lead, table, *tasks, *views)


def _name(result: Result) -> str:
    return f"{result.model}, {result.feature.name}"


def _task(task: Task, results: Sequence[Result]) -> Html:
    def accuracies(axes: Axes) -> None:
        for place, result in enumerate(results):
            folds = [fold.accuracy for fold in result.folds]
            axes.barh(place, result.mean("accuracy"), 0.6, color=BLUE, alpha=0.3)
            axes.plot(folds, [place] * len(folds), ".", color=BLUE, clip_on=False)
        axes.set_yticks(range(len(results)), [*map(_name, results)])
        axes.set_xlim(0, 1)
        axes.set_ylim(max(len(results), 4) - 0.5, -0.5)

    def rocs(axes: Axes) -> None:
        several = len({result.feature.name for result in results} - {"log-mel"}) > 1
        for result in results:
            if result.roc:
                label = _name(result) if several else result.model
                axes.plot([0, *FALSE_POSITIVE_RATES], [0, *result.roc[0]], label=label)

    return section(
        task.title,
        f"Clips: {len(task.labels):,}. Classes: {len(task.classes)}. Speakers or recordings: "
        f"{task.speakers.max() + 1:,}. Folds: {len(task.splits)}. Open a model for its details.",
        beside(
            chart("Accuracy, with a dot for each fold", "", "", accuracies, "x"),
            chart("ROC, mean over classes", "false positives", "true positives", rocs, "xy"),
        ),
        *map(_details, results),
    )


def _details(result: Result) -> Html:
    classes = result.task.classes
    return tag(
        "details",
        tag("summary", f"{_name(result)}: {result.mean('accuracy'):.1%}"),
        page.note("All folds together. Rows are true labels; columns are the model's."),
        beside(
            confusion.matrix(classes, result.confusion),
            # Repeated hold-outs count a clip more than once, so intervals would be too narrow.
            confusion.per_class(classes, result.confusion, intervals=False),
            _probabilities(result) if result.folds[0].has_probabilities else "",
            *_learned(result),
        ),
    )


def _probabilities(result: Result) -> Html:
    truths = np.concatenate([fold.truths for fold in result.folds])
    chances = np.concatenate([fold.scores for fold in result.folds])[np.arange(len(truths)), truths]
    present = np.unique(truths)

    def draw(axes: Axes) -> None:
        axes.boxplot(
            [chances[truths == label] for label in present],
            whis=(5, 95),
            showfliers=False,
            medianprops={"color": RED, "linewidth": 2},
        )
        names = [result.task.classes[label] for label in present]
        axes.set_xticks(
            range(1, len(names) + 1), names, rotation=90 if len("".join(names)) > 40 else 0
        )
        axes.set_ylim(-0.02, 1.02)

    return chart("Probability given to the true class", "", "quartiles, 5% and 95%", draw, "y")


def _learned(result: Result) -> Iterator[Html]:
    first = result.folds[0].learned
    if "sweep" in first:
        chosen = Counter(fold.learned["chosen"] for fold in result.folds)
        rows = []
        for setting in first["sweep"]:
            tried = [fold.learned["sweep"].get(setting, np.nan) for fold in result.folds]
            rows.append([setting, f"{np.nanmean(tried):.1%}", str(chosen[setting])])
        yield page.table(["setting", "validation accuracy", "folds that chose it"], rows)
    if "feature_importances" in first and isinstance(result.feature, ClipFeature):
        weights = first["feature_importances"]
        components = [f"component {number + 1}" for number in range(len(weights))]
        names = components if result.feature.pca else result.feature.columns()
        top = np.argsort(weights)[-_MOST_BARS:]
        bars = [names[index] for index in top], [weights[index] for index in top]
        yield chart("Importances, first fold", "", "", lambda axes: axes.barh(*bars), "x")
    if "cluster_sizes" in first:
        sizes = first["cluster_sizes"]
        numbers = [str(number + 1) for number in range(len(sizes))]
        agreement = f"adjusted Rand index with the labels: {first['adjusted_rand_index']:.2f}"
        yield chart("Clusters, first fold", agreement, "clips", lambda ax: ax.bar(numbers, sizes))
    if "history" in first:
        yield from training_charts(first["history"])


def _components(name: str, rows: Rows, task: Task) -> Html:
    shown = np.random.default_rng(0).permutation(len(task.members))[:_MOST_POINTS]
    scaled = StandardScaler().fit_transform(rows[task.members[shown]])
    pca = PCA(min(_MOST_COMPONENTS, *scaled.shape), random_state=0)
    points = pca.fit_transform(scaled)

    def scatter(axes: Axes) -> None:
        for number, label in enumerate(task.classes):
            x, y = points[task.labels[shown] == number, :2].T
            size = 5 if len(shown) < 500 else 2.5
            marker = "o^sx"[number // len(COLOURS) % 4]
            # A legend leaves out labels that begin with an underscore.
            axes.plot(x, y, marker, ms=size, alpha=0.7, label=f" {label}", rasterized=True)

    def variance(axes: Axes) -> None:
        axes.plot(range(1, pca.n_components_ + 1), pca.explained_variance_ratio_.cumsum(), ".-")
        axes.set_ylim(0, 1.02)

    return section(
        f"Principal components of {name.partition('+pca')[0]}",
        f"Of {len(shown):,} clips, scaled. For looking at only: each model fits its own.",
        beside(
            chart("Clips", "component 1", "component 2", scatter),
            chart("Variance explained", "components", "", variance, "y"),
        ),
    )
