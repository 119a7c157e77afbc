"""The shape of an output, and the loop that serves them all."""

import math
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import ExitStack

from kws.arrays import Floats
from kws.events import ArmingChange, Detection
from kws.spotter import Spotter


class Output(ExitStack):
    """Its methods run between reads of the audio, so they must not wait. Use it in a `with`."""

    def audio(self, samples: Floats) -> None:
        """Every block, before the detections that it completes."""

    def heard(self, detection: Detection) -> None:
        """Every word."""

    def arming(self, change: ArmingChange) -> None:
        """After the wake word that arms, and after the last command."""


def fields(detection: Detection) -> dict[str, str | float]:
    """A detection as programs are given it."""
    time, score = round(detection.time, 3), round(detection.score, 3)
    return {"label": detection.label, "time": time, "score": score}


def deliver(audio: Iterable[Floats], spotter: Spotter, outputs: Sequence[Output]) -> None:
    changes: deque[ArmingChange] = deque()
    spotter.watch_arming(changes.append)

    def announce(before: float = math.inf) -> None:
        while changes and changes[0].time < before:
            change = changes.popleft()
            for output in outputs:
                output.arming(change)

    def report(detections: list[Detection]) -> None:
        for detection in detections:
            announce(detection.time)
            for output in outputs:
                output.heard(detection)
        announce()

    for samples in audio:
        for output in outputs:
            output.audio(samples)
        report(spotter.feed(samples))
    report(spotter.flush())
