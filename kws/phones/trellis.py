"""Viterbi search for pronunciations that may start at any frame.

A path's cost is how far, in nats, its phones lie below each frame's likeliest, plus what their
filter charges. The constants were chosen on validation speech. Stored thresholds depend on them.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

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
# These two decide only how soon the search is run again.
QUICK_FRAMES_PER_PHONE = 2  # 12.5 phones a second
SPARE_PHONES = 0.25  # a promising path may have spent the shares of so many more than it has heard

# The columns of `FrameCosts`: each phone at each edge of a keyword, these two, the embedding.
_FREE, _BETWEEN_PHONES = POSITIONS * BLANK, POSITIONS * BLANK + 1
COLUMNS = _BETWEEN_PHONES + 1 + EMBEDDING
_NEVER = 1 << 30
_STATES_PER_PRODUCT = 200  # in a step of 20 frames, more would wake numpy's BLAS threads
_EDGE_FLAGS = np.array([[0, 1, 0, 1], [0, 0, 1, 1]], np.float32)

# The network's outputs in groups, so that one call finds the likeliest of each: the phones, the
# positions, those that start a word, and those that end one.
_GROUPS = [
    np.arange(BLANK + 1),
    np.arange(BLANK + 1, OUTPUTS),
    *(BLANK + 1 + np.array([flag, STARTS_WORD + ENDS_WORD]) for flag in (STARTS_WORD, ENDS_WORD)),
]
_GROUPED, _GROUP_STARTS = np.concatenate(_GROUPS), np.cumsum([0, *map(len, _GROUPS[:-1])])
# Arrays of no dimensions, which numpy would otherwise make from the scalars at every call.
_HANDICAP, _EXTRA_WEIGHT, _GAP = (
    np.array(value, np.float32) for value in (BLANK_HANDICAP, EXTRA_PHONE_WEIGHT, GAP_COST)
)


class FrameCosts:
    """What `PhoneStream` gives, any number of frames at a time, to [frames, COLUMNS]."""

    def __init__(self) -> None:
        self._pause_frames = PAUSE_FRAMES  # since the last phone

    def __call__(self, outputs: Floats) -> Floats:
        logits = outputs.take(_GROUPED, axis=1)
        logits[:, BLANK] -= _HANDICAP
        likeliest = np.maximum.reduceat(logits, _GROUP_STARTS, axis=1)
        phones = likeliest[:, :1] - logits
        blanks = phones[:, BLANK]
        flags = (likeliest[:, 1:2] - likeliest[:, 2:]) * FLAG_WEIGHTS
        mid_speech = []
        for blank in blanks.tolist():
            mid_speech.append(MID_SPEECH_COST if self._pause_frames < PAUSE_FRAMES else 0.0)
            self._pause_frames = 0 if blank > FAINT_PHONE else self._pause_frames + 1
        flags[:, 0] += np.array(mid_speech, np.float32)
        edges = flags.dot(_EDGE_FLAGS)
        costs = np.zeros((len(outputs), COLUMNS), np.float32)
        by_edge = costs[:, :_FREE].reshape(-1, POSITIONS, BLANK)
        np.add(edges[:, :, None], phones[:, None, :BLANK], by_edge)
        costs[:, _BETWEEN_PHONES] = _EXTRA_WEIGHT * blanks + _GAP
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


class _Workspace:
    """For up to so many frames. Slicing its rows takes as long as the search does on them."""

    def __init__(self, frames: int, biases: Floats) -> None:
        self.frames, self._arguments = frames, (frames, biases)
        self.emitted, self.filtered, self.biases = np.empty((3, frames, len(biases)), np.float32)
        self.biases[:] = biases
        self.blanks = np.empty(frames, np.float32)
        self.paths = in_phone, in_or_after = np.zeros((2, frames + 1, len(biases)), np.float32)
        blanks = [self.blanks[frame, ...] for frame in range(frames)]
        entering = zip(in_phone[:-1, 1:], in_or_after[:-1, :-1], in_phone[1:, 1:], strict=True)
        rows = self.emitted, blanks, in_phone[1:], in_or_after[:-1], in_or_after[1:]
        self._rows = [*zip(entering, *rows, strict=True)]

    def __reduce__(self) -> tuple[object, ...]:
        """A copy starts afresh, since copied views would no longer share their arrays."""
        return type(self), self._arguments

    def search(self, frames: int) -> None:
        """Fill `paths` from their first rows, with the costs in `emitted` and `blanks`."""
        add, minimum, rows = np.add, np.minimum, self._rows[:frames]
        for (stayed, moved_on, entered), emitted, blank, phone, before, after in rows:
            minimum(stayed, moved_on, out=entered)
            add(phone, emitted, phone)
            add(before, blank, after)
            minimum(after, phone, out=after)


class Trellis:
    """Each pronunciation is a free state, which is always open, and then a state for each phone."""

    def __init__(self, chains: Sequence[tuple[Pronunciation, Filter]]) -> None:
        columns, ends = [], []
        for pronunciation, _ in chains:
            as_one_word = tokens([sum(pronunciation, ())])
            columns += [_FREE, *(edge * BLANK + phone for phone, edge in as_one_word)]
            ends.append(len(columns) - 1)
        self._columns, self.ends = np.array(columns), np.array(ends)
        weights = np.zeros((len(columns), EMBEDDING), np.int8)
        self._biases, phones = np.zeros(len(columns), np.float32), self._columns != _FREE
        weights[phones] = np.concatenate([filter.weights for _, filter in chains])
        self._biases[phones] = np.concatenate([filter.biases for _, filter in chains])
        parts = (
            slice(at, at + _STATES_PER_PRODUCT)
            for at in range(0, len(columns), _STATES_PER_PRODUCT)
        )
        # Sums of these products are exact in float32, so blocks of any size give the same bits.
        step = np.float32(NATS_PER_STEP)
        self._weights = [(part, step * weights[part].T.copy()) for part in parts]
        self._workspace: _Workspace | None = None
        self.reset()

    def reset(self) -> None:
        unreached = np.where(self._columns == _FREE, 0, np.inf)
        self._latest: Floats = np.array([unreached, unreached], np.float32)

    def shares(self, limits: Floats) -> Floats:
        """Of each chain's limit, what a promising path may have spent by each state."""
        phones = self._spread(np.diff(self.ends, prepend=-1) - 1)
        heard = phones - self._phones_left
        shares = self._spread(limits) * (heard + SPARE_PHONES) / (phones + SPARE_PHONES)
        return np.where(heard < phones, shares, -np.inf).astype(np.float32)

    def frames_to_end(self, shares: Floats) -> int:
        """In which an unfinished path that is within its `shares` would end, at a quick pace."""
        phones: int = min(self._phones_left[self._latest[1] <= shares].tolist(), default=_NEVER)
        return 1 + QUICK_FRAMES_PER_PHONE * (phones - 1)  # the next phone may come at once

    @cached_property
    def _phones_left(self) -> Indices:
        phones: Indices = self._spread(self.ends) - np.arange(len(self._columns))
        return phones

    def _spread(self, by_chain: NDArray[Any]) -> NDArray[Any]:
        return by_chain.repeat(np.diff(self.ends, prepend=-1))

    def advance(self, costs: Floats) -> Paths:
        """The result is overwritten by the next call."""
        work, frames = self._workspace, len(costs)
        if work is None or work.frames < frames:
            work = self._workspace = _Workspace(frames, self._biases)
        # No column needs wrapping, but that mode checks the least.
        emitted = costs.take(self._columns, axis=1, out=work.emitted[:frames], mode="wrap")
        embeddings, filtered = costs[:, -EMBEDDING:], work.filtered[:frames]
        for states, weights in self._weights:
            np.matmul(embeddings, weights, filtered[:, states])
        emitted += work.biases[:frames]
        np.maximum(emitted, filtered, out=emitted)  # so that no cost is negative
        emitted -= filtered
        paths = work.paths[:, : frames + 1]
        work.blanks[:frames], paths[:, 0] = costs[:, _BETWEEN_PHONES], self._latest
        work.search(frames)
        self._latest = paths[:, frames]
        return Paths(paths[0], paths[1])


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
