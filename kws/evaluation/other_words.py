"""Isolated words outside the vocabulary, and what they are taken for."""

import logging
from bisect import bisect
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from kws.data.corpus import Clip
from kws.evaluation import contexts, streams
from kws.evaluation.estimates import Estimate, share
from kws.evaluation.evaluation_set import words_of
from kws.evaluation.streams import Spoken, WordStream
from kws.events import Detection
from kws.labels import SILENCE, UNKNOWN
from kws.phones.lexicon import Lexicon
from kws.spotter import Spotter

log = logging.getLogger(__name__)


class Offender(NamedTuple):
    word: str
    label: str  # that it was most often taken for
    fired: Estimate


@dataclass(frozen=True)
class OtherWords:
    clips: list[Clip]
    fired: dict[Clip, Detection]  # the first event on each that caused any

    def __add__(self, other: OtherWords) -> OtherWords:
        return OtherWords(self.clips + other.clips, self.fired | other.fired)

    @property
    def share(self) -> Estimate:
        return share(len(self.fired), len(self.clips))

    def offenders(self) -> list[Offender]:
        """Every word that fired, ranked by how often it did and by its share of takes."""
        said = Counter(clip.word for clip in self.clips)
        labels: dict[str, Counter[str]] = {}
        for clip, event in sorted(self.fired.items(), key=lambda pair: -pair[1].score):
            labels.setdefault(clip.word, Counter())[event.label] += 1
        found = (
            Offender(word, heard.most_common(1)[0][0], share(heard.total(), said[word]))
            for word, heard in labels.items()
        )
        return sorted(found, key=lambda one: -one.fired.count * one.fired.value)


def outside(labels: Sequence[str], clips: Sequence[Clip]) -> list[Clip]:
    """The clips that hold no label, nor its homophone: "write" and "lights on" may fairly fire."""
    lexicon = Lexicon()

    @cache
    def sounds(text: str) -> list[set[object]]:
        return [
            {word, *(lexicon.look_up(word) if "a" <= word[:1] <= "z" else ())}
            for word in words_of(text)
        ]

    def holds(text: str, label: str) -> bool:
        said, wanted = sounds(text), sounds(label)
        starts = range(len(said) - len(wanted) + 1)
        return any(
            all(map(set.intersection, said[start:], wanted, strict=False)) for start in starts
        )

    words = {clip.word for clip in clips} - {UNKNOWN}
    aside = {word for word in words if any(holds(word, label) for label in labels)}
    if alike := sorted(aside.difference(labels)):
        log.info("not counted as other words, since they hold a keyword: %s", ", ".join(alike))
    return [clip for clip in clips if clip.word != SILENCE and clip.word not in aside]


def play(spotters: Sequence[Spotter], clips: Sequence[Clip]) -> list[OtherWords]:
    stream = WordStream(clips, context=contexts.alone)
    heard, _ = streams.listen_all(spotters, stream)
    return [_blamed(stream.spoken, detections) for detections in heard]


def _blamed(spoken: Sequence[Spoken], detections: Sequence[Detection]) -> OtherWords:
    """An event belongs to the last word that began before it."""
    starts_s = [word.start_s for word in spoken[1:]]
    fired = {spoken[bisect(starts_s, event.time)].clip: event for event in reversed(detections)}
    return OtherWords([word.clip for word in spoken], fired)
