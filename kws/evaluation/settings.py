"""What is listened for, and how."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from kws.labels import OTHER_WORDS
from kws.model import Model
from kws.smoothing import DEFAULT_SENSITIVITY
from kws.spotter import Spotter
from kws.window_model import WindowModel


@dataclass(frozen=True)
class Settings:
    models: Sequence[Model] = ()
    keywords: Sequence[str] = ()
    hop_s: float | None = None
    sensitivity: float | Mapping[str, float] = DEFAULT_SENSITIVITY
    backend: str = "litert"

    @classmethod
    def load(
        cls,
        model: Sequence[str],
        keywords: Sequence[str],
        hop: float | None,
        sensitivity: Mapping[str, float],
        backend: str,
    ) -> Settings:
        """From the arguments of `Spotter`, as the command line gives them."""
        models = [Model.load(name) for name in model or ([] if keywords else ["default"])]
        if hop is None and len(models) == 1 and not keywords and models[0].window:
            hop = models[0].window.hop_s
        by_word = {OTHER_WORDS: DEFAULT_SENSITIVITY, **sensitivity}
        return cls(
            models, keywords, hop, by_word if len(by_word) > 1 else by_word[OTHER_WORDS], backend
        )

    @property
    def only_model(self) -> Model | None:
        """The model, if nothing else listens: only then has a clip one likeliest label."""
        return self.models[0] if len(self.models) == 1 and not self.keywords else None

    @property
    def only_window(self) -> WindowModel | None:
        """The window classifier, if nothing else listens and all its words are reported."""
        return self.only_model.whole_window if self.only_model else None

    @property
    def windows(self) -> list[WindowModel]:
        return [model.window for model in self.models if model.window]

    @cached_property
    def spotter(self) -> Spotter:
        return Spotter(
            self.models,
            keywords=self.keywords,
            hop=self.hop_s,
            sensitivity=self.sensitivity,
            backend=self.backend,
        )
