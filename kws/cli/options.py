"""Options that several commands share."""

import argparse
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kws.errors import KwsError
from kws.labels import OTHER_WORDS

if TYPE_CHECKING:
    from kws.audio.microphone import Microphone

_MODEL = "a .kws file, 'default' or 'tiny'"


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


def _spoken_text(text: str) -> str:
    """A file's name would be spelled out, and then never heard."""
    if text.endswith(".kws"):
        raise argparse.ArgumentTypeError(f"{text!r} is a file, for --model: give a word here")
    return text


def check_model_out(path: Path) -> None:
    """Before the work, not after it. The suffix also keeps a typo from replacing a recording."""
    if path.suffix != ".kws" or path.is_dir():
        raise KwsError(f"cannot write a model to {path}: name a file that ends in .kws")
    path.parent.mkdir(parents=True, exist_ok=True)
    if not os.access(path.parent, os.W_OK):
        raise KwsError(f"cannot write to {path.parent}: choose another folder")


def word_and_sensitivity(text: str) -> tuple[str, float]:
    word, _, value = text.rpartition("=")
    try:
        return word.strip() or OTHER_WORDS, float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number, or WORD=NUMBER") from None


class _OneModel(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        if vars(namespace).get("model_given"):
            raise argparse.ArgumentError(self, "this command takes one model: give it once")
        namespace.model, namespace.model_given = values, True


def add_model(parser: argparse.ArgumentParser) -> None:
    """For a command that takes exactly one."""
    parser.add_argument("--model", action=_OneModel, default="default", metavar="M", help=_MODEL)


def add_channel(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--channel", type=positive_int, metavar="N", help="hear only this one, counted from 1"
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, for programs")


def add_keywords(parser: argparse.ArgumentParser, purpose: str, flag: str = "--keyword") -> None:
    parser.add_argument(
        flag,
        type=_spoken_text,
        action="append",
        default=[],
        metavar="TEXT[=SOUND]",
        help=f"{purpose}; may be repeated",
    )


def add_spotting(parser: argparse.ArgumentParser, backend: bool = True) -> None:
    """The arguments of `Spotter`, but for those of `add_arming`."""
    parser.add_argument(
        "--model", action="append", default=[], metavar="M", help=f"{_MODEL}; may be repeated"
    )
    add_keywords(parser, "any English word or phrase to listen for")
    parser.add_argument(
        "--hop", type=float, metavar="SECONDS", help="0.1 (quickest) to 0.5 (lightest, the default)"
    )
    parser.add_argument(
        "--sensitivity",
        type=word_and_sensitivity,
        action="append",
        default=[],
        metavar="[WORD=]S",
        help="0 (fewest false accepts) to 1 (fewest misses); default 0.5; may be repeated",
    )
    parser.add_argument(
        "--backend",
        choices=("litert", "onnx"),
        default="litert" if backend else None,
        help="what runs the networks; default litert" if backend else argparse.SUPPRESS,
    )


def add_arming(parser: argparse.ArgumentParser) -> None:
    from kws.arming import DEFAULT_WAKE_S

    group = parser.add_argument_group("a wake word, then commands")
    group.add_argument(
        "--wake",
        type=_spoken_text,
        action="append",
        default=[],
        metavar="WORD",
        help="a model's word, or any text, that must come before the others; may be repeated",
    )
    group.add_argument(
        "--wake-seconds",
        type=positive_float,
        default=DEFAULT_WAKE_S,
        metavar="N",
        help="how long commands count after a wake word or a command; default %(default)g",
    )
    group.add_argument(
        "--only",
        type=word_list,
        action="extend",
        default=[],
        metavar="WORD,...",
        help="of the models' words, report only these",
    )


def spotter_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """`Spotter`'s keyword arguments, from the options of `add_spotting` and `add_arming`."""
    return {
        "model": list(args.model),
        "keywords": list(args.keyword),
        "sensitivity": dict(args.sensitivity),
        "hop": args.hop,
        "backend": args.backend,
    } | {name: vars(args)[name] for name in ("wake", "wake_seconds", "only") if name in args}


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seed", type=whole_number, default=0, metavar="N", help="of random choices; default 0"
    )


def add_speech(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speech", type=Path, metavar="DIR", help="running speech, on which nothing should fire"
    )


def add_noise(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--noise", type=Path, metavar="DIR", help="recordings of background noise")


def add_rooms(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--rooms", type=Path, metavar="DIR", help="room impulse responses")


def microphone(args: argparse.Namespace, wait: bool) -> Microphone:
    """The one that --device and --channel name. A command has no other use for PortAudio."""
    from kws.audio import devices
    from kws.audio.microphone import Microphone

    devices.claim()
    return Microphone(args.device, wait=wait, channel=args.channel)
