"""Pack CMUdict, and train the letter-to-sound network on it."""

import logging
import math
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from kws.atomic import replacing
from kws.phones.inventory import PHONES, Word
from kws.phones.spelling import LetterToSound, context
from kws.training.framework import keras

log = logging.getLogger(__name__)

_WIDTH = 256
_ALIGNING_ROUNDS, _ALIGNING_WORDS = 3, 8000
_RAREST_SOUND = 20  # rarer ones are misalignments
_HELD_OUT_EVERY = 100

Odds = Mapping[tuple[str, Word], float]  # the log-probability of a letter's having a sound


def read_dictionary(path: Path) -> dict[str, list[Word]]:
    entries: dict[str, list[Word]] = {}
    for name, *phones in map(str.split, path.read_text("utf-8").splitlines()):
        if found := re.fullmatch(r"([a-z][a-z']*|[a-z]\.)(\(\d\))?", name):
            entries.setdefault(found[1], []).append(tuple(phones))
    return entries


def build_lexicon(dictionary: Path, out: Path, epochs: int) -> None:
    entries = read_dictionary(dictionary)
    pages = dict.fromkeys("abcdefghijklmnopqrstuvwxyz", "\n")
    for word, ways in entries.items():
        packed = ("".join(chr(ord("A") + PHONES.index(phone)) for phone in way) for way in ways)
        pages[word[0]] += f"{word} {' '.join(packed)}\n"

    words = [word for word in entries if "." not in word]
    held_out = words[::_HELD_OUT_EVERY]
    del words[::_HELD_OUT_EVERY]
    rules = _train({word: entries[word][0] for word in words}, epochs)
    hits = [[guess in entries[word] for guess in rules.guesses(word)] for word in held_out]
    first, some = (np.mean([any(hit[:count]) for hit in hits]) for count in (1, None))
    log.info("unseen words: first guess right %.1f%%, any guess %.1f%%", 100 * first, 100 * some)

    arrays = {initial: np.frombuffer(page.encode(), np.uint8) for initial, page in pages.items()}
    arrays |= {f"weights{n}": array.astype(np.float16) for n, array in enumerate(rules.weights)}
    with replacing(out) as stream:
        np.savez_compressed(stream, allow_pickle=False, sounds=np.array(rules.sounds), **arrays)


def _aligned(word: str, phones: Word, odds: Odds) -> list[Word]:
    """The sound of each letter, by Viterbi. Empty if the word has too few letters."""
    best: dict[int, tuple[float, list[Word]]] = {0: (0.0, [])}
    for letter in word:
        reached: dict[int, tuple[float, list[Word]]] = {}
        for start, (score, sounds) in best.items():
            for end in range(start, min(start + 2, len(phones)) + 1):
                total = score + odds.get((letter, phones[start:end]), (-3, -8, -12)[end - start])
                if end not in reached or total > reached[end][0]:
                    reached[end] = total, [*sounds, phones[start:end]]
        best = reached
    return best.get(len(phones), (0, []))[1]


def _letter_odds(entries: Mapping[str, Word]) -> Odds:
    """Hard EM, from the words that have as many phones as letters."""
    pairs: Counter[tuple[str, Word]] = Counter(
        (letter, (phone,))
        for word, phones in entries.items()
        if len(word) == len(phones)
        for letter, phone in zip(word, phones, strict=True)
    )

    def odds(counts: Mapping[tuple[str, Word], int]) -> Odds:
        totals: Counter[str] = Counter()
        for (letter, _), count in counts.items():
            totals[letter] += count
        return {pair: math.log(count / totals[pair[0]]) for pair, count in counts.items()}

    found = odds(pairs)
    sample = list(entries.items())[:: len(entries) // _ALIGNING_WORDS + 1]
    for _ in range(_ALIGNING_ROUNDS):
        aligned = (zip(word, _aligned(word, way, found), strict=False) for word, way in sample)
        found = odds(Counter(pair for word in aligned for pair in word))
    return found


def _train(entries: Mapping[str, Word], epochs: int) -> LetterToSound:
    odds = _letter_odds(entries)
    aligned = {word: _aligned(word, phones, odds) for word, phones in entries.items()}
    counts = Counter(sound for sounds in aligned.values() for sound in sounds)
    sounds = sorted({(), *(s for s, n in counts.items() if n >= _RAREST_SOUND or len(s) == 1)})
    numbers = {sound: number for number, sound in enumerate(sounds)}
    rows, targets = [], []
    for word, spoken in aligned.items():
        if numbers.keys() >= set(spoken):
            path = [numbers[sound] for sound in spoken]
            rows += [context(word, at, path[:at], len(sounds)) for at in range(len(path))]
            targets += path

    keras.utils.set_random_seed(0)
    last_row = context("z", 0, [len(sounds) - 1], len(sounds))[-1]
    network = keras.Sequential(
        [
            keras.layers.Embedding(int(last_row) + 1, _WIDTH),
            keras.layers.Lambda(lambda x: keras.ops.relu(keras.ops.sum(x, axis=1))),
            keras.layers.Dense(_WIDTH, "relu"),
            keras.layers.Dense(len(sounds)),
        ]
    )
    rate = keras.optimizers.schedules.CosineDecay(0.006, epochs * (len(rows) // 1024 + 1))
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    network.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), loss)
    network.fit(np.array(rows), np.array(targets), 1024, epochs, verbose=0)
    return LetterToSound([" ".join(sound) for sound in sounds], network.get_weights())
