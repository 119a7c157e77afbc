"""One label for one clip."""

from kws.arrays import Floats
from kws.backends import open_network
from kws.scores import SCORE_STEPS, decode
from kws.window_model import WindowModel
from kws.windows import fit_clip


class Classifier:
    def __init__(self, model: WindowModel, backend: str = "litert") -> None:
        self._model = model
        self._network = open_network(model, backend)

    def __call__(self, samples: Floats) -> tuple[str, float]:
        """The likeliest label, and its score, for the loudest window of 16 kHz mono audio."""
        window = fit_clip(samples, self._model.window_samples)
        scores = decode(self._network(self._model.frontend.features(window)))
        best = max(scores)
        return self._model.labels[scores.index(best)], best / SCORE_STEPS
