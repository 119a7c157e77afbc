"""Training batches that show the network what a stream will."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kws.arrays import Features, Floats, Indices
from kws.data.augment import Augmenter, decibels, masked
from kws.data.dataset import Dataset
from kws.training.backgrounds import Backgrounds
from kws.training.examples import Examples
from kws.training.words import Words


@dataclass(frozen=True)
class Mix:
    """Shares of a batch, which are also the class weights, and how rough the conditions are."""

    keywords: float = 0.44
    other_words: float = 0.22
    cut_off: float = 0.015  # "stop" without its start is "up"
    beside_speech: float = 0.075  # "stop it", or a word in a sentence
    speech: float = 0.17
    songs: float = 0.035
    syllables: float = 0.015  # cut from the speech, as more other words
    silence: float = 0.06
    mined: float = 0.3  # the share of negatives that the network has got wrong before
    attached_score: float = 0.7  # taught for a keyword with speech that runs out of the window
    noise_chance: float = 0.62
    talk_chance: float = 0.17
    lowest_snr_db: float = -1.0
    pitch_chance: float = 0.2
    processing_chance: float = 0.1  # of a gate, and of a suppressor
    mask_chance: float = 0.05


class Batch(NamedTuple):
    features: Features  # [n, frames, bands]
    labels: Indices
    certainties: Floats  # of each label; the rest goes to `unknown`
    words: Indices  # into `Batches.vocabulary`, or NO_WORD


class Batches:
    def __init__(self, dataset: Dataset, mix: Mix) -> None:
        self._mix, self._augment = mix, Augmenter(dataset.frontend)
        self._unknown, self._has_speech = len(dataset.keywords), len(dataset.speech) > 0
        self._backgrounds = Backgrounds(dataset, self._augment, mix.mined)
        self._words = Words(dataset, self._augment, self._backgrounds, mix.mined)
        self.vocabulary = self._words.vocabulary
        self.hard_negatives = self._words.hard_negatives + self._backgrounds.hard_negatives

    def draw(self, size: int, rng: np.random.Generator) -> Batch:
        mix, words, backgrounds = self._mix, self._words, self._backgrounds
        beside_speech = partial(words.beside_speech, attached_score=mix.attached_score)
        kinds: list[tuple[float, Callable[[int, np.random.Generator], Examples]]] = [
            (mix.keywords, words.keywords),
            (mix.other_words * bool(words.hard_negatives), words.other_words),
            (mix.cut_off, words.cut_off),
            (mix.beside_speech * self._has_speech, beside_speech),
            (mix.speech * self._has_speech, backgrounds.speech),
            (mix.songs * self._has_speech, backgrounds.songs),
            (mix.syllables * self._has_speech, backgrounds.syllables),
            (mix.silence, backgrounds.silence),
        ]
        shares = np.cumsum([0] + [share for share, _ in kinds])
        counts = np.diff(np.round(shares * size / shares[-1])).astype(int)
        parts = [make(count, rng) for count, (_, make) in zip(counts, kinds, strict=True) if count]
        power, labels, *targets = map(np.concatenate, zip(*parts, strict=True))
        power = self._augment.warped(power, rng, mix.pitch_chance)
        self._add_background(power, labels <= self._unknown, rng)
        power = self._augment.processed(power, rng, mix.processing_chance)
        features = masked(self._augment.recorded(power, rng), rng, mix.mask_chance)
        return Batch(features, labels, *targets)

    def _add_background(
        self, power: Floats, has_voice: NDArray[np.bool_], rng: np.random.Generator
    ) -> None:
        mix, under = self._mix, self._augment.under
        rows = np.flatnonzero(has_voice & (rng.random(len(power)) < mix.talk_chance))
        if self._has_speech and len(rows):
            ratio = decibels(rng, -24, -7, len(rows))  # any louder, and it is a sentence
            power[rows] += under(
                power[rows], self._backgrounds.running_speech(len(rows), rng), ratio
            )
        rows = np.flatnonzero(rng.random(len(power)) < mix.noise_chance)
        noise = self._backgrounds.noise(len(rows), rng)
        power[rows] += under(power[rows], noise, decibels(rng, -25, -mix.lowest_snr_db, len(rows)))
