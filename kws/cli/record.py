"""`kws record`"""

import argparse
import logging
import shlex
from pathlib import Path

from kws.cli import options

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="gets one folder per word")
    parser.add_argument("words", nargs="+", metavar="WORD", help="quote a phrase: 'lights on'")
    parser.add_argument(
        "--takes",
        type=options.positive_int,
        default=10,
        metavar="N",
        help="of each word; default 10",
    )
    parser.add_argument(
        "--room",
        type=options.whole_number,
        default=10,
        metavar="SECONDS",
        help="of background to record; default 10",
    )
    parser.add_argument("--device", metavar="NAME", help="part of a name from `kws devices`")
    options.add_channel(parser)


def run(args: argparse.Namespace) -> None:
    from kws.data.recording import record_room, record_words, word_folder
    from kws.model import load_window

    folders = [word_folder(args.folder, word) for word in args.words]
    frontend = load_window().frontend
    with options.microphone(args, wait=False) as microphone:
        record_words(microphone, frontend, folders, args.takes, log.info)
        if args.room:
            log.info("Now the room: say nothing for %d seconds", args.room)
            log.info("  kept %s", record_room(microphone, args.folder, args.room))
    log.info("Done. Next: kws learn %s --out mine.kws", shlex.quote(str(args.folder)))
