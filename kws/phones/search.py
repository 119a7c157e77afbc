"""The costs of a stream's frames to one match for each keyword that is spoken."""

import math
from collections import deque
from collections.abc import Mapping, Sequence
from copy import copy
from itertools import islice
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats, Indices
from kws.phones.inventory import Pronunciation
from kws.phones.keywords import Keyword
from kws.phones.templates import Template
from kws.phones.trellis import Trellis, align

LONGEST_FRAMES = 100  # that a keyword may last: 4 s
# A match waits for a better one. It waits longer if its last phone was hardly heard, which may be
# because the word is not over, and for each word by which another keyword goes on from it.
WAIT_FRAMES, WAIT_FRAMES_PER_NAT, MOST_DOUBT_FRAMES, PREFIX_WAIT_FRAMES = 1, 0.5, 5, 14
WEAK_WAIT_FRAMES = 8  # a match that needs leniency may be the start of some other keyword
# It waits, too, for a longer keyword with the same first word, by that one's extra phones.
RIVAL_WAIT_FRAMES, MOST_RIVAL_WAIT_FRAMES = 2, 8
LONGEST_WAIT_FRAMES = 30
MOST_ALIGNED = 12  # in a frame, which bounds the work however many keywords there are
SCORE_SCALE = 0.25  # of the cost per phone
_ECHO_GAP_FRAMES = 12  # with no path passing, after which aligning is quicker than catching up


class Match(NamedTuple):
    label: str
    start: int  # frames
    end: int
    margin: float  # of its cost under the threshold, without leniency
    score: float  # from 0 to 1
    due: int  # the frame at which it is reported, unless a better one comes
    passed: bool = True  # at its own keyword's leniency


class _Chain(NamedTuple):
    label: str
    template: Template
    wait_frames: int


