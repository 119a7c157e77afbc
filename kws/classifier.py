"""One label for one clip."""

from collections.abc import Callable
from functools import partial

from kws.arrays import Floats
from kws.backends import open_network
from kws.labels import UNKNOWN
from kws.model import Model
from kws.scores import SCORE_STEPS, decode
from kws.spotter import Spotter
from kws.window_model import WindowModel
from kws.windows import SHORTEST_HOP_S, fit_clip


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


def open_classifier(model: Model, backend: str = "litert") -> Callable[[Floats], tuple[str, float]]:
    """From a clip to one of `model.labels`, and its score."""
    if window := model.whole_window:
        return Classifier(window, backend)
    return partial(_detected, Spotter(model, hop=SHORTEST_HOP_S, backend=backend))


def _detected(spotter: Spotter, samples: Floats) -> tuple[str, float]:
    """A search gives no score to a word that it does not find, so `unknown` has none."""
    centred = samples - samples.mean() if len(samples) else samples  # DC would click
    found = [(one.label, one.score) for one in spotter.feed(centred) + spotter.flush()]
    return max(found, key=lambda one: one[1], default=(UNKNOWN, 0.0))
