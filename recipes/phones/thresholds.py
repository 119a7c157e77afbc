"""Fit the thresholds of keywords: random phrases are searched for in held-out speech."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from kws.arrays import Floats, Indices
from kws.frontend import RATE_HZ
from kws.phones.enrolment import EDGE, FALSE_ACCEPTS_PER_HOUR, LEARNED_STRENGTH, PAIRS, Enrolment
from kws.phones.inventory import BLANK, ENDS_WORD, Pronunciation, tokens, words_of
from kws.phones.keywords import RELIABLE_THRESHOLD
from kws.phones.lexicon import Lexicon
from kws.phones.network import BLOCK_FRAMES, STRIDE, PhoneModel, PhoneStream
from kws.phones.templates import Filter
from kws.phones.trellis import FrameCosts, Trellis
from recipes.phones.dataset import PhoneDataset
from recipes.phones.embedding import NamedFrames
from recipes.phones.features import Utterances

log = logging.getLogger(__name__)

type Chain = tuple[Pronunciation, Filter]

_SECOND_FRAMES = 25
_CLOSEST = 64  # matches kept of each phrase
_FITTED = slice(1, 12)  # their mean is the fit's target: the very closest is a matter of luck
_PHONE_COUNTS = range(3, 19)
_PAIR_PENALTY = 15
_LEARNED_SHARE = 0.25  # of the phrases
_PRIOR_COUNT = 20  # of the shorter n-gram, in each longer one
_LENGTH_GROUPS = 5
_REPORTED_SHARE = 0.85  # of these matches: the rest fail a word's own limit


def fit_thresholds(
    model: PhoneModel,
    enrolment: Enrolment,
    named: NamedFrames,
    dataset: PhoneDataset,
    lexicon: Lexicon,
    phrase_count: int,
) -> tuple[Floats, float]:
    """The weights of the predictors, and the nats that make ten times the false accepts."""
    phrases = _as_if_learned(enrolment, named, round(_LEARNED_SHARE * phrase_count))
    typed = _random_phrases(_spoken(dataset), lexicon, phrase_count - len(phrases))
    phrases += [(phrase, enrolment.typed_filter(phrase)) for phrase in typed]
    closest, hours = _closest_matches(model, dataset.validation.values(), phrases)

    table = np.array([enrolment.predictors(*phrase) for phrase in phrases])
    weights, fitted = _ridge(table, closest[:, _FITTED].mean(axis=1))
    usable = fitted >= min(RELIABLE_THRESHOLD, float(np.median(fitted)))
    fitted, closest = fitted[usable], closest[usable]

    def offset(excess: Floats, per_hour: float) -> float:
        return float(
            np.quantile(excess, min(1, per_hour * hours / _REPORTED_SHARE / excess.shape[1]))
        )

    # The closest matches of a long keyword scatter more, so one offset would starve the short.
    groups = np.array_split(np.argsort(fitted), _LENGTH_GROUPS)
    offsets = [offset(closest[own] - fitted[own, None], FALSE_ACCEPTS_PER_HOUR) for own in groups]
    slope, intercept = np.polyfit([fitted[own].mean() for own in groups], offsets, 1)
    weights *= 1 + slope
    weights[-1] += intercept
    excess = closest - ((1 + slope) * fitted + intercept)[:, None]
    strict, eager = (offset(excess, FALSE_ACCEPTS_PER_HOUR * times) for times in (0.1, 10))
    rates = _REPORTED_SHARE * (excess <= 0).sum(axis=1) / hours
    log.info(
        "%d phrases in %.1f h: %.2f false accepts an hour, %.2f at the 90th percentile",
        *(len(rates), hours, rates.mean(), np.quantile(rates, 0.9)),
    )
    return weights.astype(np.float32), (eager - strict) / 2


def _ridge(table: Floats, targets: Floats) -> tuple[Floats, Floats]:
    """The weights, and what they would give for each row if it had been left out."""
    penalties = np.where(np.arange(table.shape[1]) < PAIRS, _PAIR_PENALTY, 0.01)
    solver = np.linalg.solve(table.T @ table + np.diag(penalties), table.T)
    weights, leverage = solver @ targets, np.einsum("ij,ji->i", table, solver)
    return weights, targets - (targets - table @ weights) / (1 - leverage)


def _spoken(dataset: PhoneDataset) -> list[Indices]:
    return [labels for one in dataset.training.values() for labels in one.labels if len(labels)]


def trigram_costs(dataset: PhoneDataset) -> Floats:
    counts = np.zeros((EDGE + 1, EDGE + 1, BLANK))
    for labels in _spoken(dataset):
        phones = np.append([EDGE, EDGE], labels[:, 0])
        np.add.at(counts, (phones[:-2], phones[1:-1], phones[2:]), 1)
        # A keyword may start at any word.
        for start in np.flatnonzero(labels[:-2, 1] & ENDS_WORD) + 1:
            first, second = labels[start : start + 2, 0]
            counts[EDGE, EDGE, first] += 1
            counts[EDGE, first, second] += 1
    odds = np.full(BLANK, 1 / BLANK)
    for grams in (counts.sum(axis=(0, 1)), counts.sum(axis=0), counts):
        odds = (grams + _PRIOR_COUNT * odds) / (grams.sum(axis=-1, keepdims=True) + _PRIOR_COUNT)
    return np.asarray(-np.log(odds), np.float16)


def _random_phrases(spoken: Sequence[Indices], lexicon: Lexicon, count: int) -> list[Pronunciation]:
    """Runs of words from sentences, and words of the dictionary, alone or after "hey"."""
    rng, dictionary = np.random.default_rng(0), list(lexicon.words())
    phrases: dict[Pronunciation, None] = {}
    while len(phrases) < count:
        if rng.random() < 0.6:
            labels = spoken[int(rng.integers(len(spoken)))]
            words = words_of(labels.tolist())
            phrase = words[rng.integers(len(words)) :][: rng.integers(1, 4)]
        else:
            word = dictionary[rng.integers(len(dictionary))]
            phrase = lexicon.pronounce("hey " * (rng.random() < 0.4) + word)[0]
        if sum(map(len, phrase)) in _PHONE_COUNTS:
            phrases[phrase] = None
    return list(phrases)


def _as_if_learned(enrolment: Enrolment, named: NamedFrames, count: int) -> list[Chain]:
    """Short utterances, each with a filter between its text's and the sound of that one take."""
    rng, chains = np.random.default_rng(0), []
    short = [rows for rows in named.utterances if rows.stop - rows.start in _PHONE_COUNTS]
    for rows in short[:count]:
        pronunciation = words_of(named.labels[rows].tolist())
        usual, expected = enrolment.embeddings(pronunciation)
        heard = expected + rng.uniform(0.3, 0.9) * (named.hidden[rows] - expected)
        chains.append((pronunciation, enrolment.filter(heard, usual, LEARNED_STRENGTH)))
    return chains


