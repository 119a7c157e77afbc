"""One event for an utterance that several detectors hear."""

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from kws.events import Detection, Sighting
from kws.frontend import in_samples
from kws.vocabulary import label_words

WAIT_S = 0.6  # after a word's end, by when the other detectors have decided on it
WAIT_S_PER_WORD = 0.5  # by which another detector's phrase goes on from it
_REMEMBERED = 8


class _Claim(NamedTuple):
    detector: int
    sighting: Sighting
    due: int  # a sample

    @property
    def label(self) -> str:
        return self.sighting.detection.label

    def rivals(self, other: _Claim) -> bool:
        """A detector has already chosen between its own words."""
        one, two = self.sighting, other.sighting
        overlap_s = min(one.end - two.start, two.end - one.start)
        return self.detector != other.detector and in_samples(overlap_s) > 0

    def contains(self, other: _Claim) -> bool:
        return _words_after(other.label, self.label) is not None

    def explains(self, other: _Claim) -> bool:
        """The other is one of its words, or a faint, shorter one in the same place."""
        fainter = other.sighting.eased and len(other.label) < len(self.label)
        return self.rivals(other) and (self.contains(other) or fainter)

    def beats(self, other: _Claim) -> bool:
        if self.contains(other) or other.contains(self):
            return self.contains(other)
        return self._strength > other._strength

    @property
    def _strength(self) -> tuple[bool, int, float]:
        """A longer word explains more of the sound, and is less often heard by chance."""
        return not self.sighting.eased, len(self.label), self.sighting.detection.score


class Arbiter:
    """Holds a word back only while another detector may yet offer one that beats it."""

    def __init__(self, labels: Sequence[Sequence[str]]) -> None:
        """`labels` has the words of each detector."""
        self._labels = labels
        self.reset()

    def reset(self) -> None:
        self._held: list[_Claim] = []
        self._reported: deque[_Claim] = deque(maxlen=_REMEMBERED)
        self._unwanted: deque[_Claim] = deque(maxlen=_REMEMBERED)

    @property
    def holding(self) -> bool:
        return bool(self._held)

    def offer(self, detector: int, sighting: Sighting, urgent: bool = False) -> None:
        claim = _Claim(detector, sighting, 0 if urgent else self._due(detector, sighting))
        rivals = [*filter(claim.rivals, self._held)]
        if (
            all(map(claim.beats, rivals))
            and not any(map(claim.rivals, self._reported))
            and not any(one.explains(claim) for one in self._unwanted)
        ):
            self._held = [*(held for held in self._held if held not in rivals), claim]

    def veto(self, detector: int, sighting: Sighting) -> None:
        """A phrase that is switched off must not be reported as a part of it."""
        claim = _Claim(detector, sighting, 0)
        self._unwanted.append(claim)
        self._held = [one for one in self._held if not claim.explains(one)]

    def release(self, now: float, everything: bool = False) -> list[Sighting]:
        """The words that are decided at `now`, in order. One that is due frees those before it."""
        sample = in_samples(now)
        due = [at for at, claim in enumerate(self._held, 1) if everything or claim.due <= sample]
        count = max(due, default=0)
        decided, self._held = self._held[:count], self._held[count:]
        self._reported += decided
        return [
            one._replace(detection=Detection(one.detection.label, now, one.detection.score))
            for _, one, _ in decided
        ]

    def _due(self, detector: int, sighting: Sighting) -> int:
        label = sighting.detection.label
        stronger = [
            other
            for index, labels in enumerate(self._labels)
            if index != detector
            for other in labels
            if sighting.eased or len(other) > len(label)
        ]
        if not stronger:
            return 0
        words = max(_words_after(label, other) or 0 for other in stronger)
        return in_samples(sighting.end + WAIT_S + WAIT_S_PER_WORD * words)


def _words_after(part: str, phrase: str) -> int | None:
    """How many words of a longer `phrase` follow `part`, if it is in there."""
    inner, outer = label_words(part), label_words(phrase)
    spare = len(outer) - len(inner)
    places = (at for at in range(spare + 1) if spare and outer[at : at + len(inner)] == inner)
    return next((spare - at for at in places), None)
