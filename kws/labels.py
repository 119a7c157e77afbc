"""The names of words: those that every model has, and how a typed one is matched."""

import unicodedata

UNKNOWN, SILENCE = "unknown", "silence"  # the last two labels of every model
OTHER_WORDS = "*"  # among sensitivities, every word that has none of its own

_SPECIAL_FOLDERS = {"_unknown_": UNKNOWN, "_silence_": SILENCE}


def normal_word(name: str) -> str:
    """`Yes` is `yes`, and an accent is the same however the file system spells it."""
    word = unicodedata.normalize("NFC", name).strip().lower()
    return _SPECIAL_FOLDERS.get(word, word)


def caseless(word: str) -> str:
    """A key that is the same for every case and Unicode form. It is no label: ß becomes ss."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", word).casefold())
