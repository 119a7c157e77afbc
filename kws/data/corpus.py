"""Finding recordings, and splitting them so that no speaker is on both sides."""

import hashlib
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kws.arrays import Floats
from kws.audio.files import read_file
from kws.data.split_lists import listed_files
from kws.errors import KwsError
from kws.labels import SILENCE, UNKNOWN, normal_word
from kws.word_folders import EITHER, UNSORTED, lossy_folder_name, word_of

log = logging.getLogger(__name__)

COMMANDS = ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go")
TRAIN, VALIDATION, TEST = "train", "validation", "test"
BACKGROUND = "_background_noise_"
_LISTS = {VALIDATION: "validation_list.txt", TEST: "testing_list.txt"}
_NOT_AUDIO = {".csv", ".db", ".ini", ".json", ".md", ".tsv", ".txt"}
_SPEECH_COMMANDS_NAME = re.compile(r"(?:.*_)?([0-9a-f]{8})_nohash_\d+")
_HASH_BUCKETS = 2**27  # as in Speech Commands' own `which_set`


@dataclass(frozen=True)
class Clip:
    path: Path
    word: str
    speaker: str
    split: str = TRAIN
    official: bool = False  # the data set itself gives the split, by lists or by its file names

    def label(self, keywords: Sequence[str]) -> str:
        return self.word if self.word in keywords or self.word == SILENCE else UNKNOWN


def audio_files(folder: Path) -> list[Path]:
    """Every file under `folder` that may be audio. Hidden files and notes are not."""
    if not folder.is_dir():
        raise KwsError(f"{folder} is not a folder: give a folder of recordings")
    files: list[Path] = []
    # Names only: a path that was listed or sorted keeps 500 bytes of cached details.
    for name in sorted(path.name for path in folder.iterdir()):
        if name.startswith((".", "__MACOSX")):
            continue
        if (entry := folder / name).is_dir():
            files += audio_files(entry)
        elif entry.suffix.lower() not in _NOT_AUDIO:
            files.append(entry)
    return files


def samples_or_problem(path: Path) -> Floats | str:
    try:
        samples = read_file(path)
    except (KwsError, OSError) as error:
        return str(error)
    return samples if len(samples) else f"{path} holds no audio"


def readable(paths: Iterable[Path]) -> Iterator[tuple[int, Floats]]:
    """The index and samples of each file that has audio. The others are named, with the reason."""
    for index, samples in enumerate(map(samples_or_problem, paths)):
        if isinstance(samples, str):
            log.warning("skipped: %s", samples)
        else:
            yield index, samples


def word_folders(data: Path, known: Iterable[str] = ()) -> dict[Path, str]:
    """Each folder's word. `known` words help to read folder names that version 0.1 mangled."""
    if not data.is_dir():
        raise KwsError(f"{data} is not a folder: give a folder that holds one folder per word")
    words = {
        folder: word_of(folder)
        for folder in sorted(data.iterdir())
        if folder.is_dir() and not folder.name.startswith((".", "__MACOSX", BACKGROUND, UNSORTED))
    }
    mangled = {
        name: word
        for word in (*known, *words.values())
        if (name := lossy_folder_name(word)) != word
    }
    return {
        folder: mangled[word] if word in mangled and any(folder.glob(f"{EITHER}*")) else word
        for folder, word in words.items()
    }


def labelled_files(folder: Path) -> list[Path]:
    """The audio of a word's folder, without clips that may be there only by default.

    Version 0.1 saved near misses, many of them real commands, straight into `unknown`, under the
    same names as the false accepts that a user moves there.
    """
    files = audio_files(folder)
    if word_of(folder) != UNKNOWN:
        return files
    unsorted = {path for path in files if path.parent == folder and path.name.startswith(EITHER)}
    if unsorted:
        log.warning(
            "left out: %d %s* clips in %s, which may be missed words. Move each to its word's "
            "folder, or to %s if it must not fire",
            *(len(unsorted), EITHER, folder, folder / "sorted"),
        )
    return [path for path in files if path not in unsorted]


def find_clips(data: Path) -> list[Clip]:
    """The clips of a folder of word folders, split by its own lists, or else by speaker."""
    clips = [
        Clip(path, word, _speaker(path, word))
        for folder, word in word_folders(data).items()
        for path in labelled_files(folder)
    ]
    if not clips:
        raise KwsError(f"{data} has no recordings: it needs one folder per word, as in yes/1.wav")
    lists = {split: data / name for split, name in _LISTS.items() if (data / name).exists()}
    paths = [clip.path for clip in clips]
    listed = {path: split for split in lists for path in listed_files(lists[split], paths)}

    def placed(clip: Clip) -> Clip:
        split = hashed_split(clip.speaker)
        official = bool(_SPEECH_COMMANDS_NAME.fullmatch(clip.path.stem))
        # Where a split has no list, the hash still holds out validation and official test clips.
        if lists and (split in lists or (split == TEST and not official)):
            split = TRAIN
        return replace(clip, split=listed.get(clip.path, split), official=official or bool(lists))

    return [placed(clip) for clip in clips]


def without_official_test(clips: Iterable[Clip]) -> list[Clip]:
    return [clip for clip in clips if not (clip.official and clip.split == TEST)]


def hashed_split(speaker: str) -> str:
    """80, 10 and 10 percent, by Speech Commands' rule. Adding recordings never moves an old one."""
    digest = hashlib.sha1(speaker.encode(errors="replace"), usedforsecurity=False).digest()
    percent = int.from_bytes(digest) % _HASH_BUCKETS * (100 / (_HASH_BUCKETS - 1))
    return VALIDATION if percent < 10 else TEST if percent < 20 else TRAIN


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
    named = _SPEECH_COMMANDS_NAME.fullmatch(stem) or re.fullmatch(r"(.+?)(_nohash)?_\d+", stem)
    return named[1] if named else f"{word}/{stem}"
