"""`kws export`"""

import argparse
import logging
from pathlib import Path

from kws.cli import options

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument(
        "--target", required=True, help="tflite, onnx, c, tflm, arduino, esp-idf or pico"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument("--force", action="store_true", help="replace files that exist in DIR")
    parser.add_argument(
        "--prefix", default="kws", metavar="NAME", help="begins every C name; default kws"
    )
    parser.add_argument("--hop", type=float, metavar="SECONDS", help="as in kws listen")
    parser.add_argument(
        "--sensitivity", type=float, default=0.5, metavar="S", help="as in kws listen"
    )


def run(args: argparse.Namespace) -> None:
    from kws.export.bundle import Job
    from kws.export.targets import export
    from kws.model import load_window

    job = Job(load_window(args.model), args.prefix, args.hop, args.sensitivity)
    print(export(job, args.target, args.out, args.force))
    log.info("saved in %s: start with its README.md", args.out)
