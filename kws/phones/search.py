"""The costs of a stream's frames to one match for each keyword that is spoken."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats
from kws.phones.inventory import Pronunciation
from kws.phones.keywords import Keyword
from kws.phones.trellis import COLUMNS, Trellis, align

LONGEST_FRAMES = 100  # that a keyword may last: 4 s
# A match waits for a better one. It waits longer if its last phone was hardly heard, which may be
# because the word is not over, and for each word by which another keyword goes on from it.
_WAIT_FRAMES, _WAIT_FRAMES_PER_NAT, _MOST_DOUBT_FRAMES, _PREFIX_WAIT_FRAMES = 1, 1.5, 8, 14
LONGEST_WAIT_FRAMES = 30
# A long keyword's threshold would let a short word in it be anything, so each has its own limit.
_WORD_COST, _WORD_COST_PER_PHONE = 5.0, 1.0
_SCORE_SCALE = 0.25  # of the cost per phone


class Match(NamedTuple):
    label: str
    start: int  # frames
    end: int
    margin: float  # of its cost under the threshold
    score: float  # from 0 to 1
    due: int  # the frame at which it is reported, unless a better one comes


class _Chain(NamedTuple):
    label: str
    pronunciation: Pronunciation
    wait_frames: int


class KeywordSearch:
    """`leniency` is added to every limit, in nats."""

    def __init__(self, keywords: Sequence[Keyword], leniency: float = 0.0) -> None:
        waits = _waits([way for keyword in keywords for way in keyword.pronunciations])
        self._chains = [
            _Chain(keyword.label, way, waits[way])
            for keyword in keywords
            for way in keyword.pronunciations
        ]
        self._trellis = Trellis([chain.pronunciation for chain in self._chains])
        limits = [limit for keyword in keywords for limit in keyword.limits(leniency)]
        self._limits, self._leniency = np.array(limits, np.float32), leniency
        self.reset()

    def reset(self) -> None:
        self._trellis.reset()
        self._history = np.zeros((0, COLUMNS), np.float32)
        self._frames = self._spent = 0  # so far; those that reported matches have used up
        self._best: Match | None = None

    def push(self, costs: Floats) -> list[Match]:
        """Take rows of `frame_costs`. How they are cut into blocks changes nothing."""
        self._history = np.concatenate([self._history[-LONGEST_FRAMES:], costs])
        first, self._frames = self._frames, self._frames + len(costs)
        margins = self._limits - self._trellis.advance(costs).in_phone[1:, self._trellis.ends]
        found: list[Match] = []
        if margins.max() >= 0:
            for frame in np.flatnonzero(margins.max(axis=1) >= 0).tolist():
                found += self._decided(first + frame)
                passing = np.flatnonzero(margins[frame] >= 0)
                ranked = passing[np.argsort(-margins[frame, passing], kind="stable")]
                matches = (self._match(chain, first + frame + 1) for chain in ranked.tolist())
                if match := next(filter(None, matches), None):
                    found += self._offer(match)
        return found + self._decided(self._frames)

    def _decided(self, frames: int) -> list[Match]:
        if self._best is None or frames < self._best.due:
            return []
        match = self._best
        self._best, self._spent = None, match.end
        return [match]

    def _offer(self, match: Match) -> list[Match]:
        """Of matches that overlap, only the best is reported."""
        earlier = []
        if self._best and match.start >= self._best.end:
            earlier = self._decided(self._best.due)
        if self._best is None or match.margin > self._best.margin:
            self._best = match
        return earlier

    def _match(self, chain: int, end: int) -> Match | None:
        """Align again, within the frames that are unspent, to hear each word in its own right."""
        label, pronunciation, wait_frames = self._chains[chain]
        costs = self._history[: len(self._history) - (self._frames - end)]
        alignment = align(pronunciation, costs[-min(LONGEST_FRAMES, end - self._spent) :])
        if alignment is None or (cost := sum(alignment.costs)) > self._limits[chain]:
            return None
        phone_costs = iter(alignment.costs)
        for word in pronunciation if len(pronunciation) > 1 else ():
            limit = _WORD_COST + _WORD_COST_PER_PHONE * len(word) + self._leniency
            if sum(islice(phone_costs, len(word))) > limit:
                return None
        doubt_frames = min(round(_WAIT_FRAMES_PER_NAT * alignment.costs[-1]), _MOST_DOUBT_FRAMES)
        due = end + min(wait_frames + doubt_frames, LONGEST_WAIT_FRAMES)
        score = math.exp(-_SCORE_SCALE * cost / len(alignment.costs))
        margin = float(self._limits[chain]) - cost
        return Match(label, end - alignment.frames, end, margin, score, due)


def _waits(pronunciations: Sequence[Pronunciation]) -> dict[Pronunciation, int]:
    waits = dict.fromkeys(pronunciations, _WAIT_FRAMES)
    for longer in pronunciations:
        for count in range(1, len(longer)):
            if (prefix := longer[:count]) in waits:
                wait = _WAIT_FRAMES + _PREFIX_WAIT_FRAMES * (len(longer) - count)
                waits[prefix] = max(waits[prefix], wait)
    return waits
