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
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from kws.evaluation import summary
    from kws.evaluation.measure import evaluate
    from kws.evaluation.trial import Listener, Trial
    from kws.model import Model

    model = Model.load(args.model)
    hop_s = model.hop_s if args.hop is None else args.hop
    evaluation = evaluate(
        Listener(model, hop_s, args.sensitivity, args.backend),
        Trial.find(args.data, args.speech, args.noise, args.rooms, args.split),
    )
    print(json.dumps(summary.as_json(evaluation)) if args.json else summary.as_text(evaluation))
