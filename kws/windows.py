"""Where windows fall: in a stream, in background noise, and in a clip."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kws.arrays import Floats
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd

DEFAULT_HOP_S = 0.5
SHORTEST_HOP_S, LONGEST_HOP_S = 0.1, 0.5


def checked_hop_samples(hop_s: float) -> int:
    if not SHORTEST_HOP_S <= hop_s <= LONGEST_HOP_S:
        raise KwsError(
            f"a hop of {hop_s:g} s is not supported: use {SHORTEST_HOP_S} to {LONGEST_HOP_S} "
            "(a longer hop lets words fall between windows)"
        )
    return round(hop_s * RATE_HZ)


@dataclass(frozen=True)
class Grid:
    """Windows end on ticks, about 0.1 s apart. The hop says which ticks are always scored."""

    tick_frames: int
    tick_samples: int
    hop_samples: int

    @classmethod
    def of(cls, frontend: FrontEnd, hop_s: float = DEFAULT_HOP_S) -> Grid:
        frames = max(1, round(SHORTEST_HOP_S * RATE_HZ / frontend.step_samples))
        return cls(frames, frames * frontend.step_samples, checked_hop_samples(hop_s))

    def next_hop(self, tick: int) -> int:
        """The first tick after `tick` that begins a new hop."""
        hop_start = (tick * self.tick_samples // self.hop_samples + 1) * self.hop_samples
        return -(-hop_start // self.tick_samples)

    def window_ends(self, frames: int, window_frames: int) -> Iterator[int]:
        """The frame at which each hop's window ends, for windows that lie whole in `frames`."""
        tick = 0
        while (end := (tick := self.next_hop(tick)) * self.tick_frames) <= frames:
            if end >= window_frames:
                yield end


def fit_clip(samples: Floats, length: int) -> Floats:
    """Exactly `length` samples: a short clip amid silence, or the loudest span of a long one."""
    spare = len(samples) - length
    if spare <= 0:
        centred = samples - samples.mean() if len(samples) else samples  # DC would click
        return np.pad(centred, (-spare // 2, -spare - -spare // 2))
    power = np.square(samples - samples.mean(), dtype=np.float64)
    held = np.cumsum(np.append(power[:length].sum(), power[length:] - power[:spare]))
    # Every start that keeps the word whole holds nearly the same energy: take the middle one.
    weak = np.flatnonzero(held < 0.98 * held.max())
    after = np.searchsorted(weak, held.argmax())
    first, last = np.concatenate([[-1], weak, [spare + 1]])[after : after + 2] + np.array([1, -1])
    # Unless the word lies against one end of the clip, which the middle would shave.
    one_end = (first == 0) != (last == spare)
    start = (last if first else first) if one_end else (first + last) // 2
    return samples[start : start + length]
