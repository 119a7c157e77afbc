"""Takes and recordings played to a model, through the real `Spotter`."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kws.data.acoustics import made_up_noise
from kws.data.segments import Segment
from kws.data.takes import Take
from kws.evaluation import conditions, streams
from kws.frontend import RATE_HZ
from kws.learning.learner import Learned
from kws.learning.report import NOISY_TRIES, Try, WordReport
from kws.model import Model
from kws.phones.inventory import written
from kws.spotter import Spotter

_NOISES, _SNR_DB = 12, 10


class Examiner:
    """Plays takes to spotters, in quiet and in noise. Every spotter hears the same audio."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        self._noisy = conditions.noisy([made_up_noise(rng, 2) for _ in range(_NOISES)], _SNR_DB)

    def take(self, spotter: Spotter, take: Take) -> Try:
        rng = np.random.default_rng([take.start, take.end])
        slot = np.pad(take.samples, RATE_HZ // 2)
        quiet, *noisy = (
            any(found.label == take.word for found in streams.listen(spotter, [audio])[0])
            for audio in (slot, *(self._noisy(slot, rng) for _ in range(NOISY_TRIES)))
        )
        return Try(take, quiet, sum(noisy))

    def word(self, model: Model, learned: Learned) -> WordReport:
        others = [one for one in model.learned if one is not learned.keyword]
        tries: list[Try] = []
        for keyword, unseen in learned.folds:
            spotter = Spotter(replace(model, learned=(keyword, *others)))
            tries += (self.take(spotter, take) for take in unseen)
        keyword = learned.keyword
        return WordReport(keyword.label, written(keyword.pronunciations[0]), tries, learned.short)


def count_events(model: Model, recordings: Sequence[Segment]) -> int:
    spotter = Spotter(model)
    return sum(len(streams.listen(spotter, one.pieces())[0]) for one in recordings)
