"""What can honestly be said of a learned model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kws.data.takes import Take
from kws.evaluation.estimates import Estimate, share
from kws.learning.synthetic import SYNTHESIZED

NOISY_TRIES = 4  # of each take
_ENOUGH_TAKES = 10


class Try(NamedTuple):
    take: Take
    quiet: bool  # it was caught
    noisy: int  # the times that it was


class Recall(NamedTuple):
    quiet: Estimate
    noisy: Estimate

    @classmethod
    def of(cls, tries: Sequence[Try]) -> Recall:
        return cls(
            share(sum(one.quiet for one in tries), len(tries)),
            share(sum(one.noisy for one in tries), NOISY_TRIES * len(tries)),
        )


@dataclass(frozen=True)
class WordReport:
    word: str
    sounds: str  # its pronunciation
    tries: list[Try]  # each by templates that were fitted without that take
    short: bool  # it was given more false accepts than were asked for, or it would be deaf

    @property
    def recorded(self) -> bool:
        return bool(self.tries) and self.tries[0].take.path != SYNTHESIZED

    def __str__(self) -> str:
        lines = [f"{self.word!r}: {self._recall()}", f"It is listened for as {self.sounds}."]
        if self.short:
            lines.append("It is too like other speech to be reliable without a wake word.")
        return "\n  ".join(lines)

    def _recall(self) -> str:
        if not self.tries:
            return "made from its text, and not tried."
        quiet, noisy = Recall.of(self.tries)
        heard = (
            f"caught {quiet.count} of {quiet.total:.0f} takes that it was not taught, and "
            f"{noisy.value:.0%} of them in noise."
        )
        if not self.recorded:
            return f"{heard} They were synthesized, which says little about real voices."
        return f"{heard} On takes like these, expect {quiet.low:.0%} to {quiet.high:.0%}."


@dataclass(frozen=True)
class LearningReport:
    words: list[WordReport]
    aimed_per_hour: float  # for each word
    on_speech: Estimate | None  # false accepts an hour
    still_firing: int  # places in the `unknown` recordings
    comparison: str = ""  # with the model that it replaces
    tuned: bool = False  # its network was fine-tuned

    def __str__(self) -> str:
        lines = [*map(str, self.words)]
        if self.tuned:
            lines.append("Those takes were tried before fine-tuning, which then used them all.")
        lines.append(self._about_speech())
        if self.still_firing:
            lines.append(
                f"{self.still_firing} sounds in `unknown` are so like a word that they fire."
            )
        return "\n".join([*lines, *filter(None, [self.comparison]), f"Next: {self._advice()}"])

    def _about_speech(self) -> str:
        if (found := self.on_speech) is None:
            return (
                f"False accepts: the thresholds aim at {self.aimed_per_hour:.2g} an hour of speech "
                "for each word. No speech has been tried."
            )
        return (
            f"False accepts: {found.count} in {found.total * 60:.0f} minutes of your speech, on "
            f"which the thresholds were also set. Expect up to {found.high:.1f} an hour."
        )

    def _advice(self) -> str:
        for word in self.words:
            if not word.recorded:
                return f"record 10 takes of {word.word!r} with `kws record`, and learn from both."
        for word in self.words:
            if len(word.tries) < _ENOUGH_TAKES or Recall.of(word.tries).quiet.value < 0.95:
                return (
                    f"record more takes of {word.word!r}: by everyone who will use it, near and "
                    "far, fast and slow."
                )
        if self.on_speech is None:
            return (
                "add an hour of ordinary speech or radio with --speech, to measure false accepts."
            )
        return "use it with `kws listen --save DIR`, sort the mistakes, and learn again."
