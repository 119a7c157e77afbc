"""The places where recordings of other things come closest to each word."""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kws.arrays import Floats
from kws.data.segments import Segment
from kws.frontend import RATE_HZ
from kws.learning.renditions import frame_costs
from kws.phones.keywords import Keyword
from kws.phones.network import PhoneModel, PhoneStream
from kws.phones.search import KeywordSearch

_KEPT = 100  # for each word, so that hours of audio fit in memory
_LENIENCY = 2.0  # nats
_MARGIN_FRAMES = 15  # a lenient search may take a part for the whole
_TAIL_SAMPLES = 2 * RATE_HZ  # in which the last match is decided


class NearMisses(NamedTuple):
    costs: dict[str, list[Floats]]  # by label: the `FrameCosts` of each
    hours: float


def find_near_misses(
    model: PhoneModel, keywords: Sequence[Keyword], recordings: Sequence[Segment]
) -> NearMisses:
    closest: dict[str, list[tuple[float, Floats]]] = {keyword.label: [] for keyword in keywords}
    network, searches = (
        PhoneStream(model, "litert"),
        [KeywordSearch([one], _LENIENCY) for one in keywords],
    )
    samples = 0
    for piece in (piece for recording in recordings for piece in recording.pieces()):
        samples += len(piece)
        costs = frame_costs(model.frontend, network, np.pad(piece, (0, _TAIL_SAMPLES)))
        for search in searches:
            search.reset()
            for match in search.push(costs):
                around = costs[max(0, match.start - _MARGIN_FRAMES) : match.end + _MARGIN_FRAMES]
                found = [*closest[match.label], (match.margin, around.copy())]
                closest[match.label] = heapq.nlargest(_KEPT, found, lambda one: one[0])
    by_label = {label: [costs for _, costs in found] for label, found in closest.items()}
    return NearMisses(by_label, samples / RATE_HZ / 3600)
