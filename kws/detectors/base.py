"""What the scan loop needs of a detector."""

import sys
from collections.abc import Callable, Mapping
from typing import Protocol

from kws.events import Detection, Sighting
from kws.feature_stream import FeatureStream
from kws.frontend import FrontEnd
from kws.vocabulary import Tuning

RESTING = sys.maxsize  # the `due_frame` of a detector that has no words to listen for


class Detector(Protocol):
    @property
    def frontend(self) -> FrontEnd:
        """Makes the features that it reads."""

    @property
    def labels(self) -> tuple[str, ...]:
        """Of the words that it reports."""

    @property
    def history_frames(self) -> int:
        """How many of the newest frames a step may read."""

    @property
    def tail_samples(self) -> int:
        """How much silence must follow the audio for its last word to be decided."""

    @property
    def due_frame(self) -> int:
        """It is next stepped when the stream has made exactly this many frames."""

    def step(self, stream: FeatureStream) -> list[Sighting]:
        """Return the words decided now, at `stream.position`, and move `due_frame` on."""

    def tune(self, words: Mapping[str, Tuning]) -> None:
        """Listen for these words alone, keeping what it has heard.

        With none it runs no network, and may be `RESTING` until `listen_from` or `reset`.
        """

    def listen_from(self, start: float, sample: int) -> None:
        """A wake word ended `start` seconds into the audio: hear what followed, as if by itself.

        The scan has reached `sample`, and `due_frame` may move to any frame after that.
        """

    def hurry(self, sample: int) -> None:
        """A decision waits for its next step. `due_frame` may move to any frame after `sample`."""

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        """From now on, also show `observer` what lower thresholds would detect."""

    def reset(self) -> None:
        """Start again at frame zero."""
