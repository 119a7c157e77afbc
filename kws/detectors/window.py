"""A detector that classifies windows of the feature stream.

One window is scored per hop. When it is a candidate, the ticks just before it are scored from the
stream's history, and those after it as they arrive, until the scores fall again. So a run of
candidates that a hop lands on is scored whole, and one set of thresholds serves every hop. A run
that is shorter than the hop may fall between two hops, and is then missed.
"""

from collections.abc import Callable

from kws.backends import Network
from kws.detectors.background import BackgroundSpeech
from kws.detectors.smoother import Candidate, Smoother
from kws.events import Detection
from kws.feature_stream import FeatureStream
from kws.model import Model
from kws.scores import decode
from kws.smoothing import DEFAULT_SENSITIVITY
from kws.windows import Grid

_NEAR_MISS = 0.6  # of each threshold


class WindowDetector:
    def __init__(
        self,
        model: Model,
        network: Network,
        hop_s: float | None = None,
        sensitivity: float = DEFAULT_SENSITIVITY,
    ) -> None:
        self.frontend = model.frontend
        self.smoothing = model.smoothing.at_sensitivity(sensitivity)
        self._grid = grid = Grid.of(model.frontend, model.hop_s if hop_s is None else hop_s)
        self.history_frames = grid.history_frames(model.window_frames)
        self.tail_samples = model.window_samples
        self.on_candidate: Callable[[Candidate], None] | None = None  # sees what the smoother sees
        self.labels, self._window_frames = model.keywords, model.window_frames
        self._network, self._gate = network, self.smoothing.gate_steps
        self.reset()

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        lowered = self.smoothing.mapped(lambda threshold: _NEAR_MISS * threshold)
        eager = Smoother(self.labels, lowered)

        def consider(candidate: Candidate) -> None:
            if near := eager.push(candidate):
                observer(near)

        self.on_candidate = consider

    def reset(self) -> None:
        self._background = BackgroundSpeech(self._grid, self._window_frames)
        self._smoother = Smoother(self.labels, self.smoothing)
        self._last_tick = 0
        self.due_frame = self._grid.next_hop(0) * self._grid.tick_frames

    def step(self, stream: FeatureStream) -> list[Detection]:
        tick = self.due_frame // self._grid.tick_frames
        candidates = self._candidates(stream, tick)
        self._last_tick = tick
        next_tick = tick + 1 if candidates else self._grid.next_hop(tick)
        self.due_frame = next_tick * self._grid.tick_frames
        detections = []
        for candidate in reversed(candidates):
            if self.on_candidate:
                self.on_candidate(candidate)
            if found := self._smoother.push(candidate):
                detections.append(found)
        return detections

    def _candidates(self, stream: FeatureStream, tick: int) -> list[Candidate]:
        """The run that ends at `tick`, newest first, back to the last tick that was scored."""
        candidates = []
        newest = stream.read(self._window_frames)
        for back in range(tick - self._last_tick):
            window = stream.read(len(newest), back * self._grid.tick_frames) if back else newest
            *scores, unknown, _ = decode(self._network(window))
            if not back:
                self._background.hear(tick, newest, unknown)
            if max(scores) < self._gate:
                break
            in_speech = self._background.covers(tick, newest)
            candidates.append(Candidate(tick - back, stream.position, scores, in_speech))
        return candidates
