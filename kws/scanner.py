"""A stream of samples to the windows that may hold a keyword.

One window is scored per hop. When it is a candidate, the ticks just before it are scored from the
buffer, and those after it as they arrive, until the scores fall again. Smoothing therefore sees the
same run of windows at every hop, and one set of thresholds serves them all.
"""

from typing import Any

import numpy as np

from kws.arrays import Floats, Samples
from kws.backends import Network
from kws.detectors.background import BackgroundSpeech
from kws.detectors.smoother import Candidate
from kws.errors import KwsError
from kws.frontend import INT16_SCALE, SILENT_FEATURE, FrontEnd
from kws.smoothing import Smoothing
from kws.windows import Grid

_INT16: np.dtype[np.int16] = np.dtype(np.int16)
_FLOAT32: np.dtype[np.float32] = np.dtype(np.float32)
_FROM_INT16 = np.float32(1 / INT16_SCALE)
_LOUDEST_MEAN_SQUARE = 16.0  # 12 dB above full scale


class Scanner:
    def __init__(
        self, frontend: FrontEnd, network: Network, grid: Grid, smoothing: Smoothing
    ) -> None:
        self._frontend, self._network, self._grid = frontend, network, grid
        self._gate = smoothing.gate_steps - 128  # as the network's int8
        self._overlap = frontend.frame_samples - frontend.step_samples
        most_ticks = grid.next_hop(0)
        self._samples = np.empty(self._overlap + most_ticks * grid.tick_samples, np.float32)
        self._frames = frontend.frames(self._samples)
        history = frontend.window_frames + most_ticks * grid.tick_frames
        self._features = np.empty((history, frontend.bands), np.int8)
        self.reset()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._frames = self._frontend.frames(self._samples)  # a copy of a view is no longer one

    def reset(self) -> None:
        self._samples.fill(0)
        self._features.fill(SILENT_FEATURE)
        self._tick = 0
        self._background = BackgroundSpeech(self._grid, self._frontend.window_frames)
        # Samples wait as bytes, which take a tenth of the time that numpy takes to convert a chunk.
        self._waiting = bytearray()
        self._dtype: np.dtype[Any] = _INT16  # until the first floats arrive
        self._wait_for(self._grid.next_hop(0))

    @property
    def heard_samples(self) -> int:
        return (self._tick + self._ticks_due) * self._grid.tick_samples - self._wanted

    @property
    def wanted_samples(self) -> int:
        """How many more samples it takes before the next window is scored."""
        return self._wanted

    def feed(self, samples: Samples) -> list[Candidate]:
        # Work is done in blocks that the grid chooses, so chunking cannot change a single bit.
        samples = _checked(samples)
        if samples.dtype != self._dtype:
            self._change_to_floats()
            samples = _full_scale(samples)
        found: list[Candidate] = []
        while len(samples) >= (wanted := self._wanted):
            self._waiting += samples[:wanted].tobytes()
            samples = samples[wanted:]
            found += self._step()
        self._waiting += samples.tobytes()
        self._wanted -= len(samples)
        return found

    def flush(self) -> list[Candidate]:
        """Slide the last sounds through the window, then start afresh."""
        heard = self.heard_samples
        # Holding the last value is silence to the front end, with no click from a DC offset.
        last = np.append(self._samples[self._overlap - 1], self._waiting_floats())[-1]
        tail = np.full(self._frontend.window_samples, last)
        found = self.feed(tail.clip(-1, 1))
        self.reset()
        return [candidate._replace(heard_samples=heard) for candidate in found]

    def _wait_for(self, tick: int) -> None:
        self._ticks_due = tick - self._tick
        self._wanted = self._ticks_due * self._grid.tick_samples

    def _waiting_floats(self) -> Floats:
        return _full_scale(np.frombuffer(self._waiting, self._dtype))

    def _change_to_floats(self) -> None:
        if self._dtype == _INT16:
            self._waiting, self._dtype = bytearray(self._waiting_floats().tobytes()), _FLOAT32

    def _step(self) -> list[Candidate]:
        ticks, features = self._ticks_due, self._features
        frames = ticks * self._grid.tick_frames
        fresh = ticks * self._grid.tick_samples
        self._samples[self._overlap : self._overlap + fresh] = self._waiting_floats()
        self._waiting = bytearray()
        features[:-frames] = features[frames:]
        self._frontend.encode(self._frames[:frames], features[-frames:])
        self._samples[: self._overlap] = self._samples[fresh : fresh + self._overlap]
        self._tick += ticks

        found: list[Candidate] = []
        newest = features[-self._frontend.window_frames :]
        for back in range(ticks):
            end = len(features) - back * self._grid.tick_frames
            *scores, unknown, _ = self._network(features[end - len(newest) : end]).tolist()
            if not back:
                self._background.hear(self._tick, newest, unknown + 128)
            if max(scores) < self._gate:
                break
            heard = self._tick * self._grid.tick_samples
            in_speech = self._background.covers(self._tick, newest)
            found.insert(
                0, Candidate(self._tick - back, heard, [s + 128 for s in scores], in_speech)
            )
        self._wait_for(self._tick + 1 if found else self._grid.next_hop(self._tick))
        return found


def as_floats(samples: Samples) -> Floats:
    """Whatever `feed` takes, as mono float32 in which 1.0 is full scale."""
    return _full_scale(_checked(samples))


def _full_scale(samples: Samples) -> Floats:
    floats = samples.astype(_FLOAT32, copy=False)
    if samples.dtype == _INT16:
        floats *= _FROM_INT16
    return floats


def _checked(given: Samples) -> Samples:
    """Mono int16, mono float32 in which 1.0 is full scale, or a refusal."""
    samples: np.ndarray[Any, Any] = np.asarray(given)
    if samples.ndim != 1:
        if samples.shape[1:] != (1,):
            raise KwsError(f"samples have shape {samples.shape}: pass a 1-D array of mono audio")
        samples = samples[:, 0]
    if samples.dtype == _INT16:
        return samples
    if samples.dtype != _FLOAT32:
        if samples.dtype.kind != "f":
            raise KwsError(f"samples are {samples.dtype}: pass int16, or floats between -1 and 1")
        samples = np.asarray(samples, np.float32)  # a long float64 product wakes BLAS threads
    if not float(samples.dot(samples)) <= _LOUDEST_MEAN_SQUARE * len(samples):
        if not np.isfinite(samples).all():
            raise KwsError("samples contain NaN or infinity: check the audio source")
        raise KwsError("float samples are far outside -1 to 1: divide by 32768, or pass int16")
    return samples
