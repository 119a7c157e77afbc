"""A detector that classifies windows of the feature stream.

One window is scored per hop. When it is a candidate, the ticks just before it are scored from the
stream's history, and those after it as they arrive, until the scores fall again. So a run of
candidates that a hop lands on is scored whole, and one set of thresholds serves every hop. A run
that is shorter than the hop may fall between two hops, and is then missed. While a command is
expected, every tick is scored. A quiet window starts no run, and is not scored.
"""

import sys
from collections.abc import Callable, Mapping

from kws.arrays import Features
from kws.backends import Network
from kws.detectors.background import BackgroundSpeech
from kws.detectors.base import RESTING
from kws.detectors.prominence import FULL_PROMINENCE, LEAD_TICKS, prominence
from kws.detectors.quiet import is_quiet
from kws.detectors.smoother import Candidate, Smoother
from kws.events import Detection, Sighting
from kws.feature_stream import FeatureStream
from kws.frontend import RATE_HZ, SILENT_FEATURE
from kws.scores import SCORE_STEPS, decode
from kws.smoothing import DEFAULT_SENSITIVITY
from kws.vocabulary import Tuning
from kws.window_model import WindowModel
from kws.windows import Grid

_NEAR_MISS = 0.6  # of each threshold
CATCH_UP_TICKS = 4  # how far back it looks for a command that came before the wake word's event
GAP_S = -0.25, 0.05  # around a wake word's estimated end, where the gap after it is looked for


