"""Options that several commands share."""

import argparse
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING

from kws.errors import KwsError

if TYPE_CHECKING:
    from kws.audio.microphone import Microphone


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number")
    return int(text)


def positive_int(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def positive_float(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number above zero")
    return float(text)


def word_list(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(",") if word.strip())


def check_model_out(path: Path) -> None:
    """Before the work, not after it. The suffix also keeps a typo from replacing a recording."""
    if path.suffix != ".kws" or path.is_dir():
        raise KwsError(f"cannot write a model to {path}: name a file that ends in .kws")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise KwsError(f"cannot write to {path.parent}: choose another folder")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model", default="default", metavar="M", help="a .kws file, 'default' or 'tiny'"
    )


def add_channel(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--channel", type=positive_int, metavar="N", help="hear only this one, counted from 1"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def add_spotting(parser: argparse.ArgumentParser) -> None:
    """The arguments of `Spotter`."""
    add_model(parser)
    parser.add_argument(
        "--hop", type=float, metavar="SECONDS", help="0.1 (quickest) to 0.5 (lightest, the default)"
    )
    parser.add_argument(
        "--sensitivity",
        type=float,
        default=0.5,
        metavar="S",
        help="0 (fewest false accepts) to 1 (fewest misses); default 0.5",
    )
    parser.add_argument("--backend", choices=("litert", "onnx"), default="litert")


def add_speech(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speech", type=Path, metavar="DIR", help="running speech, on which nothing should fire"
    )


def add_noise(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--noise", type=Path, metavar="DIR", help="recordings of background noise")


def add_rooms(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rooms", type=Path, metavar="DIR", help="room impulse responses")


def microphone(args: argparse.Namespace, wait: bool) -> "Microphone":
    """The one that --device and --channel name. A command has no other use for PortAudio."""
    from kws.audio import devices
    from kws.audio.microphone import Microphone

    devices.claim()
    return Microphone(args.device, wait=wait, channel=args.channel)
