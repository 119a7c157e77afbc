"""The words of a spotter: what each is for, and the settings that may change while it runs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from kws.errors import KwsError
from kws.labels import OTHER_WORDS, caseless
from kws.smoothing import DEFAULT_SENSITIVITY, decades

_NAMED_IN_ERRORS = 20


class Tuning(NamedTuple):
    """How a detector is to listen for one word."""

    sensitivity: float = DEFAULT_SENSITIVITY
    armed: bool = False  # a command is expected, so its threshold is eased


def find_label(word: str, labels: Sequence[str]) -> str | None:
    """Case and spacing do not matter, and a folder's underscore is a space."""
    if word in labels:
        return word
    wanted = label_words(word)
    return next((label for label in labels if label_words(label) == wanted), None)


def known_label(word: str, labels: Sequence[str]) -> str:
    if not isinstance(word, str) or (label := find_label(word, labels)) is None:
        more = ", ..." * (len(labels) > _NAMED_IN_ERRORS)
        raise KwsError(
            f"there is no word {word!r}: use {', '.join(labels[:_NAMED_IN_ERRORS])}{more}"
        )
    return label


def label_words(label: str) -> tuple[str, ...]:
    words = (word.strip(",.!?") for word in caseless(label).replace("_", " ").split())
    return tuple(words)


class Vocabulary:
    """Any thread may change it: each change is one assignment, after which `changed` is set."""

    def __init__(
        self,
        labels: Iterable[str],
        wake_words: Iterable[str] = (),
        sensitivity: float | Mapping[str, float] = DEFAULT_SENSITIVITY,
    ) -> None:
        self.labels, self.wake_words = tuple(dict.fromkeys(labels)), tuple(wake_words)
        self._enabled = dict.fromkeys(self.labels, True)
        self._sensitivities: dict[str | None, float] = {None: DEFAULT_SENSITIVITY}
        self.changed = True
        given = sensitivity if isinstance(sensitivity, Mapping) else {OTHER_WORDS: sensitivity}
        for word, value in given.items():
            self.set_sensitivity(value, word)

    def set_sensitivity(self, value: float, word: str | None = None) -> None:
        try:
            decades(value)
        except TypeError:
            raise KwsError(f"a sensitivity is a number from 0 to 1, not {value!r}") from None
        self._sensitivities[self._key(word)] = float(value)
        self.changed = True

    def sensitivity(self, word: str | None = None) -> float:
        return self.sensitivity_of(self._key(word))

    def sensitivity_of(self, label: str | None) -> float:
        """For any exact label, also that of a model's word which is left out."""
        return self._sensitivities.get(label, self._sensitivities[None])

    def switch(self, word: str, enabled: bool) -> None:
        self._enabled[known_label(word, self.labels)] = enabled

    def is_enabled(self, label: str) -> bool:
        return self._enabled.get(label, False)

    def _key(self, word: str | None) -> str | None:
        return None if word is None or word == OTHER_WORDS else known_label(word, self.labels)
