"""Takes as the phone network hears them: as they are, then at other speeds, in rooms and noise."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats
from kws.data import acoustics
from kws.data.takes import Take
from kws.evaluation import conditions
from kws.frontend import RATE_HZ, FrontEnd
from kws.phones.network import BLOCK_FRAMES, PhoneModel, PhoneStream
from kws.phones.trellis import FrameCosts

_RENDITIONS = 120  # of a word, or one of each take if that is more
_PLAIN_SHARE = 0.25
_SPEED_SPREAD = 0.15
_MARGIN_SAMPLES = RATE_HZ // 5  # of the take's own background
_SILENCE_SAMPLES = RATE_HZ // 2
_SNR_DB = (2, 14)
_NOISES = 12


class Rendition(NamedTuple):
    take: Take
    costs: Floats  # of `FrameCosts`
    plain: bool  # it holds nothing but the word


class Renderer:
    def __init__(self, model: PhoneModel, noises: Sequence[Floats], seed: int) -> None:
        self._frontend, self._network = model.frontend, PhoneStream(model, "litert")
        self._seed, rng = seed, np.random.default_rng(seed)
        made_up = [acoustics.made_up_noise(rng, 2) for _ in range(_NOISES)]
        self._noises = [made_up, noises] if noises else [made_up]

    def __call__(self, takes: Sequence[Take]) -> list[Rendition]:
        """The same for a word whatever other words there are."""
        rng, renditions = np.random.default_rng(self._seed), []
        # Backwards, a voice says nothing, and still gets in the way as other talk does.
        babble = [take.samples[take.start : take.end][::-1] for take in takes]
        for take in takes:
            word = take.samples[max(0, take.start - _MARGIN_SAMPLES) : take.end + _MARGIN_SAMPLES]
            for number in range(rounds := math.ceil(_RENDITIONS / len(takes))):
                speed = math.exp(rng.uniform(-_SPEED_SPREAD, _SPEED_SPREAD)) if number else 1
                samples = np.pad(acoustics.at_speed(word - word.mean(), speed), _SILENCE_SAMPLES)
                if not (plain := number < _PLAIN_SHARE * rounds):
                    samples = self._disturbed(samples, babble, rng)
                costs = frame_costs(self._frontend, self._network, samples)
                renditions.append(Rendition(take, costs, plain))
        return renditions

    def _disturbed(
        self, samples: Floats, babble: Sequence[Floats], rng: np.random.Generator
    ) -> Floats:
        if rng.random() < 0.4:
            samples = acoustics.in_room(samples, acoustics.made_up_room(rng))[: len(samples)]
        sounds = babble if rng.random() < 0.4 else self._noises[rng.integers(len(self._noises))]
        return conditions.noisy(sounds, rng.uniform(*_SNR_DB))(samples, rng)


def frame_costs(frontend: FrontEnd, network: PhoneStream, samples: Floats) -> Floats:
    """Of a recording by itself, less the frames that do not fill a block."""
    lead = frontend.frame_samples - frontend.step_samples  # as a stream has
    features = frontend.features(np.pad(samples, (lead, 0)))
    network.reset()
    return FrameCosts()(network(features[: len(features) // BLOCK_FRAMES * BLOCK_FRAMES]))
