"""One model on one fold: how often it is right, what it costs, and what it learned."""

import pickle
import statistics
import time
import warnings
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

from kws.arrays import Indices
from kws.compare.extraction import Rows
from kws.compare.models import Estimator

FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
_TIMED_CLIPS = 5
_LEARNED = ("feature_importances", "history", "cluster_sizes", "adjusted_rand_index")


@dataclass(frozen=True)
class Fold:
    truths: Indices
    scores: Rows  # [examples, classes]
    has_probabilities: bool  # or else the scores are margins
    training_s: float
    latency_s: float
    size_bytes: int
    learned: dict[str, Any]

    @property
    def guesses(self) -> Indices:
        guesses: Indices = self.scores.argmax(axis=1)
        return guesses

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.guesses == self.truths))

    @property
    def macro_f1(self) -> float:
        present = np.unique(self.truths)
        return float(f1_score(self.truths, self.guesses, labels=present, average="macro"))

    def rocs(self) -> list[tuple[Rows, float]]:
        """Each class against the rest: true positives at FALSE_POSITIVE_RATES, and the area."""
        present = np.unique(self.truths)
        pairs = [(self.truths == label, self.scores[:, label]) for label in present]
        return [
            (np.interp(FALSE_POSITIVE_RATES, *roc_curve(*pair)[:2]), roc_auc_score(*pair))
            for pair in (pairs if len(present) > 1 else [])
        ]


def score(
    model: Estimator, rows: Rows, labels: Indices, train: Indices, test: Indices, jobs: int
) -> Fold:
    started_s = time.process_time()
    # Threads, not processes, so that their CPU time is counted.
    with parallel_config("threading", n_jobs=jobs), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # sweeps stop short on purpose
        model.fit(rows[train], labels[train])
    training_s = time.process_time() - started_s

    pipeline: Estimator = getattr(model, "best_estimator_", model)
    has_probabilities = hasattr(pipeline, "predict_proba")
    predict = pipeline.predict_proba if has_probabilities else pipeline.decision_function
    known = predict(rows[test])
    if known.ndim == 1:
        known = np.stack([-known, known], axis=1)
    scores = np.full((len(test), labels.max() + 1), 0.0 if has_probabilities else known.min() - 1)
    scores[:, pipeline.classes_] = known  # a rare class may have missed the training fold

    latencies_s = []
    for index in test[:_TIMED_CLIPS]:
        started_s = time.process_time()
        predict(rows[index : index + 1])
        latencies_s.append(time.process_time() - started_s)
    costs = training_s, statistics.median(latencies_s), _size_bytes(pipeline)
    return Fold(labels[test], scores, has_probabilities, *costs, _learned(model, pipeline[-1]))


def _size_bytes(pipeline: Estimator) -> int:
    if hasattr(pipeline[-1], "size_bytes_"):
        return int(pipeline[-1].size_bytes_)
    sizes: list[int] = []  # counted as it is written: a forest can take a gigabyte
    pickle.dump(pipeline, SimpleNamespace(write=lambda data: sizes.append(len(bytes(data)))))
    return sum(sizes)


def _learned(model: Estimator, last: Estimator) -> dict[str, Any]:
    learned = {name: getattr(last, f"{name}_", None) for name in _LEARNED}
    if hasattr(model, "cv_results_"):
        tried = [
            ", ".join(f"{name.removeprefix('model__')} {value}" for name, value in settings.items())
            for settings in model.cv_results_["params"]
        ]
        learned["chosen"] = tried[model.best_index_]
        learned["sweep"] = dict(zip(tried, model.cv_results_["mean_test_score"], strict=True))
    return {name: np.asarray(fact).tolist() for name, fact in learned.items() if fact is not None}
