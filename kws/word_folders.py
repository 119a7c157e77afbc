"""How a word names its folder of recordings, for those who write them and those who read them."""

import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote

from kws.smoothing import SILENCE, UNKNOWN

UNSORTED = "_unsorted_"  # near misses that nobody has listened to: nothing reads this folder
# Saved clips begin with one of these. Version 0.1 gave the last to detections and near misses.
DETECTED, NEAR_MISS, EITHER = SAVED_PREFIXES = "detected-", "near-", "heard-"

_SPECIAL_FOLDERS = {"_unknown_": UNKNOWN, "_silence_": SILENCE}
_FORBIDDEN = r'[\x00-\x1f/\\:*?"<>|]'  # by some file system


def normal_word(name: str) -> str:
    """`Yes` is `yes`, and an accent is the same however the file system spells it."""
    word = unicodedata.normalize("NFC", name).strip().lower()
    return _SPECIAL_FOLDERS.get(word, word)


def folder_name(word: str) -> str:
    """One path component, escaped as in a URL so that `word_of` gives the word back."""
    unsafe = rf"^[._]|\.$|%(?=[0-9a-fA-F]{{2}})|{_FORBIDDEN}"
    return re.sub(unsafe, lambda found: f"%{ord(found[0]):02X}", word)


def lossy_folder_name(word: str) -> str:
    """The folder in which version 0.1 saved clips of the word."""
    return re.sub(rf"^\.|{_FORBIDDEN}", "_", word)


def word_of(folder: Path) -> str:
    return normal_word(unquote(folder.name))


def folder_for(root: Path, word: str) -> Path:
    """The word's folder, in the spelling that it already has there."""
    existing = sorted(path for path in root.iterdir() if path.is_dir()) if root.is_dir() else []
    same = (path for path in existing if word_of(path) == normal_word(word))
    return next(same, root / folder_name(word))
