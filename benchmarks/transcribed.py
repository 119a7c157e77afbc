"""Transcribed sentences, and seeded phrases that they hold, nearly hold, or lack."""

import random
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from kws.audio.files import read_file
from kws.data import corpus
from kws.phones.lexicon import Lexicon

LEAST_PHONES = 7  # of a phrase: about three syllables
LEAST_INNER_PHONES, LEAST_EXTRA_PHONES = 5, 2  # of a word within another, and beyond it
DRAWS = 20  # for each sentence or keyword, before giving up

look_up = cache(Lexicon().look_up)


class Sentence(NamedTuple):
    path: Path
    words: tuple[str, ...]
    hours: float

    def audio(self) -> np.ndarray:
        return read_file(self.path)

    def holds(self, phrase: str) -> bool:
        return f" {phrase} " in f" {' '.join(self.words)} "


class Trial(NamedTuple):
    sentence: Sentence
    keywords: tuple[str, ...]  # all are listened for, and events of the first are counted


def read_sentences(speech: Path, split: str) -> list[Sentence]:
    """In a seeded order, so that the first few are a sample of all speakers."""
    lines = (speech / "transcripts.tsv").read_text("utf-8").splitlines()
    texts = dict(line.split("\t") for line in lines)
    sentences = [
        Sentence(
            path, tuple(texts[path.stem].lower().split()), soundfile.info(path).duration / 3600
        )
        for path in corpus.audio_files(speech / split)
    ]
    random.Random(0).shuffle(sentences)
    return sentences


def first_hours(sentences: Sequence[Sentence], hours: float) -> list[Sentence]:
    count = np.searchsorted(np.cumsum([sentence.hours for sentence in sentences]), hours)
    return list(sentences[: count + 1])


def sounds(words: Sequence[str]) -> str:
    """The usual phones, each between spaces, so that `in` finds one run within another."""
    phones = (phone for word in words for phone in (look_up(word) or [("?",)])[0])
    return f" {' '.join(phones)} "


def usable(words: Sequence[str]) -> bool:
    return all(map(look_up, words)) and len(sounds(words).split()) >= LEAST_PHONES


class Phrases:
    """Words are drawn as often as the text uses them, and all are in the dictionary."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences, self._rng = sentences, random.Random(0)
        self._words = [word for sentence in sentences for word in sentence.words]

    def trials(self, draw: Callable[[Sentence], Sequence[str] | None], most: int) -> list[Trial]:
        """At most one for each sentence."""

        def found() -> Iterator[Trial]:
            for sentence in self._sentences:
                if keywords := next(filter(None, (draw(sentence) for _ in range(DRAWS))), None):
                    yield Trial(sentence, tuple(keywords))

        return list(islice(found(), most))

    def said(self, sentence: Sentence, length: int) -> list[str] | None:
        start = self._rng.randrange(max(1, len(sentence.words) - length + 1))
        words = sentence.words[start : start + length]
        return [" ".join(words)] if len(words) == length and usable(words) else None

    def one_word_off(self, sentence: Sentence) -> list[str] | None:
        pair = self.pair(sentence, last=False)
        return pair and pair[:1]

    def pair(self, sentence: Sentence, last: bool = True) -> list[str] | None:
        """A phrase with its last word, or any, replaced; and then the phrase as it was said."""
        if not (said := self.said(sentence, self._rng.choice((2, 3)))):
            return None
        words = said[0].split()
        words[-1 if last else self._rng.randrange(len(words))] = self._rng.choice(self._words)
        differs = usable(words) and sounds(words) not in sounds(sentence.words)
        return [" ".join(words), *said] if differs else None

    def within_a_word(self, sentence: Sentence) -> list[str] | None:
        """A word that is not said, but whose letters and sounds are part of one that is."""
        inner = [part for word in sentence.words for part in inner_words(word)]
        unsaid = [word for word in inner if not sentence.holds(word)]
        return [self._rng.choice(unsaid)] if unsaid else None

    def absent(self, count: int) -> list[str]:
        """Of two or three words, whose sounds the text never has in a row."""
        text, found = sounds(self._words), {}
        for _ in range(DRAWS * count):
            words = self._rng.choices(self._words, k=self._rng.choice((2, 3)))
            if len(found) < count and usable(words) and sounds(words) not in text:
                found[" ".join(words)] = None
        return list(found)


@cache
def inner_words(word: str) -> list[str]:
    whole = sounds([word])
    lengths = range(LEAST_INNER_PHONES, len(whole.split()) - LEAST_EXTRA_PHONES + 1)
    if not lengths:
        return []
    parts = {word[start:end] for end in range(len(word) + 1) for start in range(end - 3)}
    return [
        part
        for part in sorted(parts)
        if part.isalpha() and (own := sounds([part])) in whole and len(own.split()) in lengths
    ]
