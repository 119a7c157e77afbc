"""The networks and words that a user's models, typed keywords and wake words come to."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from kws.backends import open_network
from kws.detectors.base import Detector
from kws.detectors.window import WindowDetector
from kws.errors import KwsError
from kws.model import Model
from kws.vocabulary import find_label, known_label
from kws.window_model import WindowModel

# Imported only for learned or typed keywords, so that listening to a window alone starts no later.
if TYPE_CHECKING:
    from kws.phones.sharing import KeywordGroup

log = logging.getLogger(__name__)

type ModelSource = Model | str | PathLike[str]
type Words = str | Iterable[str] | None


@dataclass(frozen=True)
class Lineup:
    windows: list[WindowModel]
    groups: list[KeywordGroup]  # one for each phone network
    labels: list[str]
    wake_words: list[str]
    provenances: list[dict[str, Any]]  # of the learned words, by model

    def detectors(self, hop_s: float | None, backend: str) -> list[Detector]:
        """The windows come first."""
        detectors: list[Detector] = [
            WindowDetector(window, open_network(window, backend), hop_s) for window in self.windows
        ]
        if self.groups:
            from kws.detectors.phones import PhoneDetector

            detectors += [PhoneDetector(*group, backend, hop_s) for group in self.groups]
        return detectors


def line_up(
    sources: ModelSource | Iterable[ModelSource] | None,
    keywords: Words = (),
    wake: Words = (),
    only: Words = (),
    backend: str = "litert",
) -> Lineup:
    texts, wake_texts, chosen = _texts(keywords), _texts(wake), _texts(only)
    given = [sources] if isinstance(sources, Model | str | PathLike) else list(sources or ())
    models = [*map(_loaded, dict.fromkeys(given or ([] if texts else ["default"])))]
    trained = [label for model in models for label in model.keywords]
    named = [*trained, *(text.partition("=")[0] for text in texts)]
    texts += [text for text in wake_texts if "=" in text or not find_label(text, named)]
    wake_names = [text.partition("=")[0] for text in wake_texts]
    learned = [keyword.label for model in models for keyword in model.learned]
    typed = _typed(texts, wake_names, learned, backend) if texts else None
    typed_labels = [keyword.label for keyword in typed.keywords] if typed else []

    labels = [*trained, *typed_labels]
    wake_words = [*dict.fromkeys(known_label(name, labels) for name in wake_names)]
    if chosen:
        kept = {known_label(word, labels) for word in chosen}
        if kept <= {*trained, *wake_words}:  # typed keywords were asked for by name already
            kept.update(typed_labels)
        labels = [label for label in labels if label in kept or label in wake_words]
    groups = _groups(models, typed, labels, backend) if learned or typed else []
    provenances = [model.provenance for model in models if model.learned]
    return Lineup([*_windows(models, labels)], groups, labels, wake_words, provenances)


def _texts(words: Words) -> list[str]:
    texts = [words] if isinstance(words, str) else list(words or ())
    for text in texts:
        if not isinstance(text, str):
            raise KwsError(f"a word is text, not {type(text).__name__}")
    return texts


def _loaded(source: ModelSource) -> Model:
    return source if isinstance(source, Model) else Model.load(source)


def _windows(models: Sequence[Model], labels: Sequence[str]) -> Iterator[WindowModel]:
    """Those that have a word to report. Of windows with the same network and words, the first."""
    windows: dict[tuple[tuple[str, ...], bytes], tuple[WindowModel, set[str]]] = {}
    for model in models:
        if window := model.window:
            key = window.keywords, window.tflite
            windows.setdefault(key, (window, set()))[1].update(model.window_keywords)
    for window, kept in windows.values():
        if not kept.isdisjoint(labels):
            # Words are dropped by label, so one that is not kept must not pass for a learned or
            # typed word of its name.
            taken = set(labels) - kept
            names = (f"{word}\0" if word in taken else word for word in window.keywords)
            yield replace(window, keywords=tuple(names))


def _typed(
    texts: list[str], wake_names: list[str], learned: list[str], backend: str
) -> KeywordGroup:
    """A text that names a learned word is one more way to say it."""
    from kws.phones.keywords import advice, typed_keywords
    from kws.phones.network import PhoneModel
    from kws.phones.sharing import KeywordGroup

    model = PhoneModel.load(backend)
    keywords = [
        replace(one, label=find_label(one.label, learned) or one.label)
        for one in typed_keywords(texts)
    ]
    commands = {
        one.label for one in keywords if wake_names and not find_label(one.label, wake_names)
    }
    for line in advice(keywords, commands):
        log.warning("%s", line)
    return KeywordGroup(model, keywords)


def _groups(
    models: Sequence[Model], typed: KeywordGroup | None, labels: Sequence[str], backend: str
) -> list[KeywordGroup]:
    from kws.phones.sharing import KeywordGroup, by_network

    groups = [KeywordGroup(model.phones, model.learned) for model in models if model.phones]
    return [
        group
        for group in by_network([*groups, typed] if typed else groups, backend)
        if any(keyword.label in labels for keyword in group.keywords)
    ]
