"""Matching the lines of `validation_list.txt` and `testing_list.txt` to recordings."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from kws.errors import KwsError
from kws.labels import normal_word

log = logging.getLogger(__name__)


class _Name(NamedTuple):
    """A path without what converting or copying a data set changes: its case and its suffix."""

    folders: tuple[str, ...]
    stem: str

    @classmethod
    def of(cls, parts: Sequence[str]) -> _Name:
        *folders, file = (normal_word(unquote(part)) for part in parts)
        return cls(tuple(folders), file.rpartition(".")[0] or file)


def listed_files(listing: Path, files: Sequence[Path]) -> set[Path]:
    """The `files`, all in word folders beside `listing`, that it holds out."""
    names = {path: _Name.of(path.relative_to(listing.parent).parts) for path in files}
    by_stem = defaultdict(list)
    for path, name in names.items():
        by_stem[name.stem].append(path)
    lines = _read(listing)
    matches = {
        line: _matching(line, {path: names[path] for path in by_stem[line.stem]}) for line in lines
    }
    listed = {path for paths in matches.values() for path in paths}

    # A missing file may only have been renamed, so what else its speaker said stays out too.
    words = {name.folders[0] for name in names.values()}
    missing = [line for line in matches if not matches[line] and words & set(line.folders)]
    speakers = {line.stem.split("_nohash_")[0] for line in missing if "_nohash_" in line.stem}
    listed |= {
        path
        for path, name in names.items()
        if speakers.intersection([*name.folders[1:], *re.split("[_ -]", name.stem)])
    }
    if lines and not listed:
        raise KwsError(
            f"no line of {listing} matches a recording, so nothing would be held out: "
            "correct the list, or remove it"
        )
    if missing:
        log.warning("%d lines of %s match no recording", len(missing), listing)
    return listed


def _matching(line: _Name, files: dict[Path, _Name]) -> list[Path]:
    """Of files with the line's stem. Either side may have speaker folders that the other lacks."""
    exact = [
        path for path, name in files.items() if line.folders[-len(name.folders) :] == name.folders
    ]
    return exact or [
        path
        for path, name in files.items()
        if line.folders[-1] in (name.folders[0], *(name.folders if len(line.folders) == 1 else ()))
        or set(name.folders) <= set(line.folders)
    ]


def _read(listing: Path) -> list[_Name]:
    try:
        text = listing.read_text("utf-8-sig")
    except UnicodeError as error:
        raise KwsError(f"{listing} is not UTF-8 text: save it as UTF-8") from error
    names = []
    for number, line in enumerate(text.splitlines(), 1):
        path = line.strip().strip('"').replace("\\", "/")
        if not path or path.startswith("#"):
            continue
        if not re.search(r"[^/]/[^/]+\.\w+$", path):
            # Ignoring the line would leak a held-out clip into training.
            raise KwsError(f"{listing}, line {number}: expected WORD/FILE, not {line!r}")
        names.append(_Name.of(path.removeprefix("./").split("/")))
    return names
