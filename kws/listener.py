"""A source of audio joined to a `Spotter`."""

from collections import deque
from collections.abc import Iterable, Iterator

from kws.arrays import Floats, Samples
from kws.audio.microphone import Microphone
from kws.audio.recent import Recent
from kws.events import Detection
from kws.frontend import RATE_HZ
from kws.samples import as_floats
from kws.spotter import Spotter


class Listener:
    """Iterates over the detections in `audio`: a `Microphone`, or any blocks of 16 kHz mono."""

    def __init__(self, audio: Iterable[Samples], spotter: Spotter | None = None) -> None:
        self._blocks = iter(audio)
        self._microphone = audio if isinstance(audio, Microphone) else None
        self._spotter = spotter or Spotter()
        self._spotter.reset()
        self._recent = Recent()
        self._pending: deque[Detection] = deque()
        self._handed_over = 0  # the position up to which `following` has given the audio away

    def __iter__(self) -> Iterator[Detection]:
        while self._pending or self._advance(patient=True):
            if self._pending:
                detection = self._pending.popleft()
                if round(detection.time * RATE_HZ) > self._handed_over:
                    yield detection

    def following(
        self, detection: Detection, seconds: float, lead: float = 0.5
    ) -> Iterator[Floats]:
        """The audio up to `seconds` after the latest detection, in float32 blocks as it arrives.

        It starts `lead` seconds early, since a word is detected a little after it ends. Keywords in
        the blocks that are taken are not reported.
        """
        position = round((detection.time - lead) * RATE_HZ)
        end = round((detection.time + seconds) * RATE_HZ)
        while position < end:
            if position < self._recent.end:
                samples = self._recent.between(position, end)
                position = self._handed_over = min(end, self._recent.end)
                yield samples
            elif not self._advance():
                return

    def _advance(self, patient: bool = False) -> bool:
        """Take one block. False if that brought neither audio nor a word."""
        samples: Samples | None
        if patient and self._microphone:
            samples = self._microphone.read(self._spotter.wanted_samples)
        else:
            samples = next(self._blocks, None)
        if samples is None:
            last = self._spotter.flush()
            self._pending.extend(last)
            return bool(last)
        self._recent.add(as_floats(samples))
        self._pending.extend(self._spotter.feed(samples))
        return True
