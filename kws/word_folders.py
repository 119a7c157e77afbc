"""How a word names its folder of recordings, for those who write them and those who read them."""

import re
from pathlib import Path
from urllib.parse import unquote

from kws.labels import normal_word

UNSORTED = "_unsorted_"  # near misses that nobody has listened to: nothing reads this folder
# Saved clips begin with one of these. Version 0.1 gave the last to detections and near misses.
DETECTED, NEAR_MISS, EITHER = SAVED_PREFIXES = "detected-", "near-", "heard-"

_FORBIDDEN = r'[\x00-\x1f/\\:*?"<>|]'  # by some file system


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