class KeywordSearch:
    """A leniency is added to a keyword's limits, in nats.

    It decides whether a keyword is reported, never which one was said: all keywords compete at the
    greatest leniency, or a strict "lights off" would be heard as a lenient "lights on".
    """

    def __init__(self, keywords: Sequence[Keyword], leniency: float = 0.0) -> None:
        waits = prefix_waits([way for keyword in keywords for way in keyword.pronunciations])
        self._chains = [
            _Chain(keyword.label, template, waits[template.pronunciation])
            for keyword in keywords
            for template in keyword.templates
        ]
        self._trellis = Trellis([(one.pronunciation, one.filter) for _, one, _ in self._chains])
        self._unspent = copy(self._trellis)  # begins again where each match ends
        self._keywords = keywords
        self._usual_limits = np.array([at for one in keywords for at in one.limits(0)], np.float32)
        self.tune({keyword.label: leniency for keyword in keywords})
        self.reset()

    def tune(self, leniencies: Mapping[str, float]) -> None:
        """Search for these labels alone."""
        self._leniencies, self._leniency = leniencies, max(leniencies.values(), default=0)
        own, widest = [], []
        for keyword in self._keywords:
            never = [-math.inf] * len(keyword.templates)
            leniency = leniencies.get(keyword.label)
            own += never if leniency is None else keyword.limits(leniency)
            widest += never if leniency is None else keyword.limits(self._leniency)
        self._own_limits, self._limits = np.array([own, widest], np.float32)
        self._shares = self._trellis.shares(self._limits)

    def reset(self) -> None:
        self._trellis.reset()
        self._history: deque[Floats] = deque()  # blocks of costs, from frame `_oldest` on
        self._oldest = 0
        self._frames = 0  # so far
        self._spend(0)

    def frames_to_match(self) -> int:
        """`push` is unlikely to report anything until it has had this many more."""
        return 1 if self._best else self._trellis.frames_to_end(self._shares) + WAIT_FRAMES

    def push(self, costs: Floats) -> list[Match]:
        """Take rows of `FrameCosts`, to keep. How they are cut into blocks changes nothing."""
        first, history = self._frames, self._history
        while history and self._oldest + len(history[0]) <= first - LONGEST_FRAMES:
            self._oldest += len(history.popleft())
        history.append(costs)
        self._frames += len(costs)
        totals = self._trellis.advance(costs).in_phone[1:].take(self._trellis.ends, axis=1)
        passes = totals <= self._limits
        found: list[Match] = []
        if np.count_nonzero(passes):  # any() would first go through Python
            recent = np.concatenate(history)
            for frame in np.flatnonzero(passes.any(axis=1)).tolist():
                found += self._decided(first + frame)
                passing = np.flatnonzero(passes[frame])
                excess = totals[frame, passing] - self._usual_limits[passing]
                ranked = passing[np.argsort(excess, kind="stable")][:MOST_ALIGNED]
                end = first + frame + 1
                ranked = self._without_echoes(ranked, recent, end)
                matches = (self._match(chain, recent, end) for chain in ranked.tolist())
                if match := next(filter(None, matches), None):
                    found += self._offer(match)
        return found + self._decided(self._frames)

    def _decided(self, frames: int) -> list[Match]:
        if self._best is None or frames < self._best.due:
            return []
        match = self._best
        self._spend(match.end)
        return [match] if match.passed else []

    def _spend(self, frames: int) -> None:
        """No later match may use them."""
        self._best: Match | None = None
        self._spent = self._unspent_frames = frames
        self._unspent.reset()

    def _without_echoes(self, chains: Indices, recent: Floats, end: int) -> Indices:
        """A spent match's paths go on passing for seconds. `_match` would refuse them, slowly."""
        if end - self._unspent_frames > _ECHO_GAP_FRAMES:
            return chains
        for costs in recent[self._unspent_frames - self._oldest : end - self._oldest, None]:
            totals = self._unspent.advance(costs).in_phone[-1]
        self._unspent_frames = end
        return chains.compress(totals[self._unspent.ends[chains]] <= self._limits[chains])

    def _offer(self, match: Match) -> list[Match]:
        """Of matches that overlap, only the best is reported."""
        earlier = []
        if self._best and match.start >= self._best.end:
            earlier = self._decided(self._best.due)
        if self._best is None or match.margin > self._best.margin:
            self._best = match
        return earlier

    def _match(self, chain: int, recent: Floats, end: int) -> Match | None:
        """Align again, within the frames that are unspent, to hear each word in its own right."""
        label, template, wait_frames = self._chains[chain]
        costs = recent[: end - self._oldest][-min(LONGEST_FRAMES, end - self._spent) :]
        alignment = align(template.pronunciation, template.filter, costs)
        if alignment is None or (cost := sum(alignment.costs)) > self._limits[chain]:
            return None
        phone_costs = iter(alignment.costs)
        excesses = [
            sum(islice(phone_costs, len(word))) - limit
            for word, limit in zip(template.pronunciation, template.word_limits, strict=True)
        ]
        if (excess := max(excesses) if len(excesses) > 1 else -math.inf) > self._leniency:
            return None
        passed = bool(cost <= self._own_limits[chain]) and excess <= self._leniencies[label]
        margin = float(self._usual_limits[chain]) - cost
        wait_frames += min(round(WAIT_FRAMES_PER_NAT * alignment.costs[-1]), MOST_DOUBT_FRAMES)
        wait_frames += WEAK_WAIT_FRAMES if margin < 0 else 0
        due = end + min(wait_frames, LONGEST_WAIT_FRAMES)
        score = math.exp(-SCORE_SCALE * cost / len(alignment.costs))
        start = end - len(costs) + int(alignment.frames[0])
        return Match(label, start, end, margin, score, due, passed)


def prefix_waits(pronunciations: Sequence[Pronunciation]) -> dict[Pronunciation, int]:
    """The frames for which each waits, in case it turns out to be the start of another."""
    most_phones: dict[tuple[str, ...], int] = {}  # by first word
    for way in pronunciations:
        most_phones[way[0]] = max(most_phones.get(way[0], 0), sum(map(len, way)))
    waits = {}
    for way in pronunciations:
        extra_phones = most_phones[way[0]] - sum(map(len, way))
        waits[way] = WAIT_FRAMES + min(RIVAL_WAIT_FRAMES * extra_phones, MOST_RIVAL_WAIT_FRAMES)
    for longer in pronunciations:
        for count in range(1, len(longer)):
            if (prefix := longer[:count]) in waits:
                wait = WAIT_FRAMES + PREFIX_WAIT_FRAMES * (len(longer) - count)
                waits[prefix] = max(waits[prefix], wait)
    return waits