def _closest_matches(
    model: PhoneModel, sets: Iterable[Utterances], phrases: Sequence[Chain]
) -> tuple[Floats, float]:
    """[phrases, _CLOSEST] of the least costs where each was not said, and the hours searched."""
    network, trellis = PhoneStream(model, "litert"), Trellis(phrases)
    spelled = [bytes(phone for phone, _ in tokens(phrase)) for phrase, _ in phrases]
    seconds, frames = [], 0
    for utterances in sets:
        store = utterances.store
        for start, length, labels in zip(
            store.starts, store.lengths, utterances.labels, strict=True
        ):
            features = store.features[start : start + length // BLOCK_FRAMES * BLOCK_FRAMES]
            costs = FrameCosts()(network(features))
            text, frames = bytes(labels[:, 0].tolist()), frames + len(costs)
            unsaid = np.array([0 if one not in text else np.inf for one in spelled], np.float32)
            for first in range(0, len(costs), _SECOND_FRAMES):
                paths = trellis.advance(costs[first : first + _SECOND_FRAMES])
                seconds.append(paths.in_phone[1:, trellis.ends].min(axis=0) + unsaid)
    least = np.array(seconds).T
    one_each = (least <= np.roll(least, 1, axis=1)) & (least < np.roll(least, -1, axis=1))
    closest = np.sort(np.where(one_each, least, np.inf), axis=1)[:, :_CLOSEST]
    hours = frames * STRIDE * model.frontend.step_samples / RATE_HZ / 3600
    return np.minimum(closest, closest[np.isfinite(closest)].max()), hours
