"""The whole device path behind one object."""

import logging
from collections.abc import Callable, Iterable
from os import PathLike

from kws.arrays import Samples
from kws.backends import open_network
from kws.detectors.base import Detector
from kws.detectors.window import WindowDetector
from kws.events import Detection
from kws.model import Model
from kws.scanner import Scanner
from kws.smoothing import DEFAULT_SENSITIVITY

log = logging.getLogger(__name__)


class Spotter:
    """Finds keywords in 16 kHz mono audio, however it is cut into chunks. Starts no thread.

    `model` is a `.kws` file, a shipped model's name, or a loaded `Model`. `keywords` are English
    texts to listen for. With neither, the model is `default`. `hop` is the time in seconds between
    a model's windows, 0.1 to 0.5: shorter answers sooner and costs more CPU. `sensitivity` runs
    from 0 (fewest false accepts) to 1 (fewest misses).
    """

    def __init__(
        self,
        model: Model | str | PathLike[str] | None = None,
        *,
        keywords: str | Iterable[str] = (),
        hop: float | None = None,
        sensitivity: float = DEFAULT_SENSITIVITY,
        backend: str = "litert",
    ) -> None:
        texts = [keywords] if isinstance(keywords, str) else list(keywords)
        self._detectors: list[Detector] = []
        if model is not None or not texts:
            if not isinstance(model, Model):
                model = Model.load("default" if model is None else model)
            network = open_network(model, backend)
            self._detectors.append(WindowDetector(model, network, hop, sensitivity))
        if texts:
            self._detectors.append(_typed(texts, backend, sensitivity))
        self._scanner = Scanner(self._detectors)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of every word that it can report."""
        return tuple(dict.fromkeys(label for one in self._detectors for label in one.labels))

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        """From now on, also show `observer` what lower thresholds would detect."""
        for detector in self._detectors:
            detector.watch_near_misses(observer)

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


def _typed(texts: list[str], backend: str, sensitivity: float) -> Detector:
    # Imported here, so that listening to a model alone starts no later.
    from kws.detectors.phones import PhoneDetector
    from kws.phones.keywords import advice, typed_keywords
    from kws.phones.network import PhoneModel

    model = PhoneModel.load(backend)
    keywords = typed_keywords(texts, model.thresholds)
    for line in advice(keywords):
        log.warning("%s", line)
    return PhoneDetector(model, keywords, backend, sensitivity)
