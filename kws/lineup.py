"""The detectors and words that a user's models, typed keywords and wake words come to."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TypeAlias

from kws.backends import open_network
from kws.detectors.base import Detector
from kws.detectors.window import WindowDetector
from kws.errors import KwsError
from kws.model import Model
from kws.vocabulary import find_label, known_label

log = logging.getLogger(__name__)

ModelSource: TypeAlias = Model | str | PathLike[str]
Words: TypeAlias = str | Iterable[str] | None


@dataclass(frozen=True)
class Lineup:
    detectors: list[Detector]
    labels: list[str]
    wake_words: list[str]


def line_up(
    sources: ModelSource | Iterable[ModelSource] | None,
    keywords: Words,
    wake: Words,
    only: Words,
    hop_s: float | None,
    backend: str,
) -> Lineup:
    texts, wake_texts, chosen = _texts(keywords), _texts(wake), _texts(only)
    given = [sources] if isinstance(sources, Model | str | PathLike) else list(sources or ())
    models = _distinct(given or ([] if texts else ["default"]))
    trained = [label for model in models for label in model.keywords]
    named = [*trained, *(text.partition("=")[0] for text in texts)]
    texts += [text for text in wake_texts if "=" in text or not find_label(text, named)]
    wake_names = [text.partition("=")[0] for text in wake_texts]
    typed = [_typed(texts, wake_names, backend)] if texts else []
    typed_labels = [label for detector in typed for label in detector.labels]

    labels = [*trained, *typed_labels]
    wake_words = [*dict.fromkeys(known_label(name, labels) for name in wake_names)]
    if chosen:
        kept = {known_label(word, labels) for word in chosen}
        if kept <= {*trained, *wake_words}:  # typed keywords were asked for by name already
            kept.update(typed_labels)
        labels = [label for label in labels if label in kept or label in wake_words]
    windows = [
        WindowDetector(model.window, open_network(model.window, backend), hop_s)
        for model in models
        if not set(model.keywords).isdisjoint(labels)
    ]
    return Lineup([*windows, *typed], labels, wake_words)


def _texts(words: Words) -> list[str]:
    texts = [words] if isinstance(words, str) else list(words or ())
    for text in texts:
        if not isinstance(text, str):
            raise KwsError(f"a word is text, not {type(text).__name__}")
    return texts


def _distinct(sources: Sequence[ModelSource]) -> list[Model]:
    """Of models with the same network and words, the first."""
    models: list[Model] = []
    for source in sources:
        model = source if isinstance(source, Model) else Model.load(source)
        if not any(
            (one.keywords, one.window.tflite) == (model.keywords, model.window.tflite)
            for one in models
        ):
            models.append(model)
    return models


def _typed(texts: list[str], wake_names: list[str], backend: str) -> Detector:
    # Imported here, so that listening to a model alone starts no later.
    from kws.detectors.phones import PhoneDetector
    from kws.phones.keywords import advice, typed_keywords
    from kws.phones.network import PhoneModel

    model = PhoneModel.load(backend)
    keywords = typed_keywords(texts, model.thresholds)
    commands = {
        one.label for one in keywords if wake_names and not find_label(one.label, wake_names)
    }
    for line in advice(keywords, commands):
        log.warning("%s", line)
    return PhoneDetector(model, keywords, backend)
