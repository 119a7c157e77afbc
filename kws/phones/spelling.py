"""Letter-to-sound rules for words that the dictionary lacks: a small network, run by beam search.

It reads the letters around one letter, and the sounds of the last few, and gives that letter's
sound: nothing, a phone, or two.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from kws.arrays import Floats, Indices
from kws.phones.inventory import Word

LETTERS = " 'abcdefghijklmnopqrstuvwxyz"
REACH, MEMORY = 6, 3  # letters on each side; earlier sounds
_BEAM = 8
_CLOSE_LOG_ODDS = 1.5  # a guess this much less likely than the best is still worth hearing
_MOST_GUESSES = 3


def context(word: str, at: int, earlier: Sequence[int], sound_count: int) -> Indices:
    """The rows of the first layer that are summed for letter `at`. Sound 0 is nothing."""
    letters = f"{' ' * REACH}{word}{' ' * REACH}"[at : at + 2 * REACH + 1]
    rows = [slot * len(LETTERS) + LETTERS.index(letter) for slot, letter in enumerate(letters)]
    first = len(letters) * len(LETTERS)
    recent = [*[0] * MEMORY, *earlier][-MEMORY:]
    return np.array(rows + [first + n * sound_count + sound for n, sound in enumerate(recent)])


@dataclass(frozen=True)
class LetterToSound:
    sounds: Sequence[str]  # each output's phones, with spaces between
    weights: Sequence[Floats]  # the first layer's rows, then a kernel and a bias for each other

    def guesses(self, word: str) -> list[Word]:
        """The likeliest first."""
        paths: list[list[int]] = [[]]
        scores = np.zeros(1, np.float32)
        for at in range(len(word)):
            rows = np.array([context(word, at, path, len(self.sounds)) for path in paths])
            extended = (scores[:, None] + self._log_probabilities(rows)).ravel()
            best = np.argsort(-extended)[:_BEAM]
            steps = (divmod(index, len(self.sounds)) for index in best.tolist())
            paths, scores = [[*paths[path], sound] for path, sound in steps], extended[best]
        close = paths[: int((scores >= scores[0] - _CLOSE_LOG_ODDS).sum())]
        spoken = (tuple(" ".join(self.sounds[sound] for sound in path).split()) for path in close)
        return [phones for phones in dict.fromkeys(spoken) if phones][:_MOST_GUESSES]

    def _log_probabilities(self, rows: Indices) -> Floats:
        table, *dense = self.weights
        x: Floats = table[rows].sum(axis=1)
        for kernel, bias in zip(dense[::2], dense[1::2], strict=True):
            x = np.maximum(x, 0) @ kernel + bias
        x -= np.logaddexp.reduce(x, axis=1, keepdims=True)
        return x
