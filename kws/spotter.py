"""The whole device path behind one object."""

from collections.abc import Callable, Iterable, Mapping

from kws.arming import DEFAULT_WAKE_S, Arming
from kws.arrays import Samples
from kws.decider import Decider
from kws.events import ArmingChange, Detection
from kws.lineup import ModelSource, Words, line_up
from kws.scanner import Scanner
from kws.smoothing import DEFAULT_SENSITIVITY
from kws.vocabulary import Vocabulary


class Spotter:
    """Finds keywords in 16 kHz mono audio, however it is cut into chunks. Starts no thread.

    `model` is a `.kws` file, a shipped model's name, a loaded `Model`, or a list of those.
    `keywords` are English texts to listen for. With neither, the model is `default`. `only` chooses
    among the models' words. With `wake`, the other words count only for `wake_seconds` after one of
    those, or after a command. `sensitivity` runs from 0 (fewest false accepts) to 1 (fewest
    misses); in a mapping by word, `"*"` is every other word. `hop` is the time in seconds between
    runs of a network, 0.1 to 0.5: shorter answers sooner and costs more CPU. At the default, 0.5,
    learned and typed keywords run theirs when one of them may be complete.
    """

    def __init__(
        self,
        model: ModelSource | Iterable[ModelSource] | None = None,
        *,
        keywords: Words = (),
        sensitivity: float | Mapping[str, float] = DEFAULT_SENSITIVITY,
        wake: Words = (),
        wake_seconds: float = DEFAULT_WAKE_S,
        only: Words = (),
        hop: float | None = None,
        backend: str = "litert",
    ) -> None:
        lineup = line_up(model, keywords, wake, only, backend)
        detectors = lineup.detectors(hop, backend)
        self._words = Vocabulary(lineup.labels, lineup.wake_words, sensitivity)
        self._arming = Arming(lineup.wake_words, wake_seconds)
        self._decider = Decider(detectors, self._words, self._arming)
        self._scanner = Scanner(detectors, self._decider)

    @property
    def labels(self) -> tuple[str, ...]:
        """Of every word that it can report, whether or not that is enabled."""
        return self._words.labels

    @property
    def wake_words(self) -> tuple[str, ...]:
        return self._words.wake_words

    @property
    def armed(self) -> bool:
        return self._arming.armed

    def sensitivity(self, word: str | None = None) -> float:
        return self._words.sensitivity(word)

    def set_sensitivity(self, value: float, word: str | None = None) -> None:
        """Of `word`, or else of every word that has none of its own. Any thread may call it."""
        self._words.set_sensitivity(value, word)

    def disable(self, word: str) -> None:
        """Report `word` no more, until `enable`. Any thread may call either."""
        self._words.switch(word, False)

    def enable(self, word: str) -> None:
        self._words.switch(word, True)

    def watch_arming(self, observer: Callable[[ArmingChange], None]) -> None:
        """From now on, call `observer` when a wake word arms the commands, and when that ends."""
        self._arming.observers.append(observer)

    def watch_near_misses(self, observer: Callable[[Detection], None]) -> None:
        """From now on, also show `observer` what lower thresholds would detect."""
        self._decider.watch_near_misses(observer)

    @property
    def wanted_samples(self) -> int:
        """No detection can come until this many more samples are fed: a source may sleep."""
        return self._scanner.wanted_samples

    def feed(self, samples: Samples) -> list[Detection]:
        """Take int16 or float samples, of any length, and return the words that they complete."""
        return self._scanner.feed(samples)

    def flush(self) -> list[Detection]:
        """End the audio: return the last detections, and reset."""
        return self._scanner.flush()

    def reset(self) -> None:
        """Forget all audio and start again at time zero."""
        self._scanner.reset()
