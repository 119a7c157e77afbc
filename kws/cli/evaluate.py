"""`kws evaluate`"""

import argparse
import json
from pathlib import Path

from kws.cli import options
from kws.errors import KwsError

_FOLDERS = {
    "music": "music to play under the commands, and alone",
    "sounds": "other sounds, on which nothing should fire",
    "other-words": "words that should not fire, each file or sub-folder named for what it says",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        metavar="DATA",
        help="a folder with one folder per word; without it, only false accepts are measured",
    )
    options.add_spotting(parser)
    options.add_speech(parser)
    options.add_noise(parser)
    options.add_rooms(parser)
    for name, text in _FOLDERS.items():
        parser.add_argument(f"--{name}", type=Path, metavar="DIR", help=text)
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

    more = {"music": args.music, "sounds": args.sounds, "other_words": args.other_words}
    given = [path for path in (args.data, args.speech, args.noise, *more.values()) if path]
    if not given:
        raise KwsError(
            "there is nothing to measure: give DATA, a folder with one folder per word, or "
            "--speech, --noise, --music, --sounds or --other-words"
        )
    if args.report:  # a missing extra or a bad folder should not show only after the work
        from kws.evaluation.report import save_report

        args.report.mkdir(parents=True, exist_ok=True)
    arguments = options.spotter_arguments(args)
    settings = Settings.load(**arguments)
    folders = args.data, args.speech, args.noise, args.rooms
    evaluation = evaluate(settings, EvaluationSet.find(*folders, args.split, settings, **more))
    print(json.dumps(summary.as_json(evaluation)) if args.json else summary.as_text(evaluation))
    if args.report:
        names = [Path(name).name for name in arguments["model"]] + list(settings.keywords)
        title = f"{', '.join(names) or 'default'} on {given[0].resolve().name}"
        save_report(evaluation, title, args.report / "index.html")
