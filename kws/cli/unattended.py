"""What the long-running commands share: a settings file, a name, and a dependable log."""

import argparse
import logging
import os
import sys
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        metavar="FILE",
        help="TOML with these options as keys; the command line wins",
    )
    parser.add_argument("--name", help="of this device, on the network; default: the host name")


def device_name(args: argparse.Namespace) -> str:
    import socket

    return str(args.name or socket.gethostname().partition(".")[0])


def own_stderr() -> None:
    """PortAudio's chatter is hidden by pointing descriptor 2 away: keep our lines out of that."""
    sys.stderr = os.fdopen(os.dup(2), "w", buffering=1, errors="backslashreplace")
    logging.getLogger("kws").handlers = [logging.StreamHandler()]
