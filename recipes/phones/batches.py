"""Training batches: utterances end to end in one stream, each in conditions of its own."""

from typing import NamedTuple

import numpy as np

from kws.arrays import Features, Floats, Indices
from kws.data.augment import Augmenter, decibels
from kws.data.feature_store import FeatureStore
from kws.frontend import power_from_features
from kws.phones.inventory import STARTS_WORD
from kws.phones.network import STRIDE
from recipes.phones.dataset import PhoneDataset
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


class Excerpt(NamedTuple):
    power: Floats  # [1, frames, bands]
    start: int  # the frames of its speech
    end: int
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
            excerpt = _excerpt(self._sets[number], int(lead), rng)
            power, start, end, spoken = excerpt
            fits = position + power.shape[1] + STRIDE * _LATEST <= self._frames
            if not (fits and 0 < len(spoken) <= (end - start) / STRIDE):
                continue
            pieces.append(self.heard(excerpt, over_speech, rng))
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

    def heard(self, excerpt: Excerpt, over_speech: bool, rng: np.random.Generator) -> Features:
        power, start, end, _ = excerpt
        augment, dataset, frames = self._augment, self._dataset, power.shape[1]
        voice = augment.warped(power, rng)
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


def _pause(rng: np.random.Generator) -> int:
    return int(rng.integers(0, 50 if rng.random() < 0.2 else 10))


def _excerpt(utterances: Utterances, lead: int, rng: np.random.Generator) -> Excerpt:
    """An utterance, or a few words cut from one, at a new pace."""
    store = utterances.store
    entry = int(rng.integers(len(store)))
    labels, words = (by[store.sources[entry]] for by in (utterances.labels, utterances.word_frames))
    start, end = float(store.word_starts[entry]), float(store.word_ends[entry])
    speed = store.word_ends[entry - entry % utterances.versions] / end
    cut_start = cut_end = False
    if len(words) and rng.random() < _CUT_CHANCE:
        count = min(int(rng.integers(1, _MOST_CUT_WORDS + 1)), len(words))
        first = int(rng.integers(len(words) - count + 1))
        edges = np.append(np.flatnonzero(labels[:, 1] & STARTS_WORD), len(labels))
        labels = labels[edges[first] : edges[first + count]]
        labels = labels if len(labels) >= _LEAST_CUT_PHONES else labels[:0]
        start, end = words[first, 0] / speed, words[first + count - 1, 1] / speed
        cut_start, cut_end = first > 0, first + count < len(words)
    # Keywords are said more slowly than sentences are read, and a version's pitch is not its pace.
    pace = 1 if rng.random() < 0.3 else speed * rng.uniform(0.88, 1.5 if cut_end else 1.35)
    drawn_out = int(rng.integers(9)) * cut_end  # as a last sound is
    length = max(round((end - start) * pace), 2) + drawn_out
    tail = int(rng.integers(1, 16))
    final = min(5, (length - drawn_out) // 2)
    frames = np.interp(
        np.arange(-lead, length + tail),
        [-lead - 1, 0, length - drawn_out - final, length, length + tail],
        [start - lead - 1, start, end - final / pace, end, end + tail],
    )
    rows = np.rint(frames).astype(np.int64)
    power = power_from_features(store.gather(np.array([entry]), rows[None]))
    # Beyond a cut the sound dies away into the recording's own background.
    own = store.features[store.starts[entry] :][: store.lengths[entry]]
    quietest = np.argpartition(own.sum(axis=1), 3)[:4] if len(own) > 4 else [0]
    background = power_from_features(own[rng.choice(quietest, len(rows))])
    if cut_start:
        power[0, :lead] = background[:lead]
    if cut_end:
        fading = rng.uniform(0.03, 0.45) ** np.arange(1, tail + 1)[:, None]
        power[0, -tail:] = background[-tail:] + fading * power[0, -tail - 1]
    return Excerpt(power, lead, lead + length, labels)


def _masked(features: Features, rng: np.random.Generator) -> Features:
    """SpecAugment along frequency. A mask in time would teach the network to guess words."""
    if rng.random() < 0.2:
        first = rng.integers(features.shape[1])
        features[:, first : first + rng.integers(1, 7)] = features.mean()
    return features
