"""The whole device path behind one object."""

from collections.abc import Callable
from os import PathLike

from kws.arrays import Samples
from kws.backends import open_network
from kws.detectors.smoother import Candidate, Smoother
from kws.events import Detection
from kws.model import Model
from kws.scanner import Scanner
from kws.smoothing import DEFAULT_SENSITIVITY
from kws.windows import Grid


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
        self.smoothing = self.model.smoothing.at_sensitivity(sensitivity)
        grid = Grid.of(self.model.frontend, self.model.hop_s if hop is None else hop)
        network = open_network(self.model, backend)
        self._scanner = Scanner(self.model.frontend, network, grid, self.smoothing)
        self.on_candidate: Callable[[Candidate], None] | None = None  # sees what smoothing sees
        self.reset()

    @property
    def wanted_samples(self) -> int:
        """No detection can come until this many more samples are fed: a source may sleep."""
        return self._scanner.wanted_samples

    def feed(self, samples: Samples) -> list[Detection]:
        """Take int16 or float samples, of any length, and return the words that they complete."""
        candidates = self._scanner.feed(samples)
        return self._smooth(candidates) if candidates else []

    def flush(self) -> list[Detection]:
        """End the audio: return the last detections, and reset."""
        detections = self._smooth(self._scanner.flush())
        self.reset()
        return detections

    def reset(self) -> None:
        """Forget all audio and start again at time zero."""
        self._scanner.reset()
        self._smoother = Smoother(self.model.keywords, self.smoothing)

    def _smooth(self, candidates: list[Candidate]) -> list[Detection]:
        if self.on_candidate:
            for candidate in candidates:
                self.on_candidate(candidate)
        return [found for found in map(self._smoother.push, candidates) if found]
