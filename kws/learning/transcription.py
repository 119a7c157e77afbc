"""The English phones that best stand for some takes, whatever their language."""

from collections.abc import Sequence
from itertools import groupby, pairwise

import numpy as np

from kws.arrays import Floats
from kws.phones.inventory import BLANK, PHONES, Pronunciation
from kws.phones.keywords import MOST_PHONES
from kws.phones.trellis import plain_costs

type Phones = tuple[int, ...]

_MOST_TAKES = 20
_LIKELY_COST = 1.5  # only phones that come this close in some frame are tried
_LEAST_PHONES = 2
_PHONES_PER_PART = 3


class Transcriber:
    def __init__(self, takes: Sequence[Floats]) -> None:
        """Each of `takes` is the `FrameCosts` of a recording that holds the word alone."""
        chosen = [plain_costs(one) for one in takes[:: -(-len(takes) // _MOST_TAKES)]]
        # [frames, phones and blank, takes], in which a short take ends in certain blanks.
        self._costs = np.full((max(map(len, chosen)), BLANK + 1, len(chosen)), 100, np.float32)
        self._costs[:, BLANK] = 0
        for number, costs in enumerate(chosen):
            self._costs[: len(costs), :, number] = costs

    def misfit(self, pronunciation: Pronunciation) -> float:
        """In nats, for a take."""
        return self._best([tuple(PHONES.index(p) for word in pronunciation for p in word)])[0]

    def transcribe(self) -> Pronunciation | None:
        """From the best of the takes' own phones, by single edits for as long as one helps."""
        heard = (groupby(take.tolist()) for take in self._costs.argmin(axis=1).T)
        candidates = [tuple(phone for phone, _ in runs if phone != BLANK) for runs in heard]
        likely = np.flatnonzero(self._costs[:, :BLANK].min(axis=(0, 2)) < _LIKELY_COST).tolist()
        least, best = np.inf, None
        while candidates := [*filter(_usable, candidates)]:
            misfit, phones = self._best(candidates)
            if misfit >= least:
                break
            least, best = misfit, phones
            candidates = [
                (*phones[:at], *new, *phones[at + dropped :])
                for at in range(len(phones) + 1)
                for dropped in (0, 1)
                for new in [(), *zip(likely)]
            ]
        return _in_parts(best) if best else None

    def _best(self, candidates: Sequence[Phones]) -> tuple[float, Phones]:
        return min(
            min(zip(self._misfits(alike).tolist(), alike, strict=True))
            for length in set(map(len, candidates))
            if (alike := [*{one for one in candidates if len(one) == length}])
        )

    def _misfits(self, candidates: Sequence[Phones]) -> Floats:
        """As the search's Viterbi, but a path must account for every frame of a take."""
        phones = np.array(candidates).T
        shape = len(phones) + 1, len(candidates), self._costs.shape[2]
        in_phone, in_or_after = np.full((2, *shape), np.inf, np.float32)
        in_or_after[0] = 0
        for costs in self._costs:
            in_phone[1:] = np.minimum(in_phone[1:], in_or_after[:-1]) + costs[phones]
            np.minimum(in_or_after + costs[BLANK], in_phone, out=in_or_after)
        # The root keeps one bad take from deciding.
        misfits: Floats = np.sqrt(in_or_after[-1] + 2).mean(axis=1) ** 2 - 2
        return misfits


def _usable(phones: Phones) -> bool:
    doubled = any(one == other for one, other in pairwise(phones))
    return _LEAST_PHONES <= len(phones) <= MOST_PHONES and not doubled


def _in_parts(phones: Phones) -> Pronunciation:
    """Its words are unknown, so parts stand for them: each must be heard in its own right."""
    parts = np.array_split(phones, max(1, round(len(phones) / _PHONES_PER_PART)))
    return tuple(tuple(PHONES[phone] for phone in part) for part in parts)
