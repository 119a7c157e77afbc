"""Training batches: utterances end to end in one stream, each in conditions of its own."""

from typing import NamedTuple

import numpy as np

from kws.arrays import Features, Floats, Indices
from kws.data.augment import Augmenter, decibels
from kws.data.feature_store import FeatureStore
from kws.frontend import power_from_features
from kws.phones.network import STRIDE
from recipes.phones.dataset import PhoneDataset
from recipes.phones.excerpts import Excerpt, excerpt
from recipes.phones.features import Utterances

# Beside its hours. Everyday microphones count for more, and one voice or a learner's for less.
_SET_WEIGHTS = {"common_voice": 1.2, "kathleen": 0.4, "speechocean": 0.7, "synthesized": 0.8}
_EARLIEST, _LATEST = 3, 7  # output frames from an utterance's ends to those of its labels
_PIECE_FRAMES = 900  # the longest that `Augmenter.recorded` takes
_DRAWS, _FULL_WITHIN_FRAMES = 130, 90
_CUT_CHANCE, _MOST_CUT_WORDS, _LEAST_CUT_PHONES = 0.7, 4, 3
# Between the loudest thirds of each. Any harsher, and hours go on what nobody could make out.
_NOISE_SNR_DB, _SPEECH_SNR_DB = (2, 24), (2, 15)


class Batch(NamedTuple):
    features: Features  # [frames, bands]
    spans: Indices  # as `ctc` takes them
    labels: Indices


class Batches:
    def __init__(self, dataset: PhoneDataset, frames: int) -> None:
        self._dataset, self._frames = dataset, frames
        self._augment = Augmenter(dataset.frontend)
        self._sets = list(dataset.training.values())
        weights = [
            next((weight for start, weight in _SET_WEIGHTS.items() if name.startswith(start)), 1)
            for name in dataset.training
        ]
        odds = np.multiply(weights, [len(one.store) for one in self._sets])
        self._odds = odds / odds.sum()

    def draw(self, rng: np.random.Generator) -> Batch:
        pieces, labels = [], []
        spans: list[list[int]] = []
        position = label_count = 0
        for number in rng.choice(len(self._sets), _DRAWS, p=self._odds):
            if position > self._frames - _FULL_WITHIN_FRAMES:
                break
            over_speech = rng.random() < 0.3
            lead = rng.integers(12, 36) if over_speech else _pause(rng)
            drawn = _excerpt(self._sets[number], int(lead), rng)
            power, start, end, spoken = drawn
            fits = position + power.shape[1] + STRIDE * _LATEST <= self._frames
            if not (fits and 0 < len(spoken) <= (end - start) / STRIDE):
                continue
            pieces.append(self.heard(drawn, over_speech, rng))
            # A span ends where the next begins, so frames are taught, if only as a blank. But
            # phones may not come before they are spoken, and background speech has no transcript.
            first = (position + start) // STRIDE + _EARLIEST
            if spans:
                spans[-1][1] = min(spans[-1][1], first - over_speech * (start // STRIDE))
                first = first if over_speech else spans[-1][1]
            last = (position + end) // STRIDE + _LATEST
            spans.append([first, last, label_count, label_count := label_count + len(spoken)])
            labels.append(spoken)
            position += power.shape[1]
        rest = self._background(self._dataset.noise, self._frames - position, rng)
        pieces.append(self._recorded(rest, rng))
        return Batch(np.concatenate(pieces), np.array(spans), np.concatenate(labels))

    def heard(self, spoken: Excerpt, over_speech: bool, rng: np.random.Generator) -> Features:
        power, start, end, _ = spoken
        augment, dataset, frames = self._augment, self._dataset, power.shape[1]
        voice = augment.warped(power, rng, pitch_chance=0.1)
        level = augment.loudness(voice[:, start:end])
        mixed = voice

        def beneath(sound: Floats, snr_db: tuple[int, int] = _NOISE_SNR_DB) -> Floats:
            ratio = decibels(rng, -snr_db[1], -snr_db[0], 1)
            return sound * (ratio * level / augment.loudness(sound))

        if rng.random() < 0.45:
            mixed = mixed + beneath(self._background(dataset.noise, frames, rng))
        if rng.random() < 0.1:
            mixed = mixed + beneath(self._background(dataset.music, frames, rng))
        if over_speech:
            english = self._sets[rng.choice(len(self._sets), p=self._odds)].store
            store = english if rng.random() < 0.6 else dataset.other_languages
            mixed = mixed + beneath(self._background(store, frames, rng), _SPEECH_SNR_DB)
        return _masked(self._recorded(augment.processed(mixed, rng, 0.06), rng), rng)

    def _background(self, store: FeatureStore, frames: int, rng: np.random.Generator) -> Floats:
        rows = (rng.integers(len(store.features)) + np.arange(frames)) % len(store.features)
        return self._augment.coloured(power_from_features(store.features[rows][None]), rng, 3)

    def _recorded(self, power: Floats, rng: np.random.Generator) -> Features:
        seed = rng.integers(2**32)  # the same microphone for every piece
        return np.concatenate(
            [
                self._augment.recorded(piece, np.random.default_rng(seed))[0]
                for piece in np.array_split(power, power.shape[1] // _PIECE_FRAMES + 1, axis=1)
            ]
        )


def _pause(rng: np.random.Generator) -> int:
    return int(rng.integers(0, 50 if rng.random() < 0.2 else 10))


def _excerpt(utterances: Utterances, lead: int, rng: np.random.Generator) -> Excerpt:
    """An utterance, or a few words cut from one."""
    entry = int(rng.integers(len(utterances.store)))
    word_count = len(utterances.word_frames[utterances.store.sources[entry]])
    if not word_count or rng.random() >= _CUT_CHANCE:
        return excerpt(utterances, entry, None, lead, rng)
    count = min(int(rng.integers(1, _MOST_CUT_WORDS + 1)), word_count)
    first = int(rng.integers(word_count - count + 1))
    cut = excerpt(utterances, entry, range(first, first + count), lead, rng)
    return cut if len(cut.labels) >= _LEAST_CUT_PHONES else cut._replace(labels=cut.labels[:0])


def _masked(features: Features, rng: np.random.Generator) -> Features:
    """SpecAugment along frequency. A mask in time would teach the network to guess words."""
    if rng.random() < 0.2:
        first = rng.integers(features.shape[1])
        features[:, first : first + rng.integers(1, 7)] = features.mean()
    return features
