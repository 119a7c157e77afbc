"""A wake word opens a few seconds in which the other words count."""

import math
from collections.abc import Callable, Collection

from kws.errors import KwsError
from kws.events import ArmingChange, Detection
from kws.frontend import RATE_HZ

DEFAULT_WAKE_S = 5.0


class Arming:
    """Without wake words it is never armed, and admits every word."""

    def __init__(self, wake_words: Collection[str], seconds: float = DEFAULT_WAKE_S) -> None:
        if not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
            raise KwsError(f"a wake word cannot arm for {seconds!r} seconds: use a number above 0")
        self.wake_words, self._seconds = frozenset(wake_words), seconds
        self.observers: list[Callable[[ArmingChange], None]] = []
        self.armed = False
        self._until = 0.0

    def admits(self, label: str) -> bool:
        return self.armed or not self.wake_words or label in self.wake_words

    def hear(self, detection: Detection) -> None:
        """A wake word arms, and while armed any word starts the time afresh."""
        if self.armed or detection.label in self.wake_words:
            self._until = detection.time + self._seconds
            self._change(True, detection.time)

    def expire(self, now: float) -> None:
        if now >= self._until - 0.5 / RATE_HZ:  # to the nearest sample
            self.disarm(now)

    def disarm(self, now: float) -> None:
        self._change(False, now)

    def _change(self, armed: bool, time: float) -> None:
        if armed != self.armed:
            self.armed = armed
            for observer in self.observers:
                observer(ArmingChange(armed, time))
