"""Features crossed with models and protocols."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path

import numpy as np
from tqdm import tqdm

from kws.arrays import Indices
from kws.compare import dataset, models
from kws.compare.extraction import Rows, extract
from kws.compare.features import ClipFeature, LogMel
from kws.compare.protocols import PROTOCOLS
from kws.compare.scoring import Fold, score
from kws.errors import KwsError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Plan:
    features: Sequence[str]
    models: Sequence[str]
    protocols: Sequence[str] = ("kfold",)
    unknown: Sequence[str] = ("whole",)
    folds: int = 5
    epochs: int = 10  # of the CNNs
    seed: int = 0

    def __post_init__(self) -> None:
        _check("model", self.models, [*models.CLASSICAL, *models.NETWORKS])
        _check("protocol", self.protocols, PROTOCOLS)
        _check("--unknown", self.unknown, dataset.UNKNOWN_MODES)
        if self.seed >= 2**32:
            raise KwsError(f"the seed is too large: use one under {2**32}")
        if not [*map(ClipFeature.parse, self.features)]:
            raise KwsError("no feature is named: give --features one, such as mfcc20")

    def pairs(self) -> Iterator[tuple[ClipFeature | LogMel, str]]:
        """Each feature with each classical model, then each network with its own front end."""
        classical = [name for name in self.models if name in models.CLASSICAL]
        yield from product(map(ClipFeature.parse, self.features), classical)
        for name in self.models:
            if name in models.NETWORKS:
                design = models.NETWORKS[name]
                yield LogMel(design.frontend(), design.window_frames), name


class Task:
    """One set of classes and one set of folds, which every model gets alike."""

    def __init__(
        self, examples: Sequence[dataset.Example], unknown: str, protocol: str, plan: Plan
    ) -> None:
        self.unknown, self.protocol = unknown, protocol
        self.title = f"{protocol}, unknown {unknown}" if len(plan.unknown) > 1 else protocol
        self.members = dataset.select(examples, unknown, plan.seed)
        self.classes, self.labels = _numbered([examples[n].label for n in self.members])
        _, self.speakers = _numbered([examples[n].speaker for n in self.members])
        self.splits = PROTOCOLS[protocol].splits(self.labels, self.speakers, plan.folds, plan.seed)


@dataclass(frozen=True)
class Result:
    task: Task
    feature: ClipFeature | LogMel
    model: str
    folds: list[Fold]

    def mean(self, measure: str) -> float:
        return float(np.mean([getattr(fold, measure) for fold in self.folds]))

    @property
    def spread(self) -> float | None:
        """The standard deviation of accuracy between folds, if there are several."""
        accuracies = [fold.accuracy for fold in self.folds]
        return float(np.std(accuracies, ddof=1)) if len(accuracies) > 1 else None

    @cached_property
    def confusion(self) -> Indices:
        counts = np.zeros((len(self.task.classes),) * 2, np.int64)
        for fold in self.folds:
            np.add.at(counts, (fold.truths, fold.guesses), 1)
        return counts

    @cached_property
    def roc(self) -> tuple[Rows, float] | None:
        """The mean over classes and folds. Pooling would mix scores of different models."""
        rocs = [roc for fold in self.folds for roc in fold.rocs()]
        if not rocs:
            return None
        curves, areas = zip(*rocs, strict=True)
        return np.mean(curves, axis=0), float(np.mean(areas))


@dataclass(frozen=True)
class Study:
    tasks: list[Task]
    results: list[Result]  # by task, and best first
    rows: dict[str, Rows]  # by the repr of their feature


def compare(
    examples: Sequence[dataset.Example], plan: Plan, jobs: int = 1, cache: Path | None = None
) -> Study:
    tasks = [Task(examples, *choice, plan) for choice in product(plan.unknown, plan.protocols)]
    rows: dict[str, Rows] = {}
    results = []
    for feature, name in plan.pairs():
        if repr(feature) not in rows:
            log.info("extracting %s from %d clips", feature.name, len(examples))
            rows[repr(feature)] = extract(feature, examples, jobs, cache)
        for task in tasks:
            own, folds = rows[repr(feature)][task.members], []
            for train, test in tqdm(task.splits, name, unit="fold", disable=None, leave=False):
                validation = PROTOCOLS[task.protocol].validation(
                    task.labels[train], task.speakers[train], plan.seed
                )
                model = models.make(
                    name, feature, models.FitSettings(validation, plan.epochs, plan.seed)
                )
                folds.append(score(model, own, task.labels, train, test, jobs))
            results.append(Result(task, feature, name, folds))
            accuracy = 100 * results[-1].mean("accuracy")
            log.info("%s on %s, %s: %.1f%%", name, feature.name, task.title, accuracy)
    results.sort(key=lambda result: (tasks.index(result.task), -result.mean("accuracy")))
    return Study(tasks, results, rows)


def _numbered(names: Sequence[str]) -> tuple[list[str], Indices]:
    distinct, numbers = np.unique(names, return_inverse=True)
    return distinct.tolist(), numbers


def _check(subject: str, asked: Sequence[str], known: Collection[str]) -> None:
    for name in asked or [""]:
        if name not in known:
            raise KwsError(f"there is no {subject} {name!r}: use {', '.join(known)}")
