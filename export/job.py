"""What an export starts from: the networks and words of a lineup, and how they are to listen."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from kws.arming import DEFAULT_WAKE_S, Arming
from kws.backends import open_network
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd
from kws.graph import Graph
from kws.lineup import Lineup
from kws.phones.keywords import Keyword
from kws.phones.network import BLOCK_FRAMES, PhoneModel, PhoneStream
from kws.smoothing import DEFAULT_SENSITIVITY, Smoothing
from kws.vocabulary import Vocabulary
from kws.window_model import WindowModel
from kws.windows import Grid

DEFAULT_SPARE_PHONES = 64
_MOST_SPARE_PHONES = 4096
_LONGEST_WAKE_S = 24 * 3600


@dataclass(frozen=True)
class WindowPart:
    model: WindowModel
    grid: Grid
    smoothings: tuple[Smoothing, ...]  # at each keyword's own sensitivity

    @property
    def tflite(self) -> bytes:
        return self.model.tflite

    @cached_property
    def graph(self) -> Graph:
        return Graph.read(self.tflite)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.labels

    @property
    def threshold_sums(self) -> tuple[list[int], list[int]]:
        quiet, speech = (
            [one.threshold_sums[in_speech][index] for index, one in enumerate(self.smoothings)]
            for in_speech in (0, 1)
        )
        return quiet, speech


@dataclass(frozen=True)
class PhonePart:
    model: PhoneModel
    keywords: tuple[Keyword, ...]  # several may have one label
    spare_phones: int

    @property
    def tflite(self) -> bytes:
        return self.model.networks["litert"]

    @cached_property
    def graph(self) -> Graph:
        return Graph.read(self.tflite)

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(keyword.label for keyword in self.keywords))

    @property
    def macs_per_s(self) -> int:
        return self.graph.macs * RATE_HZ // (BLOCK_FRAMES * self.model.frontend.step_samples)


@dataclass(frozen=True)
class Job:
    lineup: Lineup
    prefix: str = "kws"  # of every C name and file
    hop_s: float | None = None
    sensitivity: float | Mapping[str, float] = DEFAULT_SENSITIVITY
    wake_seconds: float = DEFAULT_WAKE_S
    tunable: bool = False  # firmware may change the settings, even of a window model on its own
    spare_phones: int = DEFAULT_SPARE_PHONES  # for the keywords that firmware adds

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", self.prefix):
            raise KwsError(
                f"{self.prefix!r} cannot begin a C name: use a lower-case letter, "
                "then up to 23 more letters, digits or underscores"
            )
        Arming(self.lineup.wake_words, self.wake_seconds)  # refuses what kws listen does
        if self.wake_seconds > _LONGEST_WAKE_S:
            raise KwsError(f"an export's wake word arms for at most {_LONGEST_WAKE_S} seconds")
        if not 0 <= self.spare_phones <= _MOST_SPARE_PHONES:
            raise KwsError(f"an export has room for at most {_MOST_SPARE_PHONES} spare phones")

    def check_networks(self) -> None:
        for window in self.lineup.windows:
            open_network(window)
        for group in self.lineup.groups:
            PhoneStream(group.model, "litert")
        if not all(part.model.frontend.matches(self.frontend) for part in self.parts):
            raise KwsError(
                "these models and keywords have different front ends, and an export has one: "
                "export them separately, each with its own --prefix"
            )

    @cached_property
    def words(self) -> Vocabulary:
        return Vocabulary(self.lineup.labels, self.lineup.wake_words, self.sensitivity)

    @cached_property
    def windows(self) -> list[WindowPart]:
        return [
            WindowPart(
                model,
                Grid.of(model.frontend, model.hop_s if self.hop_s is None else self.hop_s),
                tuple(
                    model.smoothing.at_sensitivity(self.words.sensitivity_of(label))
                    for label in model.keywords
                ),
            )
            for model in self.lineup.windows
        ]

    @cached_property
    def phones(self) -> list[PhonePart]:
        """Only the shipped network comes with the tables that make a keyword from its phones."""
        parts = []
        for model, keywords in self.lineup.groups:
            part, shipped = PhonePart(model, tuple(keywords), 0), PhoneModel.load_whole()
            if model.matches(shipped, "litert"):
                part = replace(part, model=shipped, spare_phones=self.spare_phones)
            parts.append(part)
        return parts

    @property
    def parts(self) -> list[WindowPart | PhonePart]:
        """One for each detector, in their order."""
        return [*self.windows, *self.phones]

    @property
    def frontend(self) -> FrontEnd:
        return self.parts[0].model.frontend

    @property
    def needs_decider(self) -> bool:
        """A window model on its own reports all that it finds, in less flash."""
        alone = [window.keywords for window in self.lineup.windows] == [self.words.labels]
        return self.tunable or not alone or bool(self.lineup.groups or self.lineup.wake_words)

    @property
    def credits(self) -> list[str]:
        provenances = [*(one.provenance for one in self.lineup.windows), *self.lineup.provenances]
        trained = (line for one in provenances for line in one.get("credits", []))
        heard = (line for part in self.phones for line in part.model.credits)
        return [*dict.fromkeys([*trained, *heard])]
