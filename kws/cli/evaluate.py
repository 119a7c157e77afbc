"""`kws evaluate`"""

import argparse
import json
from pathlib import Path

from kws.cli import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder with one folder per word")
    options.add_spotting(parser)
    options.add_speech(parser)
    options.add_noise(parser)
    options.add_rooms(parser)
    parser.add_argument(
        "--split",
        choices=("test", "validation"),
        default="test",
        help="the part to use of folders that are split; default test",
    )
    add_outputs(parser)


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--report", type=Path, metavar="DIR", help="also write DIR/index.html")
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from kws.evaluation import summary
    from kws.evaluation.evaluation_set import EvaluationSet
    from kws.evaluation.measure import evaluate
    from kws.evaluation.settings import Settings

    if args.report:  # a missing extra or a bad folder should not show only after the work
        from kws.evaluation.report import save_report

        args.report.mkdir(parents=True, exist_ok=True)
    arguments = options.spotter_arguments(args)
    settings = Settings.load(**arguments)
    folders = args.data, args.speech, args.noise, args.rooms
    evaluation = evaluate(settings, EvaluationSet.find(*folders, args.split, settings))
    print(json.dumps(summary.as_json(evaluation)) if args.json else summary.as_text(evaluation))
    if args.report:
        names = [Path(name).name for name in arguments["model"]] + list(settings.keywords)
        title = f"{', '.join(names) or 'default'} on {args.data.resolve().name}"
        save_report(evaluation, title, args.report / "index.html")
