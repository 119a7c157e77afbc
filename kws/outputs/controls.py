"""All that remote control can change: whether the microphone is muted, and the sensitivity."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from kws.arrays import Floats
from kws.audio.capture import BACKLOG_S
from kws.frontend import RATE_HZ
from kws.spotter import Spotter

log = logging.getLogger(__name__)

# Sound that was captured before a mute may still be in the backlog, or in the resampler.
_IN_FLIGHT_SAMPLES = round((BACKLOG_S + 1) * RATE_HZ)


class Control(ABC):
    """A setting as text. `set` is called on the network's thread."""

    name: ClassVar[str]
    expected: ClassVar[str]  # the commands that it takes, for a message
    component: ClassVar[str]  # the kind of entity in Home Assistant
    appearance: ClassVar[dict[str, object]]

    @abstractmethod
    def state(self) -> str: ...

    @abstractmethod
    def set(self, command: str) -> None:
        """Raises ValueError, and changes nothing, unless the command is `expected`."""

    def changed_by(self, samples: Floats) -> bool:
        """Take a block of audio, and say whether it has shown the state to be another."""
        return False


class MuteSwitch(Control):
    """A muted microphone gives exact zeros, so sound shows that something else has resumed it."""

    name, expected, component = "mute", "ON or OFF", "switch"
    appearance: ClassVar[dict[str, object]] = {"icon": "mdi:microphone-off"}

    def __init__(self, mute: Callable[[], None], resume: Callable[[], None]) -> None:
        self._actions = {"ON": mute, "OFF": resume}
        self._state = "OFF"
        self._samples_since_set = 0
        self._lock = threading.Lock()

    def state(self) -> str:
        return self._state

    def set(self, command: str) -> None:
        if (state := command.upper()) not in self._actions:
            raise ValueError(command)
        with self._lock:
            self._actions[state]()
            self._state, self._samples_since_set = state, 0
        log.info("mute set to %s by remote control", state)

    def changed_by(self, samples: Floats) -> bool:
        with self._lock:
            settled = self._samples_since_set >= _IN_FLIGHT_SAMPLES
            self._samples_since_set += len(samples)
            if resumed := self._state == "ON" and settled and bool(samples.any()):
                self._state = "OFF"
        return resumed


class SensitivitySlider(Control):
    name, expected, component = "sensitivity", "a number from 0 to 1", "number"
    appearance: ClassVar[dict[str, object]] = {
        "min": 0,
        "max": 1,
        "step": 0.05,
        "mode": "slider",
        "entity_category": "config",
    }

    def __init__(self, spotter: Spotter) -> None:
        self._spotter = spotter

    def state(self) -> str:
        return f"{self._spotter.sensitivity():g}"

    def set(self, command: str) -> None:
        if not 0 <= (value := float(command)) <= 1:
            raise ValueError(command)
        self._spotter.set_sensitivity(value)
        log.info("sensitivity set to %g by remote control", value)


CONTROLS: tuple[type[Control], ...] = (MuteSwitch, SensitivitySlider)
