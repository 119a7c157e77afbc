"""`kws firmware`"""

import argparse
import logging
from pathlib import Path

from kws.cli import options

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("export", type=Path, metavar="DIR", help="from kws export --target c")
    parser.add_argument("--input", type=Path, required=True, metavar="FILE", help="an audio file")
    parser.add_argument(
        "--board",
        default="host",
        help="host (the default), cortex-m0plus, cortex-m3, cortex-m4, cortex-m7, cortex-m33, "
        "cortex-m55 or rv32imc",
    )
    options.add_json(parser)


def run(args: argparse.Namespace) -> None:
    from kws.audio.files import stream_file
    from kws.firmware_host.boards import board_named
    from kws.firmware_host.firmware import built
    from kws.outputs.terminal import as_json, as_text

    board = board_named(args.board)
    with built(args.export, board) as firmware:
        heard = firmware.listen(stream_file(args.input))
        for detection in heard.detections:
            print(as_json(detection) if args.json else as_text(detection), flush=True)
        cost = heard.cost
        if not board.machine:
            log.info("host: %.1f KB of state", cost.state_bytes / 1024)
            log.info("for flash, stack and instructions, add --board cortex-m4")
            return
        log.info(
            "%s: flash %.1f KB, RAM %.1f KB including %d bytes of stack",
            *(args.board, firmware.flash_bytes() / 1024, cost.ram_bytes / 1024, cost.stack_bytes),
        )
    if heard.seconds:
        log.info(
            "emulated: %.2fM instructions per second of audio, at most %.0fk in one call",
            cost.instructions / heard.seconds / 1e6,
            max(cost.worst_feed, cost.worst_step) / 1e3,
        )
