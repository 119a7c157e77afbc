"""A detector that runs the phone network over the stream, and searches its output for keywords."""

from collections.abc import Callable, Sequence

from kws.events import Detection
from kws.feature_stream import FeatureStream
from kws.frontend import RATE_HZ
from kws.phones.keywords import Keyword
from kws.phones.network import BLOCK_FRAMES, STRIDE, PhoneModel, PhoneStream
from kws.phones.search import LONGEST_WAIT_FRAMES, KeywordSearch
from kws.phones.trellis import frame_costs
from kws.smoothing import DEFAULT_SENSITIVITY, decades

_NEAR_MISS_DECADES = 1.0


class PhoneDetector:
    history_frames = BLOCK_FRAMES

    def __init__(
        self,
        model: PhoneModel,
        keywords: Sequence[Keyword],
        backend: str = "litert",
        sensitivity: float = DEFAULT_SENSITIVITY,
    ) -> None:
        self.frontend = model.frontend
        self.labels = tuple(keyword.label for keyword in keywords)
        # The network answers up to a block late, and the search may wait for a longer keyword.
        tail_frames = 3 * BLOCK_FRAMES + STRIDE * LONGEST_WAIT_FRAMES
        self.tail_samples = tail_frames * model.frontend.step_samples
        self._keywords, self._network = keywords, PhoneStream(model, backend)
        self._nats_per_decade = model.thresholds.nats_per_decade
        self._leniency = decades(sensitivity) * self._nats_per_decade
        self._search = KeywordSearch(keywords, self._leniency)
        self._near_misses: tuple[KeywordSearch, Callable[[Detection], None]] | None = None
        self.reset()

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        leniency = self._leniency + _NEAR_MISS_DECADES * self._nats_per_decade
        self._near_misses = KeywordSearch(self._keywords, leniency), observer

    def reset(self) -> None:
        self._network.reset()
        self._search.reset()
        if self._near_misses:
            self._near_misses[0].reset()
        self.due_frame = BLOCK_FRAMES

    def step(self, stream: FeatureStream) -> list[Detection]:
        self.due_frame += BLOCK_FRAMES
        costs = frame_costs(self._network(stream.read(BLOCK_FRAMES)))
        time = stream.position / RATE_HZ
        if self._near_misses:
            search, observer = self._near_misses
            for match in search.push(costs):
                observer(Detection(match.label, time, match.score))
        return [Detection(match.label, time, match.score) for match in self._search.push(costs)]
