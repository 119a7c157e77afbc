"""The last stage: what the detectors sight to what is reported, and how they listen meanwhile."""

from collections.abc import Callable, Sequence

from kws.arbiter import Arbiter
from kws.arming import Arming
from kws.detectors.base import Detector
from kws.events import Detection, Sighting
from kws.vocabulary import Tuning, Vocabulary


class EverySighting:
    """Stands in for a `Decider` where detectors are measured on their own."""

    idle = True

    def prepare(self) -> None:
        pass

    def decide(
        self, sightings: Sequence[tuple[int, Sighting]], now: float, sample: int | None
    ) -> list[Detection]:
        return [sighting.detection for _, sighting in sightings]

    def reset(self) -> None:
        pass


class Decider:
    """A word that is switched off is still listened for, or it would be heard as a similar one."""

    def __init__(self, detectors: Sequence[Detector], words: Vocabulary, arming: Arming) -> None:
        self._detectors, self._words, self._arming = detectors, words, arming
        self._arbiter = Arbiter([detector.labels for detector in detectors])
        self._now = 0.0
        self.idle = True  # until the next sighting, `decide` has nothing to do

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        self._near_miss_observer = observer
        for detector in self._detectors:
            detector.watch_near_misses(self._near_miss)

    def prepare(self) -> None:
        """Before a step, so that only the thread that feeds ever touches a detector."""
        if self._words.changed:
            self._words.changed = False
            for detector in self._detectors:
                admitted = filter(self._arming.admits, detector.labels)
                detector.tune({label: self._tuning(label) for label in admitted})

    def decide(
        self, sightings: Sequence[tuple[int, Sighting]], now: float, sample: int | None
    ) -> list[Detection]:
        """Take a step's sightings, each with the index of its detector.

        `sample` is how far the scan has got, padding included, or None once it has ended.
        """
        self._now = now
        arbiter, arming = self._arbiter, self._arming
        for index, sighting in sightings:
            if self._wanted(label := sighting.detection.label):
                arbiter.offer(index, sighting, urgent=label in arming.wake_words)
            else:
                arbiter.veto(index, sighting)
        was_armed, decided = arming.armed, arbiter.release(now, everything=sample is None)
        wanted = [one for one in decided if self._wanted(one.detection.label)]
        for sighting in wanted:
            arming.hear(sighting.detection)
            if sighting.detection.label in arming.wake_words and sample is not None:
                for detector in self._detectors:
                    detector.listen_from(sighting.end, sample)
        if not arbiter.holding:
            arming.expire(now)
        if arming.armed != was_armed:
            self._words.changed = True
        self.idle = not (arming.armed or arbiter.holding)
        if not self.idle and sample is not None:
            for detector in self._detectors:
                detector.hurry(sample)
        return [sighting.detection for sighting in wanted]

    def reset(self) -> None:
        self._arbiter.reset()
        self._words.changed = True
        self._arming.disarm(self._now)

    def _tuning(self, label: str) -> Tuning:
        expected = self._arming.armed and label not in self._arming.wake_words
        return Tuning(self._words.sensitivity_of(label), expected)

    def _wanted(self, label: str) -> bool:
        return self._words.is_enabled(label) and self._arming.admits(label)

    def _near_miss(self, near: Detection) -> None:
        if self._wanted(near.label):
            self._near_miss_observer(near)
