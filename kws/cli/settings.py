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
    settings = _parsed(path, parser, defaults)
    for group in parser._mutually_exclusive_groups:
        rivals = {action.dest for action in group._group_actions}
        if rivals & typed.keys():
            settings = {name: value for name, value in settings.items() if name not in rivals}
    for name, pairs in typed.items():
        if isinstance(pairs, list):  # a table is overruled word by word
            words = {caseless(word) for word, _ in pairs}
            pairs[:0] = [pair for pair in settings.get(name, []) if caseless(pair[0]) not in words]
    return settings | typed


def _parsed(
    path: Path, parser: argparse.ArgumentParser, defaults: dict[str, Any]
) -> dict[str, Any]:
    """Gives each setting to the parser as an option, so that both are checked alike."""
    keys = {
        action.option_strings[-1].removeprefix("--"): action.dest
        for action in parser._actions
        if action.dest not in ("help", "config")
    }
    parser.exit_on_error = False
    settings = {}
    for key, value in _read(path).items():
        key = key.replace("_", "-")
        if key not in keys:
            raise KwsError(f"{path}: there is no setting {key!r}: use {', '.join(keys)}")
        name = keys[key]
        try:
            parsed = parser.parse_args(_as_options(key, value, defaults[name]))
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


def _as_options(key: str, value: object, default: object) -> list[str]:
    if isinstance(default, list):
        if isinstance(value, dict):
            pairs = [
                (word, text)
                for word, texts in value.items()
                for text in (texts if isinstance(texts, list) else [texts])
            ]
            if all(isinstance(text, str) for _, text in pairs):
                return [f"--{key}={word}={text}" for word, text in pairs]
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
