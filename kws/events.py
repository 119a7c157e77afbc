"""The third stage of the device path: what detectors report."""

from dataclasses import dataclass
from typing import NamedTuple


@dataclass(frozen=True)
class Detection:
    label: str
    time: float  # seconds into the audio at which it was decided
    score: float


@dataclass(frozen=True)
class ArmingChange:
    armed: bool
    time: float  # seconds into the audio


class Sighting(NamedTuple):
    """One detector's detection, with what is needed to weigh it against another's."""

    detection: Detection
    start: float  # seconds into the audio between which the word lies
    end: float
    eased: bool = False  # it passed only because a command was expected
