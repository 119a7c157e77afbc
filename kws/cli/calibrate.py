"""`kws calibrate`"""

import argparse
import logging
from dataclasses import replace
from pathlib import Path

from kws.cli import options
from kws.errors import KwsError

log = logging.getLogger(__name__)


def add_targets(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--false-accepts-per-hour",
        type=options.positive_float,
        default=1.0,
        metavar="N",
        help="the rate on --speech that the thresholds aim at; default 1",
    )
    parser.add_argument(
        "--max-loss",
        type=options.positive_float,
        default=1.0,
        metavar="POINTS",
        help="the accuracy that int8 may lose; default 1",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="M", help="a .kws file, 'default' or 'tiny'")
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder with one folder per word")
    options.add_speech(parser)
    parser.add_argument("--out", type=Path, help="where to write the result; default: over M")
    add_targets(parser)


def run(args: argparse.Namespace) -> None:
    from kws.model import Model, shipped_models

    if args.out is None and args.model in shipped_models():
        raise KwsError(f"{args.model} ships with kws and is not changed: add --out FILE.kws")
    if args.speech is None and args.false_accepts_per_hour != 1:
        raise KwsError("--false-accepts-per-hour needs audio to count them on: add --speech DIR")
    if args.out:
        options.check_model_out(args.out)
    model = Model.load(args.model)
    if model.learned or model.window is None:
        raise KwsError(
            f"{args.model} has learned words, whose thresholds are set as they are learned: "
            "run kws learn again with --speech DIR"
        )

    from kws.calibration.calibrate import Targets
    from kws.workflows.calibrate import recalibrate

    targets = Targets(args.false_accepts_per_hour, args.max_loss)
    window = recalibrate(model.window, args.data, args.speech, targets)
    replace(model, window=window).save(args.out or args.model, keep_previous=True)
    log.info("saved %s", args.out or args.model)
