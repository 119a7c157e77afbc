"""English text to its pronunciations."""

import heapq
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from kws.errors import KwsError
from kws.phones import numbers
from kws.phones.inventory import PHONES, Pronunciation, Word
from kws.phones.spelling import LetterToSound
from kws.shipped import SHIPPED

SHIPPED_LEXICON = SHIPPED / "lexicon.npz"

_SYMBOLS = {"&": "and", "+": "plus", "%": "percent", "@": "at", "#": "number", "°": "degrees"}
_SAME = {"\u2018": "'", "\u2019": "'", "\u02bc": "'", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l"}
_TOKEN = re.compile(
    r"(?<!\S)/(?P<phones>[^/]*)/"
    r"|(?P<number>[0-9]+(?:,[0-9]{3}\b)*(?:\.[0-9]+|(?:st|nd|rd|th)\b)?)"
    r"|(?P<initials>\b(?:[a-z]\.)+[a-z]\b)"
    r"|(?P<word>[a-z]+(?:'[a-z]+)*)"
    r"|(?P<other>\S)"
)
_LONGEST_ACRONYM = 3  # of those that could also be read as a word


class Lexicon:
    """CMUdict, with letter-to-sound rules for the rest.

    The file has an array of lines for each initial letter, so that a lookup unpacks little. A line
    is a word, then a space and a byte a phone (from "A") for each pronunciation.
    """

    def __init__(self, path: Path = SHIPPED_LEXICON) -> None:
        self._path = path
        self._pages: dict[str, bytes] = {}
        self.guesses: dict[str, list[Word]] = {}  # for the words met so far that it lacks

    def pronounce(self, text: str, most: int = 1) -> list[Pronunciation]:
        """Up to `most` ways to say `text`, the usual one first. Phones may be given as /HH EY/."""
        decomposed = unicodedata.normalize("NFKD", text.casefold())
        plain = "".join(_SAME.get(c, c) for c in decomposed if not unicodedata.combining(c))
        ranked: list[tuple[int, Pronunciation]] = [(0, ())]
        for token in _TOKEN.finditer(plain):
            if ways := self._ways(str(token.lastgroup), token[token.lastindex or 0], most):
                longer = (
                    (rank + n, start + way) for rank, start in ranked for n, way in enumerate(ways)
                )
                ranked = heapq.nsmallest(most, longer, lambda entry: entry[0])
        if not ranked[0][1]:
            raise KwsError("it has nothing to pronounce: use letters or digits")
        return list(dict.fromkeys(pronunciation for _, pronunciation in ranked))

    def look_up(self, word: str) -> list[Word]:
        """Empty if the dictionary lacks it."""
        page = self._page(word[0])
        if (start := page.find(f"\n{word} ".encode())) < 0:
            return []
        _, *entries = page[start + 1 : page.index(b"\n", start + 1)].split(b" ")
        return [tuple(PHONES[byte - ord("A")] for byte in entry) for entry in entries]

    def words(self) -> Iterator[str]:
        for initial in "abcdefghijklmnopqrstuvwxyz":
            yield from (line.split()[0] for line in self._page(initial).decode().split("\n")[1:-1])

    def _ways(self, kind: str, text: str, most: int) -> list[Pronunciation]:
        match kind:
            case "phones":
                return [(_typed_phones(text),)]
            case "number":
                said = numbers.readings(text)
                return [way for one in said for way in self.pronounce(one, most // len(said) or 1)]
            case "initials":
                return [self._spelled(text)]
            case "word":
                return self._word(text)
        if text in _SYMBOLS:
            return self.pronounce(_SYMBOLS[text])
        if unicodedata.category(text)[0] in "PC" or text in "`~^|":
            return []
        raise KwsError(
            f"{text!r} has no English pronunciation: spell the sound after '=', as in 'label=hello'"
        )

    def _word(self, word: str) -> list[Pronunciation]:
        if known := self.look_up(word):
            return [(phones,) for phones in known]
        if not re.search("[aeiouy]", word):
            return [self._spelled(word)]
        if word not in self.guesses:
            self.guesses[word] = self._letter_to_sound.guesses(word)
        guessed: list[Pronunciation] = [(phones,) for phones in self.guesses[word]]
        return guessed + [self._spelled(word)] * (len(word) <= _LONGEST_ACRONYM or not guessed)

    def _spelled(self, letters: str) -> Pronunciation:
        return tuple(self.look_up(f"{letter}.")[0] for letter in letters if letter.isalpha())

    def _page(self, initial: str) -> bytes:
        if initial not in self._pages:
            with np.load(self._path) as file:
                self._pages[initial] = file[initial].tobytes()
        return self._pages[initial]

    @cached_property
    def _letter_to_sound(self) -> LetterToSound:
        with np.load(self._path) as file:
            layers = sorted(name for name in file.files if name.startswith("weights"))
            weights = [file[name].astype(np.float32) for name in layers]
            return LetterToSound(file["sounds"].tolist(), weights)


def _typed_phones(text: str) -> Word:
    phones = tuple(phone.rstrip("012") for phone in text.upper().split())  # CMUdict marks stress
    if not phones or not set(phones) <= set(PHONES):
        raise KwsError(f"/{text.upper()}/ is not a word in ARPAbet: use {' '.join(PHONES)}")
    return phones
