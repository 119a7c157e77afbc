"""Which of several channels holds the voice.

A mean would halve a dead pair and cancel an inverted one, and the loudest channel may be hiss or
playback. So one channel is followed: the one whose level rises furthest above its own background.
"""

from collections import deque

import numpy as np

from kws.arrays import Floats

_STEPS_PER_S = 20
_MEMORY_STEPS = 24  # a window and the start of a word
_LEAST_STEPS = 4
_METER_RATE_HZ = 4_000  # differences at this rate favour speech over DC, hum and rumble
_STEADY_RATIO = 2.5  # the power of steady noise stays within this
_SWITCH_RATIO = 4.0
_LOOPBACK_CHANNELS = 2  # arrays and interfaces put what they play after their microphones


class ChannelPicker:
    """Decides every 50 ms of the stream, so the result does not depend on how it is cut."""

    def __init__(self, rate_hz: int, channels: int) -> None:
        self._step = rate_hz // _STEPS_PER_S
        self._stride = rate_hz // _METER_RATE_HZ
        self._microphones = max(2, channels - _LOOPBACK_CHANNELS)
        self._powers = [deque[float](maxlen=_MEMORY_STEPS) for _ in range(channels)]
        self._waiting = np.zeros((0, channels), np.float32)
        self._held = 0  # frames of `_waiting` that have been measured
        self._channel = 0
        self._sure = False
        self._copies = True  # of one channel so far, as a sound server makes of a mono microphone

    def __call__(self, block: Floats, last: bool) -> Floats:
        """Mono from [frames, channels].

        While the channels differ and none has had a sound, the newest 1.2 s are held back. The
        first word then comes with its own channel's past, not with another's hiss.
        """
        frames = np.concatenate([self._waiting, block]) if len(self._waiting) else block
        start, end = 0, self._held
        if self._copies:
            start = end = self._copied_frames(frames) // self._step * self._step
            if end == len(frames) and not len(self._waiting):
                return frames[:, 0].copy()
        pieces = [frames[:start, 0]]
        for powers in self._measure(frames[end:]):
            end += self._step
            if any(powers):  # a muted span says nothing of the background
                self._choose(powers)
            ready = end - _MEMORY_STEPS * self._step if self._in_doubt() else end
            if ready > start:
                pieces.append(frames[start:ready, self._channel])
                start = ready
        if last:
            pieces.append(frames[start:, self._channel])
            start = end = len(frames)
        self._waiting, self._held = frames[start:].copy(), end - start
        return np.concatenate(pieces)

    def _copied_frames(self, frames: Floats) -> int:
        """How many come before the first in which the channels differ."""
        channels = frames.tobytes("F")
        if channels == channels[: len(frames) * frames.itemsize] * frames.shape[1]:
            return len(frames)
        self._copies, bits = False, frames.view(np.uint32)
        return int((bits != bits[:, :1]).any(axis=1).argmax())

    def _measure(self, frames: Floats) -> list[list[float]]:
        """The power of each channel in each whole step."""
        count = len(frames) // self._step
        steps = frames[: count * self._step].reshape(count, self._step, frames.shape[1])
        sparse = np.ascontiguousarray(steps[:, :: self._stride].transpose(0, 2, 1))
        changes = sparse[..., 1:] - sparse[..., :-1]
        powers: list[list[float]] = (changes * changes).sum(axis=2).tolist()
        return powers

    def _choose(self, powers: list[float]) -> None:
        if len(self._powers) > self._microphones and any(powers[: self._microphones]):
            del self._powers[self._microphones :]  # the rest count only if no microphone ever works
            self._channel = 0
        for history, power in zip(self._powers, powers, strict=False):
            history.append(power)
        scores = [_rise(history) for history in self._powers]
        if any(scores):
            self._sure = len(self._powers) <= self._microphones
        elif not self._sure:  # nothing but steady sound so far: at least pass over a dead channel
            scores = [sum(history) for history in self._powers]
        if max(scores) > _SWITCH_RATIO * scores[self._channel]:
            self._channel = scores.index(max(scores))

    def _in_doubt(self) -> bool:
        if self._sure or not self._powers[0]:
            return False
        backgrounds = [min(history) for history in self._powers]
        return self._channel >= self._microphones or (
            max(backgrounds) > _SWITCH_RATIO * min(backgrounds)
        )


def _rise(powers: deque[float]) -> float:
    """Zero for steady noise, however loud. The extremes are left out: a click, or a gap."""
    if len(powers) < _LEAST_STEPS:
        return 0.0
    ordered = sorted(powers)
    return max(0.0, ordered[-2] - _STEADY_RATIO * ordered[1])
