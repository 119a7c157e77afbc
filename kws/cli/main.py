"""Finds the command, runs it, and turns a user's mistake into one line."""

import argparse
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from kws import __version__
from kws.cli import process
from kws.errors import KwsError
from kws.extras import install_advice

COMMANDS = {
    "listen": "print the keywords heard from a microphone, a file or a pipe",
    "classify": "label short clips",
    "serve": "offer wake words to Home Assistant over the Wyoming protocol",
    "devices": "list microphones",
    "doctor": "check the install and the microphone",
    "info": "describe a model",
    "record": "record takes of your own words",
    "learn": "make a model of your own words from a few takes, or from text",
    "train": "train and quantize a model on folders of words",
    "calibrate": "quantize a model again and set its thresholds on other audio",
    "evaluate": "measure accuracy, recall and false accepts",
    "export": "write a model out for other runtimes and microcontrollers",
    "firmware": "build exported C and run it on the host or an emulated board",
    "bench": "measure latency, CPU and memory on this machine",
    "compare": "compare classical models and networks on labelled audio",
}

_RUN_UNTIL_STOPPED = ("listen", "serve")
_TRAIN_PACKAGES = (
    "joblib",
    "keras",
    "librosa",
    "matplotlib",
    "scipy",
    "sklearn",
    "tensorflow",
    "tqdm",
)
_NEED_TRAIN_EXTRA = ("calibrate", "train")
_EXTRA_OF_PACKAGE = dict.fromkeys(_TRAIN_PACKAGES, "train") | {
    "av": "media",
    "ifaddr": "serve",
    "onnx": "onnx",
    "onnxruntime": "onnx",
    "paho": "mqtt",
    "wyoming": "serve",
    "zeroconf": "serve",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="kws", description="Offline keyword spotting.")
    parser.add_argument("--version", action="version", version=f"kws {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # Setting up only the command that is asked for keeps start-up short.
    asked = [name for name in argv[:1] if name in COMMANDS]
    for name in asked or COMMANDS:
        command = commands.add_parser(name, help=COMMANDS[name], description=COMMANDS[name])
        if asked:
            module = import_module(f"kws.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args, strays = parser.parse_known_args(argv or ["--help"])
    if strays:
        unquoted = "keyword" in args and not strays[0].startswith("-")
        hint = '; a phrase is given as --keyword "lights on"' if unquoted else ""
        culprit = commands.choices.get(argv[0], parser)
        culprit.error(f"unrecognized arguments: {' '.join(strays)}{hint}")
    if getattr(args, "config", None):
        from kws.cli import settings

        vars(args).update(settings.merged(args.config, commands.choices[argv[0]], argv[1:]))
    return args


def main(argv: Sequence[str] | None = None) -> int:
    # Our matrices are small: a BLAS thread pool only costs start-up time and idle spinning.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    argv = sys.argv[1:] if argv is None else argv
    process.prepare_streams()
    log = logging.getLogger("kws")
    log.handlers, log.propagate = [logging.StreamHandler()], False
    log.setLevel(logging.INFO)
    with process.unwinding_on_signals(
        sigterm_succeeds=bool(argv) and argv[0] in _RUN_UNTIL_STOPPED
    ):
        return _run(argv)


def _run(argv: Sequence[str]) -> int:
    try:
        args = _parse(argv)
        status: int = args.run(args) or 0
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the exit flush would fail
        return 0
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if not (extra := _EXTRA_OF_PACKAGE.get(package)):
            raise
        extra = "train" if argv[0] in _NEED_TRAIN_EXTRA else extra  # it brings onnx too
        problem = f"{package} is not installed: {install_advice(extra)}"
    except KwsError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    print(f"kws: {problem}", file=sys.stderr)
    return 1
