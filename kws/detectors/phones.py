"""A detector that runs the phone network over the stream, and searches its output for keywords."""

import math
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from kws.arrays import Floats
from kws.detectors.base import RESTING
from kws.events import Detection, Sighting
from kws.feature_stream import FeatureStream
from kws.frontend import RATE_HZ, in_samples
from kws.phones.keywords import Keyword
from kws.phones.network import BLOCK_FRAMES, STRIDE, PhoneModel, PhoneStream
from kws.phones.search import LONGEST_WAIT_FRAMES, KeywordSearch, Match
from kws.phones.trellis import FrameCosts
from kws.smoothing import DEFAULT_SENSITIVITY, decades
from kws.vocabulary import Tuning

_NEAR_MISS_DECADES = 1.0
ARMED_NATS_PER_PHONE = 0.5  # of leniency for a command; a short word would match any sound
CATCH_UP_BLOCKS = 10  # the time to a wake word's event, and the network's memory before that
FORESEEN_BLOCKS = 3  # at most, so that a change of sensitivity is soon felt
LAG_S = 0.1  # from a sound to the frame of logits that names it
LAST_PHONE_S = 0.1  # a phone is named as it begins, and a word's last one is drawn out
# The network answers up to a block late, and the search may wait for a longer keyword.
TAIL_FRAMES = 3 * BLOCK_FRAMES + STRIDE * LONGEST_WAIT_FRAMES


def armed_nats(keywords: Sequence[Keyword]) -> dict[str, float]:
    """The leniency that each label gains as a command."""
    return {
        one.label: ARMED_NATS_PER_PHONE * sum(map(len, one.pronunciations[0])) for one in keywords
    }


class PhoneDetector:
    history_frames = CATCH_UP_BLOCKS * BLOCK_FRAMES

    def __init__(
        self,
        model: PhoneModel,
        keywords: Sequence[Keyword],
        backend: str = "litert",
        sensitivity: float = DEFAULT_SENSITIVITY,
    ) -> None:
        self.frontend = model.frontend
        self.labels = tuple(keyword.label for keyword in keywords)
        self.tail_samples = TAIL_FRAMES * model.frontend.step_samples
        self._keywords, self._network = keywords, PhoneStream(model, backend)
        self._nats_per_decade = model.nats_per_decade
        self._frame_s = STRIDE * model.frontend.step_samples / RATE_HZ
        self._armed_nats = armed_nats(keywords)
        self._search = KeywordSearch(keywords)
        self._near_misses: tuple[KeywordSearch, Callable[[Detection], None]] | None = None
        self.tune(dict.fromkeys(self.labels, Tuning(sensitivity)))
        self.reset()

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        self._near_misses = KeywordSearch(self._keywords), observer
        self.tune(self._words)

    def tune(self, words: Mapping[str, Tuning]) -> None:
        self._words = words
        leniencies = {
            label: decades(tuning.sensitivity) * self._nats_per_decade
            + tuning.armed * self._armed_nats[label]
            for label, tuning in words.items()
        }
        self._search.tune(leniencies)
        if self._near_misses:
            more = _NEAR_MISS_DECADES * self._nats_per_decade
            self._near_misses[0].tune({label: nats + more for label, nats in leniencies.items()})

    def listen_from(self, start: float, sample: int) -> None:
        self._forget()
        self._first_frame = math.ceil(in_samples(start + LAG_S) / in_samples(self._frame_s))
        self._blocks = CATCH_UP_BLOCKS
        self.due_frame = (sample // (BLOCK_FRAMES * self.frontend.step_samples) + 1) * BLOCK_FRAMES

    def reset(self) -> None:
        self._forget()
        self._first_frame = 0  # of logits, at which the search began
        self._blocks = 1  # that the next step runs
        self.due_frame = BLOCK_FRAMES

    def earliest_frame(self) -> int:
        blocks = math.ceil(self._search.frames_to_match() * STRIDE / BLOCK_FRAMES)
        return self.due_frame + (min(blocks, FORESEEN_BLOCKS) - 1) * BLOCK_FRAMES

    def step(self, stream: FeatureStream) -> list[Sighting]:
        if not self._words:
            self.due_frame = RESTING
            return []
        self.due_frame += BLOCK_FRAMES
        costs, time = self._new_costs(stream), stream.position / RATE_HZ
        if self._near_misses:
            search, observer = self._near_misses
            for match in search.push(costs):
                observer(Detection(match.label, time, match.score))
        return [self._sighting(match, time) for match in self._search.push(costs)]

    def _forget(self) -> None:
        self._network.reset()
        self._costs = FrameCosts()
        self._search.reset()
        if self._near_misses:
            self._near_misses[0].reset()

    def _new_costs(self, stream: FeatureStream) -> Floats:
        if self._blocks == 1:
            return self._costs(self._network(stream.read(BLOCK_FRAMES)))
        blocks = np.split(stream.read(self._blocks * BLOCK_FRAMES), self._blocks)
        logits, frames = np.concatenate([*map(self._network, blocks)]), stream.frames // STRIDE
        count = min(max(frames - self._first_frame, 1), len(logits))
        self._first_frame, self._blocks = frames - count, 1
        return self._costs(logits)[-count:]

    def _sighting(self, match: Match, time: float) -> Sighting:
        start, end = (
            (self._first_frame + at) * self._frame_s - LAG_S for at in (match.start, match.end)
        )
        eased = match.margin < 0 and match.label in self._words and self._words[match.label].armed
        return Sighting(Detection(match.label, time, match.score), start, end + LAST_PHONE_S, eased)
