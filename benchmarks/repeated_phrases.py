"""Words and two-word phrases that transcribed speech says often enough to be learned from."""

import random
import sys
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from transcribed import Sentence, Trial, inner_words, look_up, sounds, usable

from kws.data.takes import Take
from kws.frontend import RATE_HZ

sys.path.append(str(Path(__file__).parent.parent))
from recipes.phones.align import Aligner

MARGIN_SAMPLES = RATE_HZ // 2


def phrases_of(sentence: Sentence) -> list[tuple[str, ...]]:
    return [*zip(sentence.words), *pairwise(sentence.words)]


class RepeatedPhrases:
    def __init__(self, source: Sequence[Sentence], takes: int, most: int) -> None:
        self._align, self._takes = Aligner(), takes
        self._places: dict[str, dict[Sentence, int]] = {}  # with the index of the first word
        for sentence in (one for one in source if all(map(look_up, one.words))):
            for number, words in enumerate(phrases_of(sentence)):
                places = self._places.setdefault(" ".join(words), {})
                places[sentence] = number % len(sentence.words)
        inner = {part for one in source for word in one.words for part in inner_words(word)}
        often = [text for text, places in self._places.items() if len(places) > takes]
        texts = [text for text in often if usable(text.split()) or text in inner]
        self.texts = random.Random(0).sample(texts, min(most, len(texts)))

    def takes(self, text: str) -> list[Take]:
        takes: list[Take] = []
        for sentence, first in self._places[text].items():
            samples = sentence.audio()
            if times := self._align(samples, [look_up(word)[0] for word in sentence.words]):
                word = samples[times[first][0] : times[first + text.count(" ")][1]]
                bounds = MARGIN_SAMPLES, MARGIN_SAMPLES + len(word)
                takes.append(Take(sentence.path, text, np.pad(word, MARGIN_SAMPLES), *bounds))
            if len(takes) == self._takes:
                break
        return takes

    def trials(self, speech: Iterable[Sentence], most: int) -> dict[str, list[Trial]]:
        said, off, within, pairs = found = [], [], [], []
        for sentence in speech:
            spoken, all_sounds = phrases_of(sentence), sounds(sentence.words)
            inner = {part for word in sentence.words for part in inner_words(word)}
            for text in self.texts:
                trial, words = Trial(sentence, (text,)), tuple(text.split())
                if words in spoken:
                    said.append(trial)
                elif text in inner:
                    within.append(trial)
                elif len(words) == 2 and sounds(words) not in all_sounds:
                    near = [
                        p for p in spoken if len(p) == 2 and (p[0] == words[0] or p[1] == words[1])
                    ]
                    off += [trial] * bool(near)
                    rivals = (" ".join(one) for one in near if one[0] == words[0])
                    pairs += (Trial(sentence, (text, one)) for one in rivals if one in self.texts)
        titles = (
            "recall inside sentences",
            "fires on a phrase that differs in one word",
            "fires on a longer word that contains it",
            "one of a pair heard as the other",
        )
        chosen = (random.Random(0).sample(own, min(most, len(own))) for own in found)
        return dict(zip(titles, chosen, strict=True))
