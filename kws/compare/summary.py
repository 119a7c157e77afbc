"""A study's one table, for people and for programs."""

from typing import Any

from kws.compare.study import Result, Study
from kws.evaluation.summary import aligned

NAMES = ("protocol", "unknown", "features", "model")
MEASURES = ("accuracy", "spread", "macro F1", "ROC area", "training", "size", "latency")


def cells(result: Result) -> list[str]:
    size_kb = result.mean("size_bytes") / 1000
    return [
        result.task.protocol,
        result.task.unknown,
        result.feature.name,
        result.model,
        f"{result.mean('accuracy'):.1%}",
        "-" if result.spread is None else f"±{100 * result.spread:.1f}",
        f"{result.mean('macro_f1'):.3f}",
        f"{result.roc[1]:.3f}" if result.roc else "-",
        f"{result.mean('training_s'):.2f} s",
        f"{size_kb:.0f} kB" if size_kb < 1000 else f"{size_kb / 1000:.1f} MB",
        f"{1000 * result.mean('latency_s'):.2f} ms",
    ]


def as_text(study: Study) -> str:
    return aligned([(*NAMES, *MEASURES), *map(cells, study.results)], len(NAMES))


def as_json(result: Result) -> dict[str, Any]:
    means = ("accuracy", "macro_f1", "training_s", "size_bytes", "latency_s")
    return {
        **dict(zip(NAMES, cells(result), strict=False)),
        **{measure: result.mean(measure) for measure in means},
        "spread": result.spread,
        "roc_area": result.roc and result.roc[1],
        "classes": result.task.classes,
        "confusion": result.confusion.tolist(),
        "folds": [
            {"clips": len(fold.truths), "accuracy": fold.accuracy, **fold.learned}
            for fold in result.folds
        ],
    }
