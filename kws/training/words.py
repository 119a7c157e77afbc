"""Examples of words, placed in the window as a stream will place them."""

from collections import Counter
from functools import partial

import numpy as np

from kws.arrays import Floats, Indices, Reals
from kws.data.augment import Augmenter, decibels
from kws.data.dataset import Dataset
from kws.frontend import power_from_features
from kws.training.backgrounds import Backgrounds
from kws.training.examples import NO_WORD, ROOM_FRAMES, Examples, random_paces
from kws.training.mining import HardNegatives

_FEWEST_CLIPS_TO_NAME, _MOST_NAMED = 5, 1000
_OVERHANG = 0.25  # the share of a word that may be still to come when it is recognized
# As shares of a window: the least gap to another command, and the most of an attached word.
_NEAREST_NEIGHBOUR, _LONGEST_ATTACHED = 0.3, 0.45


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
        versions = np.bincount(sources)[sources]
        # A clip with one version was cut from a sentence. It is shown less, and not beside speech.
        self._keyword_odds = np.cumsum(is_keyword * sizes**-0.7 * versions**0.5, dtype=float)
        self._said_alone_odds = np.cumsum(is_keyword * sizes**-0.7 * versions**2, dtype=float)
        self._other_odds = np.cumsum(~is_keyword * np.maximum(sizes, 100) ** -0.2, dtype=float)
        self._any_odds = np.cumsum(np.ones(len(sources)))

        windows = partial(dataset.words.windows, window_frames=self._frames)
        tried = min(4096, int(np.sum(~is_keyword)))
        self._hard_words = HardNegatives(self._other_word_places, windows, tried)
        self.hard_negatives = [self._hard_words] if tried else []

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

    def beside_speech(
        self, count: int, rng: np.random.Generator, attached_score: float
    ) -> Examples:
        """A word with speech hard before it, after it or both: a syllable or two, or a sentence."""
        entries = _pick(self._said_alone_odds, count, rng)
        entries[::5] = _pick(self._any_odds, len(entries[::5]), rng)
        paces, lengths = self._paced(entries, rng)
        spare = np.maximum(self._frames - lengths, 0)
        starts = rng.random(count) * spare
        word = power = self._place(entries, starts, paces)
        # Each of these is [2, count]: before the word, and after it.
        rooms = np.stack([starts, spare - starts])
        gaps = 6 * rng.random((2, count)) ** 2
        sides = rng.choice([[1, 0], [0, 1], [1, 1]], count).T
        brief = rng.uniform(0.15, _LONGEST_ATTACHED, (2, count)) * self._frames
        spans = np.where(rng.random(count) < 0.3 + 0.6 * sides.all(axis=0), 1e3, brief)
        spans *= sides
        time = np.arange(self._frames)
        distances = starts[:, None] - time, time - (starts + lengths)[:, None]
        for distance, gap, span in zip(distances, gaps, spans, strict=True):
            beyond = distance - gap[:, None]
            speech = self._backgrounds.speech_loud_in((beyond > 0) & (beyond < 8), rng)
            speech = self._augment.under(word, speech, decibels(rng, -6, 2, count))
            power = power + speech * ((beyond > 0) & (beyond < span[:, None]))[..., None]
        certainties = _certainties(rooms - gaps, spans, self._frames, attached_score)
        return Examples.of(self._labels[entries], power)._replace(certainties=certainties)

    def _whole(self, entries: Indices, rng: np.random.Generator) -> Examples:
        count, (paces, lengths) = len(entries), self._paced(entries, rng)
        starts = rng.random(count) * (self._frames - lengths + 1) - 0.5
        # Clips often end early. Smoothing waits for later windows, so guessing early is safe.
        over, edge = rng.random(count) * _OVERHANG * lengths, rng.random(count)
        starts = np.where(edge < 0.1, self._frames - lengths + over, starts)
        starts = np.where(edge > 0.97, -0.4 * over, starts)
        # Shifted, a clip's own background ends within the window, as a room's does not.
        recorded = np.minimum(self._dataset.words.word_starts[entries], self._frames - lengths)
        starts = np.where((edge > 0.1) & (edge < 0.3), recorded, starts)
        power = self._place(entries, starts, paces)
        # A gate or a recorder that opens late takes the start of a word.
        opens = np.where(rng.random(count) < 0.05, starts + over, 0)
        power[np.arange(self._frames) < opens[:, None]] = 0
        few = slice(count // 8)  # commands given in quick succession
        power[few] += self._beside(power[few], starts[few], (starts + lengths)[few], rng)
        return Examples.of(self._labels[entries], power)._replace(words=self._words[entries])

    def _other_word_places(self, count: int, rng: np.random.Generator) -> Indices:
        store, entries = self._dataset.words, _pick(self._other_odds, count, rng)
        firsts = (store.word_starts[entries] + store.word_ends[entries] - self._frames) // 2
        return np.stack([entries, firsts], axis=1)

    def _place(self, entries: Indices, starts: Reals, paces: Reals) -> Floats:
        """Each entry's word begun at frame `starts` of a window, spoken `paces` times faster."""
        store = self._dataset.words
        into_word = (np.arange(self._frames) - starts[:, None]) * paces[:, None]
        frames = np.rint(into_word + store.word_starts[entries, None]).astype(np.int64)
        return power_from_features(store.gather(entries, frames))

    def _paced(self, entries: Indices, rng: np.random.Generator) -> tuple[Reals, Reals]:
        """A pace for each word, and the frames that it then lasts."""
        store = self._dataset.words
        lengths = store.word_ends[entries] - store.word_starts[entries]
        # Words out of sentences are short, and length alone must not tell them from commands.
        drawn_out = np.clip(lengths / rng.uniform(0.35, 0.65, len(entries)) / self._frames, 0.6, 1)
        usual = random_paces(len(entries), rng)
        paces = np.where(rng.random(len(entries)) < 0.35, drawn_out, usual)
        return paces, lengths / paces

    def _beside(
        self, power: Floats, starts: Reals, ends: Reals, rng: np.random.Generator
    ) -> Floats:
        """Another word, a pause before `starts` or after `ends`."""
        count = len(power)
        gaps = rng.uniform(_NEAREST_NEIGHBOUR, 0.6, count) * rng.choice([-1, 1], count)
        entries = _pick(self._any_odds, count, rng)
        paces, lengths = self._paced(entries, rng)
        other = self._place(
            entries, np.where(gaps < 0, starts - lengths, ends) + gaps * self._frames, paces
        )
        whole = self._place(entries, np.zeros(count, np.float32), paces)
        loudness = self._augment.loudness
        return other * (loudness(power) / loudness(whole) * decibels(rng, -5, 5, count))


def _certainties(rooms: Reals, spans: Reals, frames: int, attached_score: float) -> Floats:
    """That a word is a command, from the frames on each side and those that speech would fill.

    Speech that runs out of the window may be the "please" of "please stop", or a sentence. Such a
    word is taught `attached_score`, which passes only if the word stands out.
    """
    shown = np.minimum(spans, rooms) >= ROOM_FRAMES / 2
    runs_out = shown & (spans + ROOM_FRAMES > rooms)
    longest = np.where(runs_out, rooms, 0).max(axis=0) / frames
    too_long = _LONGEST_ATTACHED - 0.05, _LONGEST_ATTACHED + 0.1
    open_ended = np.interp(longest, too_long, [attached_score, 0.1])
    open_ended *= np.where((rooms < ROOM_FRAMES / 2).any(axis=0), 0.4, 1)
    cases = [~runs_out.any(axis=0), shown.all(axis=0)]
    return np.select(cases, [1, 0], open_ended).astype(np.float32)


def _pick(cumulative_odds: Reals, count: int, rng: np.random.Generator) -> Indices:
    throws: Reals = rng.random(count) * cumulative_odds[-1]
    return np.searchsorted(cumulative_odds, throws, "right")
