"""Examples of words, placed in the window as a stream will place them."""

from collections import Counter

import numpy as np

from kws.arrays import Floats, Indices, Reals
from kws.data.augment import Augmenter, decibels
from kws.data.dataset import Dataset
from kws.data.feature_store import NO_PHONE
from kws.frontend import power_from_features
from kws.training.backgrounds import Backgrounds
from kws.training.examples import NO_WORD, Examples, random_paces
from kws.training.mining import HardNegatives

_FEWEST_CLIPS_TO_NAME, _MOST_NAMED = 5, 1000
_OVERHANG = 0.25  # the share of a word that may be still to come when it is recognized
_NEAREST_NEIGHBOUR = 0.3  # the least gap to another word, as a share of the window


class Words:
    def __init__(
        self, dataset: Dataset, augment: Augmenter, backgrounds: Backgrounds, mined: float
    ) -> None:
        self._dataset, self._augment, self._backgrounds = dataset, augment, backgrounds
        self._frames, self._unknown = dataset.window_frames, len(dataset.keywords)
        self._mined = mined
        clips, sources = dataset.clips, dataset.words.sources
        counts = Counter(clip.word for clip in clips).most_common(_MOST_NAMED)
        self.vocabulary = sorted(word for word, n in counts if n >= _FEWEST_CLIPS_TO_NAME)
        numbers = {word: number for number, word in enumerate(self.vocabulary)}
        labels = [dataset.labels.index(clip.label(dataset.keywords)) for clip in clips]
        self._labels = np.array(labels)[sources]
        self._words = np.array([numbers.get(clip.word, NO_WORD) for clip in clips])[sources]
        # Keywords get nearly equal turns however many clips they have; rare other words get a lift.
        word_of_entry = np.unique([clip.word for clip in clips], return_inverse=True)[1][sources]
        sizes = np.bincount(word_of_entry)[word_of_entry].astype(np.float32)
        is_keyword = self._labels < self._unknown
        versions = np.bincount(sources)[sources]  # nor does a clip gain much by having more
        self._keyword_odds = np.cumsum(is_keyword * (sizes * versions) ** -0.7, dtype=float)
        self._other_odds = np.cumsum(~is_keyword * np.maximum(sizes, 100) ** -0.2, dtype=float)
        self._any_odds = np.cumsum(np.ones(len(sources)))

        self._hard_words = HardNegatives(dataset.words, self._other_word_places, 4096)
        self.hard_negatives = [self._hard_words] if self._other_odds[-1] else []

    def keywords(self, count: int, rng: np.random.Generator) -> Examples:
        return self._whole(_pick(self._keyword_odds, count, rng), rng)

    def other_words(self, count: int, rng: np.random.Generator) -> Examples:
        return self._whole(self._hard_words.sample(count, self._mined, rng)[:, 0], rng)

    def cut_off(self, count: int, rng: np.random.Generator) -> Examples:
        entries = _pick(self._keyword_odds, count, rng)
        entries[::3] = _pick(self._any_odds, len(entries[::3]), rng)
        paces, lengths = self._paced(entries, rng)
        gone = rng.uniform(0.4, 0.9, count) * lengths
        to_come = rng.uniform(0.4 + 0.7 * _OVERHANG, 0.95, count) * lengths
        starts = np.where(rng.random(count) < 0.7, -gone, self._frames - lengths + to_come)
        return Examples.of(self._unknown, self._place(entries, starts, paces))

    def beside_speech(self, count: int, rng: np.random.Generator) -> Examples:
        """A keyword that ends a sentence, begins one, or stands in the middle of one."""
        entries = _pick(self._keyword_odds, count, rng)
        paces, lengths = self._paced(entries, rng)
        spare = np.maximum(self._frames - lengths, 0)
        shape = rng.random(count)
        is_first, is_last = shape < 0.2, shape > 0.45
        # The side with the other words keeps enough of the window to show them.
        starts = rng.uniform(np.where(is_first, 0, 0.3), np.where(is_last, 1, 0.7)) * spare
        word = power = self._place(entries, starts, paces)
        time = np.arange(self._frames)
        distances = starts[:, None] - time, time - (starts + lengths)[:, None]
        for distance, absent in zip(distances, (is_first, is_last), strict=True):
            beyond = distance - 6 * rng.random((count, 1)) ** 2
            speech = self._backgrounds.speech_loud_in((beyond > 0) & (beyond < 8), rng)
            speech = self._augment.under(word, speech, decibels(rng, -6, 2, count))
            power = power + speech * ((beyond > 0) & ~absent[:, None])[..., None]
        return Examples.of(self._unknown, power)

    def _whole(self, entries: Indices, rng: np.random.Generator) -> Examples:
        paces, lengths = self._paced(entries, rng)
        starts = rng.random(len(entries)) * (self._frames - lengths + 1) - 0.5
        # Clips often end early. Smoothing waits for later windows, so guessing early is safe.
        over = rng.random(len(entries)) * _OVERHANG * lengths
        edge = rng.random(len(entries))
        starts = np.where(edge < 0.1, self._frames - lengths + over, starts)
        starts = np.where(edge > 0.97, -0.4 * over, starts)
        power = self._place(entries, starts, paces)
        few = slice(0, len(entries) // 8)  # commands given in quick succession
        gaps = (
            rng.uniform(_NEAREST_NEIGHBOUR, 0.6, few.stop)
            * rng.choice([-1, 1], few.stop)
            * self._frames
        )
        power[few] += self._beside(power[few], starts[few], (starts + lengths)[few], gaps, rng)
        phones = self._dataset.words.gather_phones(entries, self._frames_of(entries, starts, paces))
        phones[few] = NO_PHONE
        examples = Examples.of(self._labels[entries], power)
        return examples._replace(words=self._words[entries], phones=phones)

    def _other_word_places(self, count: int, rng: np.random.Generator) -> Indices:
        store, entries = self._dataset.words, _pick(self._other_odds, count, rng)
        firsts = (store.word_starts[entries] + store.word_ends[entries] - self._frames) // 2
        return np.stack([entries, firsts], axis=1)

    def _frames_of(self, entries: Indices, starts: Reals, paces: Reals) -> Indices:
        """Each entry's word begun at frame `starts` of a window, spoken `paces` times faster."""
        frames = (np.arange(self._frames) - starts[:, None]) * paces[:, None]
        return np.rint(frames + self._dataset.words.word_starts[entries, None]).astype(np.int64)

    def _place(self, entries: Indices, starts: Reals, paces: Reals) -> Floats:
        frames = self._frames_of(entries, starts, paces)
        return power_from_features(self._dataset.words.gather(entries, frames))

    def _paced(self, entries: Indices, rng: np.random.Generator) -> tuple[Reals, Reals]:
        """A pace for each word, and the frames that it then lasts."""
        store = self._dataset.words
        lengths = store.word_ends[entries] - store.word_starts[entries]
        # Words out of sentences are short, and length alone must not tell them from commands.
        drawn_out = np.clip(lengths / rng.uniform(0.35, 0.65, len(entries)) / self._frames, 0.6, 1)
        paces = np.where(
            rng.random(len(entries)) < 0.35, drawn_out, random_paces(len(entries), rng)
        )
        return paces, lengths / paces

    def _beside(
        self, power: Floats, starts: Reals, ends: Reals, gaps: Reals, rng: np.random.Generator
    ) -> Floats:
        """Another word `gaps` frames before `starts` (if negative) or after `ends`."""
        entries = _pick(self._any_odds, len(power), rng)
        paces, lengths = self._paced(entries, rng)
        other = self._place(entries, np.where(gaps < 0, starts - lengths, ends) + gaps, paces)
        whole = self._place(entries, np.zeros(len(entries), np.float32), paces)
        loudness = self._augment.loudness
        return other * (loudness(power) / loudness(whole) * decibels(rng, -5, 5, len(power)))


def _pick(cumulative_odds: Reals, count: int, rng: np.random.Generator) -> Indices:
    throws: Reals = rng.random(count) * cumulative_odds[-1]
    return np.searchsorted(cumulative_odds, throws, "right")
