"""`kws compare`"""

import argparse
import json
from pathlib import Path

from kws.cli import evaluate, options

_LISTS = {
    "--features": (
        "mfcc20",
        "mfcc20, mfcc13, spectrogram, periodogram; each may take +deltas, +delta-deltas, "
        "+normalized, +pitch, and +pca20 or +pca0.95",
    ),
    "--models": (
        "majority,logistic,bayes,knn,forest",
        "majority, logistic, forest, bayes, tree, knn, svc, small-mlp, mlp, kmeans; and on "
        "log-mel, default, tiny, cnn, spectrogram-cnn, spectrogram-cnn-augmented",
    ),
    "--protocols": (
        "kfold",
        "by speaker: kfold, holdout, leave-one-speaker-out; or random-kfold, random-holdout",
    ),
    "--unknown": ("whole", "the other words: whole, balanced, or none (nor any silence)"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, metavar="DATA", help="one folder per label, or LABEL_SPEAKER_N.wav files"
    )
    for flag, (usual, choices) in _LISTS.items():
        explanation = f"{choices} (default {usual})"
        parser.add_argument(
            flag, type=options.word_list, default=usual, metavar="A,B,...", help=explanation
        )
    classes = parser.add_mutually_exclusive_group()
    classes.add_argument(
        "--words", type=options.word_list, metavar="A,B,...", help="the classes, as in kws train"
    )
    for owner, flag, default, explanation in (
        (classes, "--commonest", None, "take the N labels with the most clips as the classes"),
        (parser, "--folds", 5, "folds, or repeats of a hold-out; default 5"),
        (parser, "--epochs", 10, "passes of the CNNs over their training clips; default 10"),
        (parser, "--jobs", -1, "cores for features, forests and sweeps; default all"),
    ):
        owner.add_argument(
            flag, type=options.positive_int, default=default, metavar="N", help=explanation
        )
    options.add_seed(parser)
    parser.add_argument("--cache", type=Path, metavar="DIR", help="keep features for later runs")
    evaluate.add_outputs(parser)


def run(args: argparse.Namespace) -> None:
    from kws.compare import summary
    from kws.compare.dataset import find_examples
    from kws.compare.report import save_report
    from kws.compare.study import Plan, compare

    plan = Plan(
        args.features, args.models, args.protocols, args.unknown, args.folds, args.epochs, args.seed
    )
    if args.report:
        args.report.mkdir(parents=True, exist_ok=True)
    study = compare(
        find_examples(args.data, args.words, args.commonest), plan, args.jobs, args.cache
    )
    if args.json:
        print(json.dumps({"results": [*map(summary.as_json, study.results)]}))
    else:
        print(summary.as_text(study))
    if args.report:
        save_report(
            study, f"Models compared on {args.data.resolve().name}", args.report / "index.html"
        )
