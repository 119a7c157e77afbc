"""`kws listen`"""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from kws.cli import mqtt_options, options, process, unattended
from kws.errors import KwsError

if TYPE_CHECKING:
    from kws.arrays import Floats
    from kws.audio.microphone import Microphone
    from kws.outputs.base import Output
    from kws.spotter import Spotter

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_spotting(parser)
    options.add_arming(parser)
    options.add_json(parser)
    unattended.add_arguments(parser)

    source = parser.add_argument_group("audio")
    source.add_argument("--device", metavar="NAME", help="part of a name from `kws devices`")
    source.add_argument(
        "--no-wait", action="store_true", help="fail if the microphone is missing or is lost"
    )
    options.add_channel(source)
    recording = source.add_mutually_exclusive_group()
    recording.add_argument("--input", type=Path, metavar="FILE", help="a file, or - for a pipe")
    recording.add_argument(
        "--demo", action="store_true", help="a synthesized recording of yes, left, down and stop"
    )

    raw = parser.add_argument_group("raw input (default: 16000 Hz, 1 channel, s16le)")
    raw.add_argument("--rate", type=options.positive_int, metavar="HZ")
    raw.add_argument("--channels", type=options.positive_int, metavar="N")
    raw.add_argument("--encoding", metavar="E", help="u8, s16le, s24le, s32le, f32le, mulaw, ...")

    acting = parser.add_argument_group("acting on a word")
    acting.add_argument(
        "--run",
        type=_word_and_command,
        action="append",
        default=[],
        dest="commands",
        metavar="WORD=COMMAND",
        help="with $KWS_LABEL, $KWS_TIME and $KWS_SCORE set; * is any word, and "
        "@armed and @disarmed follow --wake; may be repeated",
    )
    mqtt_options.add_arguments(acting)
    acting.add_argument(
        "--save", type=Path, metavar="DIR", help="keep the audio of words and near misses"
    )
    acting.add_argument(
        "--save-limit",
        type=options.positive_int,
        default=200,
        metavar="N",
        help="clips of 64 kB in each folder of DIR; default 200",
    )


def run(args: argparse.Namespace) -> None:
    live = not (args.input or args.demo)
    if live:
        if args.rate or args.channels or args.encoding:
            raise KwsError("--rate, --channels and --encoding describe raw audio: add --input")
        unattended.own_stderr()
    metered = live and sys.stderr.isatty() and not args.json
    with ExitStack() as stack:
        with process.loading_for_good():
            from kws.outputs.base import deliver
            from kws.spotter import Spotter

            spotter = Spotter(**options.spotter_arguments(args))
            if set(spotter.labels) == set(spotter.wake_words):
                log.warning("--wake has no commands to arm: add --keyword TEXT or --model default")
            microphone = options.microphone(args, wait=not args.no_wait) if live else None
            _mute_on_signals(microphone)
            wanted = _outputs(args, spotter, microphone, metered)
            outputs = [stack.enter_context(each) for each in wanted]
            if microphone:
                audio = _blocks(microphone, spotter, stack, metered)
            else:
                audio = _recording(args, stack)
        deliver(audio, spotter, outputs)


def _word_and_command(text: str) -> tuple[str, str]:
    word, _, command = text.partition("=")
    if not command.strip():
        raise argparse.ArgumentTypeError(f"{text!r} is not WORD=COMMAND")
    return word.strip(), command


def _outputs(
    args: argparse.Namespace, spotter: Spotter, microphone: Microphone | None, metered: bool
) -> Iterator[Output]:
    """Each is imported only when it is asked for."""
    from kws.outputs.terminal import Meter, Printer

    live = microphone is not None
    yield Printer(args.json, live)
    if metered:
        yield Meter()
    if args.commands:
        from kws.outputs.commands import Commands

        yield Commands(args.commands, spotter.labels, live, bool(spotter.wake_words))
    if args.mqtt:
        yield mqtt_options.output(args, spotter, microphone)
    if args.save:
        from kws.outputs.clips import Clips

        yield Clips(args.save, args.save_limit, spotter, live)
    if os.environ.get("NOTIFY_SOCKET"):
        from kws.outputs.systemd import Watchdog

        yield Watchdog()


def _blocks(
    microphone: Microphone, spotter: Spotter, stack: ExitStack, metered: bool
) -> Iterator[Floats]:
    stack.enter_context(microphone)
    log.info("listening to %s for %s", microphone, ", ".join(spotter.labels))
    while (samples := microphone.read(1 if metered else spotter.wanted_samples)) is not None:
        yield samples


def _recording(args: argparse.Namespace, stack: ExitStack) -> Iterator[Floats]:
    from kws.audio.files import DEMO, stream_file
    from kws.audio.pipe import Raw, stream_pipe

    path = DEMO if args.demo else args.input
    layout = {"rate_hz": args.rate, "channels": args.channels, "encoding": args.encoding}
    given = {name: value for name, value in layout.items() if value}
    if str(path) == "-":
        pipe, path = os.fdopen(0, "rb", closefd=False), "standard input"
    elif given:
        pipe = stack.enter_context(path.open("rb"))
    else:
        return stream_file(path, channel=args.channel)
    return stream_pipe(pipe, path, Raw(**given), channel=args.channel)


def _mute_on_signals(microphone: Microphone | None) -> None:
    """A command that mutes us must not kill us, even if the audio is a recording."""
    if sys.platform != "win32":
        signal.signal(signal.SIGUSR1, lambda *_: microphone.mute() if microphone else None)
        signal.signal(signal.SIGUSR2, lambda *_: microphone.resume() if microphone else None)
