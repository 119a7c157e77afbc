"""Matches a word that a user typed with a model's label."""

import unicodedata


def caseless(word: str) -> str:
    """The same for every case and Unicode form of `word`."""
    return unicodedata.normalize("NFD", unicodedata.normalize("NFD", word).casefold())