class WindowDetector:
    due_frame: int

    def __init__(
        self,
        model: WindowModel,
        network: Network,
        hop_s: float | None = None,
        sensitivity: float = DEFAULT_SENSITIVITY,
    ) -> None:
        self.frontend = model.frontend
        self._calibrated = model.smoothing
        self.smoothing = model.smoothing.at_sensitivity(sensitivity)
        self._grid = grid = Grid.of(model.frontend, model.hop_s if hop_s is None else hop_s)
        back_ticks = max(CATCH_UP_TICKS, LEAD_TICKS, grid.next_hop(0) - 1)
        self.history_frames = model.window_frames + back_ticks * grid.tick_frames
        self._needs_prominence = model.needs_prominence
        self.tail_samples = model.window_samples
        self.on_candidate: Callable[[Candidate], None] | None = None  # sees what the smoother sees
        self.labels, self._window_frames = model.keywords, model.window_frames
        self._network, self._gate = network, self.smoothing.gate_steps
        self._near_miss_observer: Callable[[Detection], None] | None = None
        self._smoother = self._eager = Smoother(self.labels, self.smoothing)
        self.tune(dict.fromkeys(self.labels, Tuning(sensitivity)))
        self.reset()

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        self._near_miss_observer = observer

    def tune(self, words: Mapping[str, Tuning]) -> None:
        self._words = words
        self._armed = any(tuning.armed for tuning in words.values())
        self._eager.needed = self._threshold_sums(words, _NEAR_MISS)
        self._smoother.needed = self._threshold_sums(words)
        unarmed = {label: Tuning(tuning.sensitivity) for label, tuning in words.items()}
        self._usually_needed = self._threshold_sums(unarmed)

    def listen_from(self, start: float, sample: int) -> None:
        next_frame = self.frontend.next_frame(sample, self._grid.tick_frames)
        self.due_frame = min(self.due_frame, next_frame)
        self._last_tick = self.due_frame // self._grid.tick_frames - 1 - CATCH_UP_TICKS
        self._first_frame = self._wake_end = round(start * RATE_HZ / self.frontend.step_samples)
        self._smoother.restart()
        self._gap_known = False

    def hurry(self, sample: int) -> None:
        """It keeps to its hop."""

    def reset(self) -> None:
        self._background = BackgroundSpeech(self._grid, self._window_frames)
        eager, needed = self._eager.needed, self._smoother.needed
        self._eager, self._smoother = (Smoother(self.labels, self.smoothing) for _ in range(2))
        self._eager.needed, self._smoother.needed = eager, needed
        self._last_tick = self._first_frame = self._wake_end = 0
        self._gap_known, self._in_run = True, False
        self.due_frame = self._grid.next_hop(0) * self._grid.tick_frames

    def step(self, stream: FeatureStream) -> list[Sighting]:
        if not self._words:
            self.due_frame = RESTING
            return []
        tick = self.due_frame // self._grid.tick_frames
        if not self._gap_known:
            self._first_frame, self._gap_known = self._gap_frame(stream), True
        candidates = self._candidates(stream, tick)
        self._last_tick, self._in_run = tick, bool(candidates)
        next_tick = tick + 1 if candidates or self._armed else self._grid.next_hop(tick)
        self.due_frame = next_tick * self._grid.tick_frames
        if not candidates:
            return []
        sightings = []
        for candidate in reversed(candidates):
            if self.on_candidate:
                self.on_candidate(candidate)
            if self._near_miss_observer and (near := self._eager.push(candidate)):
                self._near_miss_observer(near)
            if found := self._smoother.push(candidate):
                sightings.append(self._sighting(found, candidate))
        return sightings

    def _candidates(self, stream: FeatureStream, tick: int) -> list[Candidate]:
        """The run that ends at `tick`, newest first, back to the last tick that was scored."""
        newest = stream.read(self._window_frames)
        if not self._in_run and is_quiet(newest):
            self._background.hear(tick, newest, 0)
            return []
        run = []
        for back in range(tick - self._last_tick):
            window = stream.read(len(newest), back * self._grid.tick_frames) if back else newest
            if self._first_frame:
                window = self._after_wake_word(window, tick - back)
            *scores, unknown, _ = decode(self._network(window))
            if not back:
                self._background.hear(tick, newest, unknown)
            if max(scores) < self._gate:
                break
            run.append(scores)
        if not run:
            return []
        around = self._background.covers(tick, newest), self._prominence(stream)
        return [
            Candidate(tick - back, stream.position, one, *around) for back, one in enumerate(run)
        ]

    def _prominence(self, stream: FeatureStream) -> int:
        """A command that is expected need not stand out."""
        if self._armed or not self._needs_prominence:
            return FULL_PROMINENCE
        tick_frames = self._grid.tick_frames
        return prominence(stream.read(self._window_frames + LEAD_TICKS * tick_frames), tick_frames)

    def _gap_frame(self, stream: FeatureStream) -> int:
        """The quietest near the wake word's end: its tail would hide a command, as would a cut."""
        oldest = stream.frames - self.history_frames
        first, last = (
            max(0, self._first_frame - oldest + round(seconds * RATE_HZ / stream.step_samples))
            for seconds in GAP_S
        )
        levels = stream.read(self.history_frames)[first:last].max(axis=1)
        return oldest + first + int(levels.argmin()) if len(levels) else self._first_frame

    def _after_wake_word(self, window: Features, tick: int) -> Features:
        """The network knows words on their own, so the wake word is replaced with silence."""
        early_frames = self._first_frame - (tick * self._grid.tick_frames - len(window))
        if early_frames > 0:
            window = window.copy()
            window[:early_frames] = SILENT_FEATURE
        return window

    def _sighting(self, found: Detection, last: Candidate) -> Sighting:
        """The word lies in every window of the run, though the first may lack its last tick.

        Only half a window is claimed, or the word would take in the end of the one before it.
        """
        tick_frames, frame_s = self._grid.tick_frames, self.frontend.step_samples / RATE_HZ
        start = max(last.tick * tick_frames - self._window_frames, self._wake_end + 1)
        end = (last.tick + 2 - self._smoother.run_ticks) * tick_frames
        start = max(start, end - self._window_frames // 2)
        needed = self._usually_needed[last.in_speech][self.labels.index(found.label)]
        eased = round(found.score * SCORE_STEPS * self.smoothing.mean_ticks) < needed
        return Sighting(found, start * frame_s, max(end, start + 1) * frame_s, eased)

    def _threshold_sums(
        self, words: Mapping[str, Tuning], share: float = 1
    ) -> tuple[list[int], list[int]]:
        """As `Smoothing.threshold_sums`, with each word at its own tuning."""
        sums = {}
        for tuning in {*words.values()}:
            smoothing = self._calibrated.armed() if tuning.armed else self._calibrated
            smoothing = smoothing.at_sensitivity(tuning.sensitivity).mapped(lambda p: share * p)
            sums[tuning] = smoothing.threshold_sums
        quiet, speech = (
            [
                sums[words[label]][in_speech][index] if label in words else sys.maxsize
                for index, label in enumerate(self.labels)
            ]
            for in_speech in (0, 1)
        )
        return quiet, speech
