"""A device's MQTT topics, and the messages that introduce it to Home Assistant."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from kws import __version__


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

    def discovery(self, prefix: str, keywords: Sequence[str]) -> dict[str, str]:
        """By topic: a device trigger for each word, and a sensor that says whether we are up."""
        device = {"identifiers": [self.node], "name": f"kws {self.name}", "sw_version": __version__}
        configs: dict[tuple[str, str], dict[str, str]] = {
            ("device_automation", _as_level(word)): {
                "automation_type": "trigger",
                "type": "heard",
                "subtype": word,
                "topic": self.detection,
                "value_template": "{{ value_json.label }}",
                "payload": word,
            }
            for word in keywords
        }
        configs["binary_sensor", "status"] = {
            "unique_id": f"{self.node}-status",
            "device_class": "connectivity",
            "state_topic": self.status,
            "payload_on": "online",
            "payload_off": "offline",
        }
        return {
            f"{prefix}/{kind}/{self.node}/{item}/config": json.dumps(config | {"device": device})
            for (kind, item), config in configs.items()
        }


def _as_level(text: str) -> str:
    """One topic level in the characters that Home Assistant allows, different for each text."""
    return re.sub(r"[^A-Za-z0-9-]", lambda match: f"_{ord(match[0]):x}_", text)
