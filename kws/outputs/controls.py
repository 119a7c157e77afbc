"""All that remote control can change: whether the microphone is muted, and the sensitivity."""

import logging
from abc import ABC, abstractmethod
from typing import ClassVar

from kws.audio.microphone import Microphone
from kws.spotter import Spotter

log = logging.getLogger(__name__)


class Control(ABC):
    """A setting as text, which may also change locally. `set` is called on the network's thread."""

    name: ClassVar[str]
    expected: ClassVar[str]  # the commands that it takes, for a message
    component: ClassVar[str]  # the kind of entity in Home Assistant
    appearance: ClassVar[dict[str, object]]

    @abstractmethod
    def state(self) -> str: ...

    @abstractmethod
    def set(self, command: str) -> None:
        """Raises ValueError, and changes nothing, unless the command is `expected`."""


class MuteSwitch(Control):
    name, expected, component = "mute", "ON or OFF", "switch"
    appearance: ClassVar[dict[str, object]] = {"icon": "mdi:microphone-off"}

    def __init__(self, microphone: Microphone) -> None:
        self._microphone = microphone
        self._actions = {"ON": microphone.mute, "OFF": microphone.resume}

    def state(self) -> str:
        return "ON" if self._microphone.is_muted else "OFF"

    def set(self, command: str) -> None:
        if (state := command.upper()) not in self._actions:
            raise ValueError(command)
        self._actions[state]()
        log.info("mute set to %s by remote control", state)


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
