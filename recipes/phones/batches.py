"""Training batches: utterances end to end in one stream, each in conditions of its own."""

from typing import NamedTuple

import numpy as np

from kws.arrays import Features, Floats, Indices
from kws.data.augment import Augmenter, decibels
from kws.data.feature_store import FeatureStore
from kws.frontend import power_from_features
from kws.phones.network import STRIDE
from recipes.phones.dataset import PhoneDataset

# Beside its hours. Everyday microphones count for more, and one voice or a learner's for less.
_SET_WEIGHTS = {"common_voice": 1.2, "kathleen": 0.4, "speechocean": 0.7, "synthesized": 0.8}
_EARLIEST, _LATEST = 3, 7  # output frames from an utterance's ends to those of its labels
_PIECE_FRAMES = 900  # the longest that `Augmenter.recorded` takes
_DRAWS = 60
# Between the loudest thirds of each. Any harsher, and hours go on what nobody could make out.
_NOISE_SNR_DB, _SPEECH_SNR_DB = (4, 26), (2, 16)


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
            chosen = self._sets[number]
            entry = int(rng.integers(len(chosen.store)))
            spoken = chosen.labels[chosen.store.sources[entry]]
            frames, start, end = _timing(chosen.store, entry, chosen.versions, rng)
            fits = position + len(frames) + STRIDE * _LATEST <= self._frames
            if not (fits and 0 < len(spoken) <= (end - start) / STRIDE):
                continue
            power = power_from_features(chosen.store.gather(np.array([entry]), frames[None]))
            pieces.append(self._heard(power, start, end, rng))
            # A span ends where the next begins, so every frame is taught, if only as a blank.
            first = spans[-1][1] if spans else 0
            last = (position + end) // STRIDE + _LATEST
            position += len(frames)
            spans.append([first, last, label_count, label_count := label_count + len(spoken)])
            labels.append(spoken)
            if len(spans) > 1:  # but phones may not come before they are spoken
                begins = (position - len(frames) + start) // STRIDE + _EARLIEST
                spans[-2][1] = spans[-1][0] = min(first, begins)
        rest = self._background(self._dataset.noise, self._frames - position, rng)
        pieces.append(self._recorded(rest, rng))
        return Batch(np.concatenate(pieces), np.array(spans), np.concatenate(labels))

    def _heard(self, power: Floats, start: int, end: int, rng: np.random.Generator) -> Features:
        augment, dataset, frames = self._augment, self._dataset, power.shape[1]
        voice = augment.warped(power, rng)
        level = augment.loudness(voice[:, start:end])
        mixed = voice

        def beneath(sound: Floats, snr_db: tuple[int, int] = _NOISE_SNR_DB) -> Floats:
            ratio = decibels(rng, -snr_db[1], -snr_db[0], 1)
            return sound * (ratio * level / augment.loudness(sound))

        if rng.random() < 0.4:
            mixed = mixed + beneath(self._background(dataset.noise, frames, rng))
        if rng.random() < 0.1:
            mixed = mixed + beneath(self._background(dataset.music, frames, rng))
        if rng.random() < 0.22:
            english = self._sets[rng.choice(len(self._sets), p=self._odds)].store
            store = english if rng.random() < 0.6 else dataset.other_languages
            speech = beneath(self._background(store, frames, rng), _SPEECH_SNR_DB)
            # Heard alone, it would be speech without a transcript.
            speech[:, :start] = speech[:, end + STRIDE :] = 0
            mixed = mixed + speech
        return _masked(self._recorded(mixed, rng), rng)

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


def _timing(
    store: FeatureStore, entry: int, versions: int, rng: np.random.Generator
) -> tuple[Indices, int, int]:
    """The entry's frames at a new pace, and where among them the speech starts and ends."""
    start, end = int(store.word_starts[entry]), int(store.word_ends[entry])
    original = entry - entry % versions
    natural = store.word_ends[original] - store.word_starts[original]
    # Keywords are said more slowly than sentences are read, and a version's pitch is not its pace.
    length = end - start if rng.random() < 0.4 else round(natural * rng.uniform(0.88, 1.35))
    lead = int(rng.integers(0, 50 if rng.random() < 0.15 else 10))
    tail = int(rng.integers(1, 16))
    frames = start + np.arange(-lead, length + tail) * (end - start) / length
    return np.rint(frames).astype(np.int64), lead, lead + length


def _masked(features: Features, rng: np.random.Generator) -> Features:
    """SpecAugment along frequency. A mask in time would teach the network to guess words."""
    if rng.random() < 0.2:
        first = rng.integers(features.shape[1])
        features[:, first : first + rng.integers(1, 7)] = features.mean()
    return features
