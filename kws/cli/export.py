"""`kws export`"""

import argparse
import logging
from pathlib import Path

from kws.cli import options
from kws.errors import KwsError

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--target",
        required=True,
        help="tflite, onnx, c, tflm, arduino, esp-idf, pico, esphome or web",
    )
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="the folder to write"
    )
    parser.add_argument("--force", action="store_true", help="replace files that exist in DIR")
    parser.add_argument(
        "--prefix", default="kws", metavar="NAME", help="begins every C name; default kws"
    )
    options.add_spotting(parser, backend=False)
    options.add_arming(parser)
    group = parser.add_argument_group("what firmware may change")
    group.add_argument(
        "--tunable",
        action="store_true",
        help="sensitivities and switches, even for a trained model on its own",
    )
    group.add_argument(
        "--spare-phones",
        type=options.whole_number,
        default=64,
        metavar="N",
        help="room for added keywords, of this many phones in all; default 64",
    )


def run(args: argparse.Namespace) -> None:
    from kws.export.job import Job
    from kws.export.targets import export
    from kws.lineup import line_up

    if args.backend:
        raise KwsError("an export has no --backend: choose its --target")
    if args.target == "pico" and not (args.model or args.keyword or args.wake):
        log.info("exporting tiny, which an RP2040 keeps up with; a Pico 2 can take --model default")
        args.model = ["tiny"]
    job = Job(
        line_up(args.model, args.keyword, args.wake, args.only),
        prefix=args.prefix,
        hop_s=args.hop,
        sensitivity=dict(args.sensitivity),
        wake_seconds=args.wake_seconds,
        tunable=args.tunable,
        spare_phones=args.spare_phones,
    )
    footprint = export(job, args.target, args.out, args.force)
    print(footprint)
    if clocks := ", ".join(f"{core} {mhz}" for core, mhz in footprint.clocks_mhz.items()):
        print(f"MHz to keep up, estimated: {clocks}")
    log.info("saved in %s: start with its README.md", args.out)
