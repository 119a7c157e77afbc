"""Finding recordings, and splitting them so that no speaker is on both sides."""

import hashlib
import logging
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kws.arrays import Floats
from kws.audio.files import read_file
from kws.errors import KwsError
from kws.smoothing import SILENCE, UNKNOWN

log = logging.getLogger(__name__)

COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
TRAIN, VALIDATION, TEST = "train", "validation", "test"
BACKGROUND = "_background_noise_"
_LISTS = {VALIDATION: "validation_list.txt", TEST: "testing_list.txt"}
_SPECIAL_FOLDERS = {"_unknown_": UNKNOWN, "_silence_": SILENCE}
_NOT_AUDIO = {".csv", ".db", ".ini", ".json", ".md", ".tsv", ".txt"}


@dataclass(frozen=True)
class Clip:
    path: Path
    word: str
    speaker: str
    split: str = TRAIN

    def label(self, keywords: Sequence[str]) -> str:
        return self.word if self.word in keywords or self.word == SILENCE else UNKNOWN


def normal_word(name: str) -> str:
    """`Yes` is `yes`, and an accent is the same however the file system spells it."""
    word = unicodedata.normalize("NFC", name).strip().lower()
    return _SPECIAL_FOLDERS.get(word, word)


def audio_files(folder: Path) -> list[Path]:
    """Every file under `folder` that may be audio. Hidden files and notes are not."""
    if not folder.is_dir():
        raise KwsError(f"{folder} is not a folder: give a folder of recordings")
    files: list[Path] = []
    for entry in sorted(folder.iterdir()):
        if entry.name.startswith((".", "__MACOSX")):
            continue
        if entry.is_dir():
            files += audio_files(entry)
        elif entry.suffix.lower() not in _NOT_AUDIO:
            files.append(entry)
    return files


def readable(paths: Iterable[Path]) -> Iterator[tuple[int, Floats]]:
    """The index and samples of each file that has audio. The others are named, with the reason."""
    for index, path in enumerate(paths):
        try:
            samples = read_file(path)
        except (KwsError, OSError) as error:
            log.warning("skipped: %s", error)
            continue
        if len(samples):
            yield index, samples
        else:
            log.warning("skipped: %s holds no audio", path)


def word_folders(data: Path) -> dict[Path, str]:
    if not data.is_dir():
        raise KwsError(f"{data} is not a folder: give a folder that holds one folder per word")
    return {
        folder: normal_word(folder.name)
        for folder in sorted(data.iterdir())
        if folder.is_dir() and not folder.name.startswith((".", "__MACOSX", BACKGROUND))
    }


def find_clips(data: Path) -> list[Clip]:
    """The clips of a folder of word folders, split by its own lists, or else by speaker."""
    clips = [
        Clip(path, word, _speaker(path, word))
        for folder, word in word_folders(data).items()
        for path in audio_files(folder)
    ]
    if not clips:
        raise KwsError(f"{data} has no recordings: it needs one folder per word, as in yes/1.wav")
    if not has_lists(data):
        return [replace(clip, split=hashed_split(clip.speaker)) for clip in clips]
    listed = _read_lists(data)
    clips = [
        replace(
            clip, split=listed.get(_list_key(f"{clip.path.parent.name}/{clip.path.name}"), TRAIN)
        )
        for clip in clips
    ]
    if not (data / _LISTS[VALIDATION]).exists():
        return [
            replace(clip, split=VALIDATION)
            if clip.split == TRAIN and hashed_split(clip.speaker) == VALIDATION
            else clip
            for clip in clips
        ]
    return clips


def has_lists(data: Path) -> bool:
    return any((data / name).exists() for name in _LISTS.values())


def hashed_split(key: str) -> str:
    """80, 10 and 10 percent. Adding recordings never moves an old one."""
    bucket = int.from_bytes(hashlib.sha256(key.encode(errors="replace")).digest()[:4]) % 10
    return {0: VALIDATION, 1: TEST}.get(bucket, TRAIN)


def part_of(folder: Path, split: str) -> list[Path]:
    """The files of `folder/split` if the folder is already split, or else all of them."""
    already_split = any((folder / name).is_dir() for name in (TRAIN, VALIDATION, TEST))
    if already_split and not (folder / split).is_dir():
        raise KwsError(f"{folder} has no {split} folder: name the folder to use")
    files = audio_files(folder / split if already_split else folder)
    if not files:
        raise KwsError(f"{folder} has no recordings: give a folder of audio files")
    return files


def _speaker(path: Path, word: str) -> str:
    """From `ann_nohash_0`, `ann_3` or `yes_ann_3`. A file that names nobody is its own speaker."""
    stem = normal_word(path.stem).removeprefix(f"{word}_")
    named = re.fullmatch(r"(.+?)(_nohash)?_\d+", stem)
    return named[1] if named else f"{word}/{stem}"


def _list_key(line: str) -> str:
    return normal_word("/".join(line.strip().strip('"').replace("\\", "/").split("/")[-2:]))


def _read_lists(data: Path) -> dict[str, str]:
    listed: dict[str, str] = {}
    for split, name in _LISTS.items():
        if not (data / name).exists():
            continue
        try:
            text = (data / name).read_text("utf-8-sig")
        except UnicodeError as error:
            raise KwsError(f"{data / name} is not UTF-8 text: save it as UTF-8") from error
        for number, line in enumerate(text.splitlines(), 1):
            if not line.strip() or line.startswith("#"):
                continue
            if not re.fullmatch(r"[^/]+/[^/]+\.\w+", _list_key(line)):
                # Ignoring the line would leak a held-out clip into training.
                raise KwsError(f"{data / name}, line {number}: expected WORD/FILE, not {line!r}")
            listed[_list_key(line)] = split
    return listed
