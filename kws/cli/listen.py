"""`kws listen`"""

from __future__ import annotations

import argparse
import logging
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from kws.cli import options
from kws.errors import KwsError

if TYPE_CHECKING:
    from kws.arrays import Floats
    from kws.outputs.base import Output
    from kws.spotter import Spotter

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_spotting(parser)
    options.add_json(parser)
    source = parser.add_argument_group("audio")
    source.add_argument("--device", metavar="NAME", help="part of a name from `kws devices`")
    source.add_argument(
        "--no-wait", action="store_true", help="fail if the microphone is missing or is lost"
    )
    source.add_argument("--input", type=Path, metavar="FILE", help="a file, or - for a pipe")
    source.add_argument("--demo", action="store_true", help="a short synthesized recording")
    raw = parser.add_argument_group("raw input (default: 16000 Hz, 1 channel, s16le)")
    raw.add_argument("--rate", type=options.positive_int, metavar="HZ")
    raw.add_argument("--channels", type=options.positive_int, metavar="N")
    raw.add_argument("--encoding", metavar="E", help="u8, s16le, s24le, s32le, f32le, mulaw, ...")


def run(args: argparse.Namespace) -> None:
    from kws.outputs.terminal import Meter, Printer
    from kws.spotter import Spotter

    if sum(map(bool, (args.device, args.input, args.demo))) > 1:
        raise KwsError("--device, --input and --demo each name the audio: give only one")
    live = not (args.input or args.demo)
    metered = live and sys.stderr.isatty() and not args.json
    spotter = Spotter(args.model, hop=args.hop, sensitivity=args.sensitivity, backend=args.backend)
    with ExitStack() as stack:
        outputs: list[Output] = [stack.enter_context(Printer(args.json, live))]
        if metered:
            outputs.append(stack.enter_context(Meter()))
        audio = _microphone(args, spotter, stack, metered) if live else _recording(args, stack)
        for samples in audio:
            for output in outputs:
                output.audio(samples)
            for detection in spotter.feed(samples):
                for output in outputs:
                    output.heard(detection)
        for detection in spotter.flush():
            for output in outputs:
                output.heard(detection)


def _microphone(
    args: argparse.Namespace, spotter: Spotter, stack: ExitStack, metered: bool
) -> Iterable[Floats]:
    from kws.audio.microphone import Microphone

    microphone = stack.enter_context(Microphone(args.device, wait=not args.no_wait))
    log.info("listening to %s for %s", microphone, ", ".join(spotter.model.keywords))
    while (samples := microphone.read(1 if metered else spotter.wanted_samples)) is not None:
        yield samples


def _recording(args: argparse.Namespace, stack: ExitStack) -> Iterable[Floats]:
    from kws.audio.files import stream_file
    from kws.audio.pipe import Raw, stream_pipe
    from kws.model import SHIPPED

    path = SHIPPED / "demo.flac" if args.demo else args.input
    layout = {"rate_hz": args.rate, "channels": args.channels, "encoding": args.encoding}
    given = {name: value for name, value in layout.items() if value}
    if str(path) == "-":
        return stream_pipe(stack.enter_context(open(0, "rb")), "standard input", Raw(**given))
    if given or path.is_fifo():
        return stream_pipe(stack.enter_context(path.open("rb")), path, Raw(**given))
    return stream_file(path)
