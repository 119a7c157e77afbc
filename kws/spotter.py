"""The whole device path behind one object."""

from collections.abc import Callable
from os import PathLike

from kws.arrays import Samples
from kws.backends import open_network
from kws.detectors.smoother import Candidate
from kws.detectors.window import WindowDetector
from kws.events import Detection
from kws.model import Model
from kws.scanner import Scanner
from kws.smoothing import DEFAULT_SENSITIVITY


class Spotter:
    """Finds keywords in 16 kHz mono audio, however it is cut into chunks. Starts no thread.

    `model` is a `.kws` file, a shipped model's name, or a loaded `Model`. `hop` is the time in
    seconds between windows, 0.1 to 0.5: shorter answers sooner and costs more CPU. `sensitivity`
    runs from 0 (fewest false accepts) to 1 (fewest misses).
    """

    def __init__(
        self,
        model: Model | str | PathLike[str] = "default",
        *,
        hop: float | None = None,
        sensitivity: float = DEFAULT_SENSITIVITY,
        backend: str = "litert",
    ) -> None:
        self.model = model if isinstance(model, Model) else Model.load(model)
        network = open_network(self.model, backend)
        self._detector = WindowDetector(self.model, network, hop, sensitivity)
        self._scanner = Scanner([self._detector])
        self.smoothing = self._detector.smoothing

    @property
    def on_candidate(self) -> Callable[[Candidate], None] | None:
        """Is shown what the smoother is."""
        return self._detector.on_candidate

    @on_candidate.setter
    def on_candidate(self, observer: Callable[[Candidate], None] | None) -> None:
        self._detector.on_candidate = observer

    @property
    def wanted_samples(self) -> int:
        """No detection can come until this many more samples are fed: a source may sleep."""
        return self._scanner.wanted_samples

    def feed(self, samples: Samples) -> list[Detection]:
        """Take int16 or float samples, of any length, and return the words that they complete."""
        return self._scanner.feed(samples)

    def flush(self) -> list[Detection]:
        """End the audio: return the last detections, and reset."""
        return self._scanner.flush()

    def reset(self) -> None:
        """Forget all audio and start again at time zero."""
        self._scanner.reset()
