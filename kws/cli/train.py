"""`kws train`"""

import argparse
import logging
from pathlib import Path

from kws.cli import calibrate, options

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder with one folder per word")
    parser.add_argument("--out", type=Path, required=True, metavar="M", help="the .kws to write")
    parser.add_argument("--arch", default="default", metavar="NAME", help="default, tiny or cnn")
    parser.add_argument(
        "--words",
        type=options.word_list,
        metavar="A,B,...",
        help="the keywords; default: the ten commands if DATA has them, else every folder",
    )
    options.add_speech(parser)
    options.add_noise(parser)
    options.add_rooms(parser)
    parser.add_argument(
        "--epochs",
        type=options.positive_int,
        default=30,
        metavar="N",
        help="each shows as many examples as DATA has clips, within 2,048 to 32,768; default 30",
    )
    options.add_seed(parser)
    parser.add_argument(
        "--cache", type=Path, metavar="DIR", help="keep features here, to reuse in later runs"
    )
    calibrate.add_targets(parser)


def run(args: argparse.Namespace) -> None:
    options.check_model_out(args.out)

    from kws.calibration.calibrate import Targets
    from kws.data.dataset import Sources
    from kws.evaluation.curves import save_curves
    from kws.model import Model
    from kws.training.fit import Schedule
    from kws.workflows.train import train

    model = train(
        Sources(args.data, args.speech, args.noise, args.rooms),
        args.out,
        arch=args.arch,
        words=args.words,
        schedule=Schedule(epochs=args.epochs, seed=args.seed),
        targets=Targets(args.false_accepts_per_hour, args.max_loss),
        cache=args.cache,
    )
    curves = args.out.with_suffix(".curves.html")
    save_curves(Model(model), curves)
    log.info("saved %s, and its training curves in %s", args.out, curves)
