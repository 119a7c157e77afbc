"""Takes of a typed phrase, and of phrases that nearly sound like it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kws.arrays import Floats
from kws.data import voices
from kws.data.takes import LONGEST_WORD_S, Take, cut_take
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd
from kws.labels import SILENCE, UNKNOWN, normal_word

SYNTHESIZED = Path("synthesized")  # stands where a recording's path would
_TAKES, _NEAR_MISSES = 80, 160  # for each phrase and voice
_LONGEST_TEXT = 60
_ONSETS = ",b,d,f,g,h,j,k,l,m,n,p,r,s,t,v,w,y,z,sh,th,ch,st,pr,tr,pl,gr,sp,kl"
_VOWELS = "a,a,e,e,i,i,o,u,u,ee,oo,ay,ar,er,or,ow,oy,igh"
_CODAS = ",,,,,n,t,d,s,l,m,k,ng,nd,st,v,p"
_STRONG = [choices.split(",") for choices in (_ONSETS, _VOWELS, _CODAS)]
_WEAK = [_STRONG[0], ["a", "e", "i", "y", "er", "en", "el", "on", "us", "ing", "ed", "es"]]


@dataclass(frozen=True)
class Script:
    phrases: tuple[str, ...] = ()
    piper_voices: tuple[Path, ...] = ()
    language: str | None = None  # for espeak-ng

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(normal_word(" ".join(text.split())) for text in self.phrases))


def nonsense(syllables: int, rng: np.random.Generator) -> str:
    """One stressed syllable among weak ones, mostly, as in English."""
    stressed = rng.integers(syllables)
    parts = [
        part
        for number in range(syllables)
        for part in (_STRONG if number == stressed or rng.random() < 0.4 else _WEAK)
    ]
    return "".join(choices[rng.integers(len(choices))] for choices in parts)


def near_miss(phrase: str, rng: np.random.Generator) -> str:
    """The phrase with half of it replaced by nonsense, or nonsense of about its length."""
    syllables = max(1, len(re.findall("[aeiouy]+", phrase)))
    half, other = len(phrase) // 2, nonsense(max(1, syllables // 2), rng)
    whole = nonsense(syllables, rng)
    return str(rng.choice([phrase[:half] + other, other + phrase[half:], whole, whole]))


def synthesize(script: Script, frontend: FrontEnd, rng: np.random.Generator) -> list[Take]:
    phrases = script.words
    for phrase in phrases:
        if phrase in (UNKNOWN, SILENCE) or not any(map(str.isalnum, phrase)):
            raise KwsError(f"{phrase!r} cannot be a keyword: choose another phrase")
        if len(phrase) > _LONGEST_TEXT:
            raise KwsError(f"a phrase must fit in {LONGEST_WORD_S} s: choose a shorter one")
    if not phrases:
        return []
    misses = {near_miss(phrase, rng) for phrase in phrases for _ in range(_NEAR_MISSES)}
    texts = phrases * _TAKES + sorted(misses - set(phrases))
    spoken = [voices.espeak(texts, rng, script.language)]
    spoken += [voices.piper(texts, rng, voice) for voice in script.piper_voices]
    return [take for voice in spoken for take in _takes(texts, voice, phrases, frontend, rng)]


def _takes(
    texts: Sequence[str],
    spoken: Sequence[Floats],
    phrases: Sequence[str],
    frontend: FrontEnd,
    rng: np.random.Generator,
) -> list[Take]:
    takes = []
    for text, samples in zip(texts, spoken, strict=True):
        padded = np.pad(samples, RATE_HZ // 2)
        padded += rng.standard_normal(len(padded), np.float32) * 10 ** rng.uniform(-4, -3)
        try:
            takes.append(
                cut_take(SYNTHESIZED, text if text in phrases else UNKNOWN, padded, frontend)
            )
        except KwsError:
            continue  # spoken too slowly; if all are, the phrase is refused for too few takes
    return takes
