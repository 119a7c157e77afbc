"""One word to a keyword, with the thresholds that its takes and near misses call for."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats
from kws.data.takes import FEWEST_TAKES, Take
from kws.errors import KwsError
from kws.learning.fitting import choose_pronunciation, fit_template, least_costs
from kws.learning.near_misses import NearMisses
from kws.learning.renditions import Renderer, Rendition
from kws.learning.synthetic import SYNTHESIZED
from kws.phones.enrolment import FALSE_ACCEPTS_PER_HOUR, Enrolment
from kws.phones.inventory import Pronunciation
from kws.phones.keywords import LEAST_LIMIT, MOST_PRONUNCIATIONS, Keyword
from kws.phones.lexicon import Lexicon
from kws.phones.network import PhoneModel
from kws.phones.templates import Template

_FOLDS, _MOST_TRIED = 5, 20
# Of the predicted threshold: a filter from takes also lets in more of the speech that is like them,
# and so does a network that was tuned on them.
LEARNED_SHARE, TUNED_SHARE = 0.86, 0.58
_CLEARANCE = 0.5  # nats, below the closest speech that must not fire
_UNKNOWN_SHARE = 0.7  # of a known mistake's cost: it will not sound quite the same next time
# No threshold is lower than would catch this share of the word's own takes, by this many nats.
_CAUGHT_SHARE, _CAUGHT_MARGIN = 0.8, 1.0


class Word(NamedTuple):
    label: str
    takes: Sequence[Take]
    typed: Keyword | None


class Learned(NamedTuple):
    keyword: Keyword
    short: bool  # it has more false accepts than were asked for, or it would be deaf
    folds: list[tuple[Keyword, list[Take]]]  # each fitted without those takes


class Learner:
    def __init__(
        self,
        model: PhoneModel,
        noises: Sequence[Floats],
        per_hour: float,
        seed: int,
        share: float = LEARNED_SHARE,
    ) -> None:
        self._share = share
        self._renditions = Renderer(model, noises, seed)
        self._enrolment, self._lexicon, self._per_hour = Enrolment.load(), Lexicon(), per_hour
        self._leniency = model.nats_per_decade * math.log10(per_hour / FALSE_ACCEPTS_PER_HOUR)

    def draft(self, word: Word) -> Keyword:
        """Good enough to find near misses with."""
        nothing = NearMisses({word.label: []}, 0)
        return self._keyword(word, self._renditions(word.takes), nothing, nothing)[0]

    def learn(self, word: Word, speech: NearMisses, unknown: NearMisses) -> Learned:
        renditions = self._renditions(word.takes)
        keyword, short = self._keyword(word, renditions, speech, unknown)
        recorded = [take for take in word.takes if take.path != SYNTHESIZED]
        pool = recorded if len(recorded) >= FEWEST_TAKES else word.takes
        tried = pool[:: math.ceil(len(pool) / _MOST_TRIED) or 1]
        folds = []
        for first in range(min(_FOLDS, len(tried))):
            unseen = [*tried[first::_FOLDS]]
            others = [one for one in renditions if not any(one.take is take for take in unseen)]
            folds.append((self._keyword(word, others, speech, unknown)[0], unseen))
        return Learned(keyword, short, folds)

    def _keyword(
        self, word: Word, renditions: Sequence[Rendition], speech: NearMisses, unknown: NearMisses
    ) -> tuple[Keyword, bool]:
        near, unwanted = speech.costs[word.label], unknown.costs[word.label]
        templates, floor = word.typed.templates if word.typed else (), LEAST_LIMIT
        allowed = int(self._per_hour * speech.hours)
        if renditions:
            if not (pronunciation := choose_pronunciation(renditions, self._texts(word))):
                raise KwsError(f"the takes of {word.label!r} are too indistinct: record them again")
            fitted, floor = self._fitted(pronunciation, renditions, unwanted)
            # No threshold can shut these out, so the filter has to.
            closest = [one for one in near if any(least_costs(fitted, [one]) < floor + _CLEARANCE)]
            if len(closest) > allowed:
                fitted, floor = self._fitted(pronunciation, renditions, [*unwanted, *closest])
            templates = (fitted,)

        def threshold(template: Template) -> float:
            in_speech = np.sort(least_costs(template, near))[allowed:] - _CLEARANCE
            mistakes = _UNKNOWN_SHARE * least_costs(template, unwanted)
            return float(min([template.threshold + self._leniency, *in_speech, *mistakes]))

        wanted = [*map(threshold, templates)]
        settled = (
            replace(one, threshold=max(at, floor))
            for one, at in zip(templates, wanted, strict=True)
        )
        return Keyword(word.label, tuple(settled)), wanted[0] < floor

    def _fitted(
        self,
        pronunciation: Pronunciation,
        renditions: Sequence[Rendition],
        unwanted: Sequence[Floats],
    ) -> tuple[Template, float]:
        """With the lowest threshold that still catches the word's own takes."""
        template = fit_template(self._enrolment, pronunciation, renditions, unwanted)
        own = least_costs(template, [one.costs for one in renditions if one.plain])
        floor = max(LEAST_LIMIT, float(np.quantile(own, _CAUGHT_SHARE)) + _CAUGHT_MARGIN)
        return replace(template, threshold=self._share * template.threshold), floor

    def _texts(self, word: Word) -> Sequence[Pronunciation]:
        if word.typed:
            return word.typed.pronunciations
        with suppress(KwsError):  # a folder's name need not be English
            return self._lexicon.pronounce(word.label, MOST_PRONUNCIATIONS)
        return []
