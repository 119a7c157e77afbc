"""A device's MQTT topics, and the messages that introduce it to Home Assistant."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from kws import __version__
from kws.outputs.controls import CONTROLS, Control

_AS_EVENT = "{{ {'event_type': value_json.label, 'score': value_json.score} | to_json }}"


@dataclass(frozen=True)
class Topics:
    name: str

    @property
    def node(self) -> str:
        return f"kws-{_as_level(self.name)}"

    @property
    def detection(self) -> str:
        return f"kws/{_as_level(self.name)}/detection"

    @property
    def status(self) -> str:
        return f"kws/{_as_level(self.name)}/status"

    def state(self, control: Control) -> str:
        return f"kws/{_as_level(self.name)}/{control.name}"

    def command(self, control: Control) -> str:
        return f"{self.state(control)}/set"

    def config_filters(self, prefix: str) -> list[str]:
        """Match each config that another run may have left and this one may not have."""
        optional = [("device_automation", "+"), *((c.component, c.name) for c in CONTROLS)]
        return [self._config(prefix, *each) for each in optional] if prefix else []

    def discovery(
        self, prefix: str, keywords: Sequence[str], controls: Sequence[Control] = ()
    ) -> dict[str, str]:
        """By topic: a device trigger for each word, and the device's entities."""
        device = {"identifiers": [self.node], "name": f"kws {self.name}", "sw_version": __version__}
        configs: dict[tuple[str, str], dict[str, object]] = {
            ("device_automation", _as_level(word)): {
                "automation_type": "trigger",
                "type": "heard",
                "subtype": word,
                "topic": self.detection,
                "value_template": "{{ value_json.label }}",
                "payload": word.replace("{", "{{ '{' }}"),  # it is read as a template
            }
            for word in keywords
        }
        for (component, item), config in self._entities(keywords, controls).items():
            configs[component, item] = config | {"unique_id": f"{self.node}-{item}"}
        return {
            self._config(prefix, *key): json.dumps(config | {"device": device})
            for key, config in configs.items()
        }

    def _entities(
        self, keywords: Sequence[str], controls: Sequence[Control]
    ) -> dict[tuple[str, str], dict[str, object]]:
        entities: dict[tuple[str, str], dict[str, object]] = {
            ("binary_sensor", "status"): {
                "device_class": "connectivity",
                "state_topic": self.status,
                "payload_on": "online",
                "payload_off": "offline",
            },
            # Always available: on coming back, an automation would act on the last word again.
            ("event", "word"): {
                "name": "Last word",
                "icon": "mdi:account-voice",
                "state_topic": self.detection,
                "event_types": list(keywords),
                "value_template": _AS_EVENT,
            },
        }
        for control in controls:
            entities[control.component, control.name] = {
                "name": control.name.capitalize(),
                "availability_topic": self.status,
                "state_topic": self.state(control),
                "command_topic": self.command(control),
                **control.appearance,
            }
        return entities

    def _config(self, prefix: str, component: str, item: str) -> str:
        return f"{prefix}/{component}/{self.node}/{item}/config"


def _as_level(text: str) -> str:
    """One topic level in the characters that Home Assistant allows, different for each text."""
    return re.sub(r"[^A-Za-z0-9-]", lambda match: f"_{ord(match[0]):x}_", text)
