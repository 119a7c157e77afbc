"""`kws doctor`"""

import argparse
import logging
import platform
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kws import __version__
from kws.cli import options, unattended
from kws.errors import KwsError

if TYPE_CHECKING:
    from kws.audio.health import Finding

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model(parser)
    parser.add_argument("--device", metavar="NAME", help="part of a name from `kws devices`")
    options.add_channel(parser)
    parser.add_argument(
        "--seconds", type=options.positive_int, default=4, help="how long to listen; default 4"
    )


def run(args: argparse.Namespace) -> int:
    from kws.audio.health import Finding

    unattended.own_stderr()
    print(f"kws {__version__}, Python {platform.python_version()}, {platform.platform()}")
    statuses = set()
    for check in (_install, _microphone):
        try:
            findings = list(check(args))
        except KwsError as error:
            findings = [Finding("FAIL", str(error))]
        except (ImportError, OSError) as error:
            findings = [Finding("FAIL", f"{error}: install kws again")]
        for status, text in findings:
            print(f"{status:<5}{text}", flush=True)
            statuses.add(status)
    return int("FAIL" in statuses)


def _install(args: argparse.Namespace) -> Iterator[Finding]:
    from kws import Listener, Spotter, stream_file
    from kws.audio.files import DEMO
    from kws.audio.health import Finding

    yield Finding("ok", f"model {args.model}: {', '.join(Spotter(args.model).labels)}")
    heard = [found.label for found in Listener(stream_file(DEMO), Spotter(sensitivity=1))]
    if not heard:
        raise KwsError("the default model hears nothing in the demo recording: install kws again")
    yield Finding("ok", f"demo recording: heard {', '.join(heard)}")


def _microphone(args: argparse.Namespace) -> Iterator[Finding]:
    from kws import Listener, Spotter
    from kws.audio.convert import Converter
    from kws.audio.health import Finding, examine

    with options.microphone(args, wait=False) as microphone:
        log.info("say a keyword in the next %d seconds", args.seconds)
        stream_format, frames = microphone.record_unconverted(args.seconds)
    yield Finding("ok", f"microphone: {stream_format}")
    if args.channel:
        frames = frames[:, [args.channel - 1]]
    yield from examine(frames, stream_format.rate_hz)
    mono = Converter(stream_format.rate_hz, frames.shape[1])(frames, last=True)
    if heard := [found.label for found in Listener([mono], Spotter(args.model))]:
        yield Finding("ok", f"heard: {', '.join(heard)}")
    else:
        yield Finding("note", "heard no keyword; if you said one, try a higher --sensitivity")
