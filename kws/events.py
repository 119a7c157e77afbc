"""The third stage of the device path: what detectors report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Detection:
    label: str
    time: float  # seconds into the audio at which it was decided
    score: float
