"""Viterbi search for pronunciations that may start at any frame.

A path's cost is how far, in nats, its phones lie below each frame's likeliest, plus what their
filter charges. The constants were chosen on validation speech. Stored thresholds depend on them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats, Indices
from kws.phones.inventory import (
    BLANK,
    EMBEDDING,
    ENDS_WORD,
    OUTPUTS,
    POSITIONS,
    STARTS_WORD,
    Pronunciation,
    tokens,
)
from kws.phones.templates import NATS_PER_STEP, Filter

BLANK_HANDICAP = 1.3  # CTC says blank whenever it is unsure
EXTRA_PHONE_WEIGHT = 0.5  # a sound too many tells less against a keyword than one that is missing
GAP_COST = 0.05  # a frame
# Of the first phone's starting a word, and the last one's ending one. Boundaries within a keyword
# are ignored, since the network cannot know how a name divides.
FLAG_WEIGHTS = np.array([4, 4], np.float32)
# Most keywords follow a pause and most false accepts do not, so starting without one has a cost.
MID_SPEECH_COST, PAUSE_FRAMES, FAINT_PHONE = 1.5, 9, 1.0

# The columns of `FrameCosts`: each phone at each edge of a keyword, these two, the embedding.
_FREE, _BETWEEN_PHONES = POSITIONS * BLANK, POSITIONS * BLANK + 1
COLUMNS = _BETWEEN_PHONES + 1 + EMBEDDING
_STATES_PER_PRODUCT = 768  # a larger product would wake numpy's BLAS threads
_FLAGGED = np.array([[STARTS_WORD, ENDS_WORD], [STARTS_WORD + ENDS_WORD] * 2])  # their positions
_EDGE_FLAGS = np.array([[0, 1, 0, 1], [0, 0, 1, 1]], np.float32)


class FrameCosts:
    """What `PhoneStream` gives, any number of frames at a time, to [frames, COLUMNS]."""

    def __init__(self) -> None:
        self._pause_frames = PAUSE_FRAMES  # since the last phone

    def __call__(self, outputs: Floats) -> Floats:
        phones, positions = outputs[:, : BLANK + 1].copy(), outputs[:, BLANK + 1 : OUTPUTS]
        phones[:, BLANK] -= BLANK_HANDICAP
        phones = phones.max(axis=1, keepdims=True) - phones
        flags = positions.max(axis=1, keepdims=True) - positions[:, _FLAGGED].max(axis=1)
        flags *= FLAG_WEIGHTS
        for frame, blank_cost in enumerate(phones[:, BLANK].tolist()):
            if self._pause_frames < PAUSE_FRAMES:
                flags[frame, 0] += MID_SPEECH_COST
            self._pause_frames = 0 if blank_cost > FAINT_PHONE else self._pause_frames + 1
        edges = flags @ _EDGE_FLAGS
        costs = np.zeros((len(outputs), COLUMNS), np.float32)
        costs[:, :_FREE] = (edges[:, :, None] + phones[:, None, :BLANK]).reshape(-1, _FREE)
        costs[:, _BETWEEN_PHONES] = EXTRA_PHONE_WEIGHT * phones[:, BLANK] + GAP_COST
        costs[:, -EMBEDDING:] = outputs[:, OUTPUTS:]
        return costs


def plain_costs(costs: Floats) -> Floats:
    """From rows of `FrameCosts`, each phone's and the blank's distance from the likeliest."""
    return np.column_stack(
        [costs[:, :BLANK], (costs[:, _BETWEEN_PHONES] - GAP_COST) / EXTRA_PHONE_WEIGHT]
    )


class Paths(NamedTuple):
    """The least costs, as [frames + 1, states]. Row 0 is from before the first frame."""

    in_phone: Floats
    in_or_after: Floats  # the phone, or the blanks that follow it


class Trellis:
    """Each pronunciation is a free state, which is always open, and then a state for each phone."""

    def __init__(self, chains: Sequence[tuple[Pronunciation, Filter]]) -> None:
        columns, ends = [], []
        for pronunciation, _ in chains:
            as_one_word = tokens([sum(pronunciation, ())])
            columns += [_FREE, *(edge * BLANK + phone for phone, edge in as_one_word)]
            ends.append(len(columns) - 1)
        self._columns, self.ends = np.array(columns), np.array(ends)
        weights = np.zeros((len(columns), EMBEDDING), np.float32)
        self._biases, phones = np.zeros(len(columns), np.float32), self._columns != _FREE
        weights[phones] = np.concatenate([filter.weights for _, filter in chains])
        self._biases[phones] = np.concatenate([filter.biases for _, filter in chains])
        # Sums of these products are exact in float32, so blocks of any size give the same bits.
        weights *= NATS_PER_STEP
        parts = (
            slice(at, at + _STATES_PER_PRODUCT)
            for at in range(0, len(columns), _STATES_PER_PRODUCT)
        )
        self._weights = [(part, weights[part].T.copy()) for part in parts]
        self.reset()

    def reset(self) -> None:
        unreached = np.where(self._columns == _FREE, 0, np.inf).astype(np.float32)
        self._latest = Paths(unreached[None], unreached[None])

    def advance(self, costs: Floats) -> Paths:
        in_phone, in_or_after = np.empty((2, len(costs) + 1, len(self._columns)), np.float32)
        in_phone[0], in_or_after[0] = self._latest.in_phone[-1], self._latest.in_or_after[-1]
        in_phone[:, 0] = 0
        emitted = costs.take(self._columns, axis=1)
        emitted += self._biases
        for states, weights in self._weights:
            emitted[:, states] -= costs[:, -EMBEDDING:] @ weights
        np.maximum(emitted, 0, out=emitted)
        for frame, blank in enumerate(costs[:, _BETWEEN_PHONES]):
            phone, before, after = in_phone[frame + 1], in_or_after[frame], in_or_after[frame + 1]
            np.minimum(in_phone[frame, 1:], before[:-1], out=phone[1:])
            phone += emitted[frame]
            np.minimum(before + blank, phone, out=after)
        self._latest = Paths(in_phone, in_or_after)
        return self._latest


class PhoneAlignment(NamedTuple):
    frames: Indices  # at which each phone begins
    costs: list[float]  # of each phone, with the blanks before it


def align(pronunciation: Pronunciation, filter: Filter, costs: Floats) -> PhoneAlignment | None:
    """The best path that ends in the last frame, if the phones fit."""
    in_phone, in_or_after = Trellis([(pronunciation, filter)]).advance(costs)
    if in_phone[-1, -1] == np.inf:
        return None
    frame, frames = len(costs), []
    totals: list[float] = []
    for state in range(in_phone.shape[1] - 1, 0, -1):
        while totals and in_or_after[frame, state] < in_phone[frame, state]:
            frame -= 1
        totals.append(float(in_phone[frame, state]))
        while in_phone[frame - 1, state] < in_or_after[frame - 1, state - 1]:
            frame -= 1
        frame -= 1
        frames.append(frame)
    return PhoneAlignment(np.array(frames[::-1]), np.diff([0, *reversed(totals)]).tolist())


def align_best(
    pronunciation: Pronunciation, filter: Filter, costs: Floats
) -> PhoneAlignment | None:
    """The best path that ends in any frame."""
    totals = Trellis([(pronunciation, filter)]).advance(costs).in_phone[:, -1]
    return align(pronunciation, filter, costs[: totals.argmin()])
