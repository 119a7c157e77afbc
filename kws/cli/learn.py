"""`kws learn`"""

import argparse
import logging
import shlex
from pathlib import Path

from kws.cli import options

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        type=Path,
        nargs="?",
        metavar="DATA",
        help="a folder with one folder of takes per word",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="M", help="the .kws to write")
    options.add_keywords(parser, "a word as text, alone or beside its takes", "--say")
    parser.add_argument(
        "--language", metavar="CODE", help="espeak-ng's, for --say; default English"
    )
    parser.add_argument(
        "--voice",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a Piper voice (.onnx) for --say; may be repeated",
    )
    parser.add_argument(
        "--keep",
        type=options.word_list,
        default=(),
        metavar="A,B,...",
        help="built-in commands to keep",
    )
    options.add_speech(parser)
    options.add_noise(parser)
    parser.add_argument(
        "--fine-tune",
        action="store_true",
        help="also train the network, for noise; needs --speech and the train extra",
    )
    options.add_seed(parser)
    parser.add_argument(
        "--false-accepts-per-hour",
        type=options.positive_float,
        metavar="N",
        help="of all the learned words together; default 0.25 for each",
    )
    # Learning converts no network, so it loses nothing, whatever the limit.
    parser.add_argument("--max-loss", type=options.positive_float, help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> None:
    options.check_model_out(args.out)

    from kws.learning.learn import learn
    from kws.learning.request import Request
    from kws.learning.synthetic import Script

    if args.fine_tune:
        from kws.workflows.fine_tune import fine_tune

    model, report = learn(
        Request(
            data=args.data,
            script=Script(tuple(args.say), tuple(args.voice), args.language),
            keep=args.keep,
            speech=args.speech,
            noise=args.noise,
            false_accepts_per_hour=args.false_accepts_per_hour,
            seed=args.seed,
            out=args.out,
        ),
        fine_tune if args.fine_tune else None,
    )
    model.save(args.out, keep_previous=True)
    log.info("saved %s: try kws listen --model %s", args.out, shlex.quote(str(args.out)))
    print(report)
