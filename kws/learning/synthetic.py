"""Takes of a typed phrase, in a language or a voice that typing alone does not cover."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kws.data import voices
from kws.data.takes import LONGEST_WORD_S, Take, cut_take
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd
from kws.labels import SILENCE, UNKNOWN
from kws.phones.keywords import Keyword, label_and_sound, typed_keywords

SYNTHESIZED = Path("synthesized")  # stands where a recording's path would
_TAKES = 20  # for each phrase and voice
_LONGEST_TEXT = 60


@dataclass(frozen=True)
class Script:
    phrases: tuple[str, ...] = ()
    piper_voices: tuple[Path, ...] = ()
    language: str | None = None  # for espeak-ng

    def __post_init__(self) -> None:
        for word, sound in self._sounds:
            if word in (UNKNOWN, SILENCE) or not any(map(str.isalnum, word)):
                raise KwsError(f"{word!r} cannot be a keyword: choose another phrase")
            if len(sound) > _LONGEST_TEXT:
                raise KwsError(f"a phrase must fit in {LONGEST_WORD_S} s: choose a shorter one")

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for word, _ in self._sounds))

    def typed(self) -> list[Keyword]:
        return typed_keywords(self.phrases) if self.phrases and self._in_english else []

    def synthesize(self, frontend: FrontEnd, rng: np.random.Generator) -> Iterator[Take]:
        """English needs no espeak-ng: a typed keyword hears people better than it teaches."""
        if not self.phrases:
            return
        words, texts = zip(*self._sounds * _TAKES, strict=True)
        spoken = [voices.piper(texts, rng, voice) for voice in self.piper_voices]
        if not self._in_english:
            spoken.append(voices.espeak(texts, rng, self.language))
        for word, samples in (one for voice in spoken for one in zip(words, voice, strict=True)):
            padded = np.pad(samples, RATE_HZ // 2)
            padded += rng.standard_normal(len(padded), np.float32) * 10 ** rng.uniform(-4, -3)
            # One may be spoken too slowly. If all are, the phrase is refused for too few takes.
            with suppress(KwsError):
                yield cut_take(SYNTHESIZED, word, padded, frontend)

    @property
    def _sounds(self) -> list[tuple[str, str]]:
        return [(label, sound or label) for label, sound in map(label_and_sound, self.phrases)]

    @property
    def _in_english(self) -> bool:
        return (self.language or "en").lower().split("-")[0] == "en"
