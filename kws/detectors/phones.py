"""A detector that runs the phone network over the stream, and searches its output for keywords.

One long run costs far less than several short ones, so it is next due when a keyword may be
complete. That decides when a word is reported, never whether: every frame is searched.
"""

import math
from collections.abc import Callable, Mapping, Sequence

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
from kws.windows import DEFAULT_HOP_S, checked_hop_samples

_NEAR_MISS_DECADES = 1.0
ARMED_NATS_PER_PHONE = 0.5  # of leniency for a command; a short word would match any sound
CATCH_UP_BLOCKS = 10  # the time to a wake word's event, and the network's memory before that
LONGEST_STEP_BLOCKS = 4  # a Cortex-A53 multiplies four rows at a time, and a block has five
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
        hop_s: float | None = None,
    ) -> None:
        self.frontend = model.frontend
        self._longest_step_blocks = LONGEST_STEP_BLOCKS
        if hop_s is not None and hop_s != DEFAULT_HOP_S:
            block_samples = BLOCK_FRAMES * model.frontend.step_samples
            self._longest_step_blocks = max(1, checked_hop_samples(hop_s) // block_samples)
        self.labels = tuple(keyword.label for keyword in keywords)
        self.tail_samples = TAIL_FRAMES * model.frontend.step_samples
        self._keywords, self._network = keywords, PhoneStream(model, backend)
        self._nats_per_decade = model.nats_per_decade
        self._frame_s = STRIDE * model.frontend.step_samples / RATE_HZ
        self._armed_nats = armed_nats(keywords)
        self._search = KeywordSearch(keywords)
        self._near_misses: tuple[KeywordSearch, Callable[[Detection], None]] | None = None
        self.tune(dict.fromkeys(self.labels, Tuning(DEFAULT_SENSITIVITY)))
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
        self.due_frame = self.frontend.next_frame(sample, BLOCK_FRAMES)
        self._run_frame, self._catching_up = self.due_frame - self.history_frames, True

    def hurry(self, sample: int) -> None:
        if self.due_frame != RESTING:
            self.due_frame = min(self.due_frame, self.frontend.next_frame(sample, BLOCK_FRAMES))

    def reset(self) -> None:
        self._forget()
        self._first_frame = 0  # of logits, at which the search began
        self._run_frame, self._catching_up = 0, False  # where the network's next run begins
        self.due_frame = BLOCK_FRAMES

    def step(self, stream: FeatureStream) -> list[Sighting]:
        if not self._words:
            self.due_frame = RESTING
            return []
        costs, time = self._new_costs(stream), stream.position / RATE_HZ
        if self._near_misses:
            search, observer = self._near_misses
            for match in search.push(costs):  # this search does not bring the step forward
                due_s = (self._first_frame + match.due) * self._frame_s
                observer(Detection(match.label, min(due_s, time), match.score))
        matches = self._search.push(costs)
        blocks = math.ceil(self._search.frames_to_match() * STRIDE / BLOCK_FRAMES)
        self.due_frame += min(blocks, self._longest_step_blocks) * BLOCK_FRAMES
        return [self._sighting(match, time) for match in matches]

    def _forget(self) -> None:
        self._network.reset()
        self._costs = FrameCosts()
        self._search.reset()
        if self._near_misses:
            self._near_misses[0].reset()

    def _new_costs(self, stream: FeatureStream) -> Floats:
        costs = self._costs(self._network(stream.read(stream.frames - self._run_frame)))
        self._run_frame = stream.frames
        if not self._catching_up:
            return costs
        frames = stream.frames // STRIDE
        count = min(max(frames - self._first_frame, 1), len(costs))
        self._first_frame, self._catching_up = frames - count, False
        return costs[-count:]

    def _sighting(self, match: Match, time: float) -> Sighting:
        start, end = (
            (self._first_frame + at) * self._frame_s - LAG_S for at in (match.start, match.end)
        )
        eased = match.margin < 0 and match.label in self._words and self._words[match.label].armed
        return Sighting(Detection(match.label, time, match.score), start, end + LAST_PHONE_S, eased)
