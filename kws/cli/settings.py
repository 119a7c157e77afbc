"""A settings file: a command's options as TOML."""

import argparse
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kws.errors import KwsError
from kws.labels import caseless

LARGEST_SETTINGS_BYTES = 1 << 20


def merged(path: Path, parser: argparse.ArgumentParser, argv: Sequence[str]) -> dict[str, Any]:
    """By destination, the file's settings under the options in `argv`."""
    defaults = vars(parser.parse_args([]))
    # argparse fills in no default over an attribute that exists, so None means "not typed".
    parsed = parser.parse_args(argv, argparse.Namespace(**dict.fromkeys(defaults)))
    typed = {name: value for name, value in vars(parsed).items() if value is not None}
    settings = _parsed(path, parser)
    for group in parser._mutually_exclusive_groups:
        rivals = {action.dest for action in group._group_actions}
        if rivals & typed.keys():
            settings = {name: value for name, value in settings.items() if name not in rivals}
    for name, pairs in typed.items():
        if isinstance(pairs, list) and pairs and isinstance(pairs[0], tuple):  # word by word
            words = {caseless(word) for word, _ in pairs}
            pairs[:0] = [pair for pair in settings.get(name, []) if caseless(pair[0]) not in words]
    return settings | typed


def _parsed(path: Path, parser: argparse.ArgumentParser) -> dict[str, Any]:
    """Gives each setting to the parser as an option, so that both are checked alike."""
    keys = {
        action.option_strings[-1].removeprefix("--"): action
        for action in parser._actions
        if action.dest not in ("help", "config")
    }
    parser.exit_on_error = False
    settings = {}
    for key, value in _read(path).items():
        key = key.replace("_", "-")
        if key not in keys:
            raise KwsError(f"{path}: there is no setting {key!r}: use {', '.join(keys)}")
        name = keys[key].dest
        try:
            parsed = parser.parse_args(_as_options(key, value, keys[key]))
        except argparse.ArgumentError as error:
            raise KwsError(f"{path}: {key}: {error.message}") from None
        settings[name] = getattr(parsed, name)
    return settings


def _read(path: Path) -> dict[str, Any]:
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


def _as_options(key: str, value: object, action: argparse.Action) -> list[str]:
    if isinstance(action.default, bool):
        if not isinstance(value, bool):
            raise argparse.ArgumentError(None, "expected true or false, without quotes")
        return [f"--{key}"] * value
    form = str(action.metavar)
    if isinstance(value, dict) and "=" in form:
        pairs = [(word, one) for word, given in value.items() for one in _list(given)]
        # A number among commands is a setting that has strayed below their table.
        if not form.startswith("WORD=") or all(isinstance(one, str) for _, one in pairs):
            return [f"--{key}={word}={_text(one)}" for word, one in pairs]
    if form.startswith("WORD=") and not all(isinstance(v, str) and "=" in v for v in _list(value)):
        table = f'a [{key}] table, below the other settings, of lines like word = "text"'
        raise argparse.ArgumentError(None, f"expected {table}")
    texts = map(_text, _list(value) if isinstance(action.default, list) else [value])
    # No shell has seen them, so ~ is still there.
    return [f"--{key}={Path.home() / text[2:] if text[:2] == '~/' else text}" for text in texts]


def _list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _text(value: object) -> str:
    if type(value) not in (str, int, float):
        raise argparse.ArgumentError(None, "expected a number, or text in quotes")
    return str(value)
