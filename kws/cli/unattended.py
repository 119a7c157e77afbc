"""What the long-running commands share: a settings file, a name, and a dependable log."""

import argparse
import logging
import os
import sys
from pathlib import Path
from typing import Any

from kws.errors import KwsError

LARGEST_SETTINGS_BYTES = 1 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        type=Path,
        action=_Settings,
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


class _Settings(argparse.Action):
    """Gives each setting to the parser as an option, so that both are checked alike."""

    def __call__(
        self, parser: argparse.ArgumentParser, args: argparse.Namespace, path: Any, _: Any = None
    ) -> None:
        defaults = vars(parser.parse_args([]))
        keys = {
            action.option_strings[-1].removeprefix("--"): action.dest
            for action in parser._actions
            if action.dest not in ("help", self.dest)
        }
        parser.exit_on_error = False
        for key, value in _read(path).items():
            key = key.replace("_", "-")
            if key not in keys:
                raise KwsError(f"{path}: there is no setting {key!r}: use {', '.join(keys)}")
            name = keys[key]
            try:
                parsed = getattr(parser.parse_args(_as_options(key, value, defaults[name])), name)
            except argparse.ArgumentError as error:
                raise KwsError(f"{path}: {key}: {error.message}") from None
            given = getattr(args, name)
            if isinstance(given, list):
                setattr(args, name, parsed + given)
            elif given is defaults[name]:
                setattr(args, name, parsed)
        parser.exit_on_error = True


def _read(path: Path) -> dict[str, Any]:
    import tomllib

    with path.open("rb") as stream:
        content = stream.read(LARGEST_SETTINGS_BYTES + 1)
    if len(content) > LARGEST_SETTINGS_BYTES:
        raise KwsError(f"{path} is larger than the 1 MiB that settings may take")
    try:
        return tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise KwsError(f"{path} is not UTF-8 text: save it as that") from None
    except tomllib.TOMLDecodeError as error:
        raise KwsError(f'{path} is not TOML ({error}): write lines like key = "text"') from None


def _as_options(key: str, value: object, default: object) -> list[str]:
    if isinstance(default, list):
        if isinstance(value, dict) and all(isinstance(item, str) for item in value.values()):
            return [f"--{key}={name}={item}" for name, item in value.items()]
        expected = f'a [{key}] table, below the other settings, of lines like word = "text"'
    elif isinstance(default, bool):
        if isinstance(value, bool):
            return [f"--{key}"] * value
        expected = "true or false, without quotes"
    elif type(value) in (str, int, float):
        text = str(value)  # no shell has seen it, so ~ is still there
        return [f"--{key}={Path.home() / text[2:] if text.startswith('~/') else text}"]
    else:
        expected = "a number, or text in quotes"
    raise argparse.ArgumentError(None, f"expected {expected}")
