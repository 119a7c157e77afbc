"""Home Assistant's core, for home_assistant.py. It runs in an environment of its own.

Each line of input is JSON, [method, argument, ...], and each line of output is its result.
"""

import asyncio
import json
import logging
import sys
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from homeassistant import auth, bootstrap, config_entries, const, core, loader
from homeassistant.components import device_automation, wake_word
from homeassistant.helpers import device_registry, trigger
from homeassistant.setup import async_setup_component

log = logging.getLogger(__name__)

CHUNK_MS = 10
BYTES_PER_MS = 32


class Core:
    def __init__(self, folder: str) -> None:
        Path(folder, "configuration.yaml").touch()
        self._hass = core.HomeAssistant(folder)
        self._fired: list[str] = []

    async def start(self) -> str:
        hass = self._hass
        hass.config.skip_pip = True
        loader.async_setup(hass)
        hass.config_entries = config_entries.ConfigEntries(hass, {})
        await bootstrap.async_load_base_functionality(hass)
        hass.auth = await auth.auth_manager_from_config(hass, [], [])
        for domain in ("homeassistant", "device_automation"):
            assert await async_setup_component(hass, domain, {})
        await hass.async_start()
        return str(const.__version__)

    async def add_integration(self, domain: str, *answers: dict[str, Any]) -> str:
        """Fills in each of its forms, and returns the title that it gets."""
        flows = self._hass.config_entries.flow
        step = await flows.async_init(domain, context={"source": "user"})
        for answer in answers:
            step = await flows.async_configure(step["flow_id"], answer)
        await self._hass.async_block_till_done()
        return str(step["title"])

    async def state(self, entity_id: str) -> dict[str, Any]:
        found = self._hass.states.get(entity_id)
        return {"state": found.state, **found.attributes} if found else {"state": None}

    async def act(self, entity_id: str, action: str, data: dict[str, Any]) -> None:
        domain = entity_id.partition(".")[0]
        await self._hass.services.async_call(domain, action, data | {"entity_id": entity_id}, True)

    async def trigger_words(self) -> list[str]:
        return sorted(each["subtype"] for each in await self._triggers())

    async def attach_triggers(self) -> None:
        """As an automation does."""

        async def note(variables: dict[str, Any], _context: object = None) -> None:
            self._fired.append(variables["trigger"]["id"])

        configs = [
            {key: value for key, value in each.items() if key != "metadata"}
            | {"id": each["subtype"]}
            for each in await self._triggers()
        ]
        valid = await trigger.async_validate_trigger_config(self._hass, configs)
        await trigger.async_initialize_triggers(self._hass, valid, note, "kws", "kws", log.log)

    async def fired(self) -> list[str]:
        return self._fired

    async def wake_words(self) -> list[str]:
        return [word.id for word in await self._wake_entity().get_supported_wake_words()]

    async def detect(self, path: str, word: str) -> str | None:
        """Streams raw audio in real time, as a voice pipeline does."""
        audio = Path(path).read_bytes()

        async def chunks() -> AsyncIterator[tuple[bytes, int]]:
            for at_ms in range(0, len(audio) // BYTES_PER_MS, CHUNK_MS):
                yield audio[at_ms * BYTES_PER_MS : (at_ms + CHUNK_MS) * BYTES_PER_MS], at_ms
                await asyncio.sleep(CHUNK_MS / 1000)

        found = await self._wake_entity().async_process_audio_stream(chunks(), word)
        return found.wake_word_phrase if found else None

    async def stop(self) -> None:
        await self._hass.async_stop()

    def _wake_entity(self) -> Any:
        entity_id = wake_word.async_default_entity(self._hass)
        return wake_word.async_get_wake_word_detection_entity(self._hass, entity_id)

    async def _triggers(self) -> list[dict[str, Any]]:
        (entry,) = self._hass.config_entries.async_entries("mqtt")
        registry = device_registry.async_get(self._hass)
        devices = device_registry.async_entries_for_config_entry(registry, entry.entry_id)
        by_device = await device_automation.async_get_device_automations(
            self._hass, device_automation.DeviceAutomationType.TRIGGER, [d.id for d in devices]
        )
        return [each for found in by_device.values() for each in found if each["domain"] == "mqtt"]


async def main() -> None:
    logging.basicConfig(level=logging.WARNING)
    home = Core(sys.argv[1])
    while line := await asyncio.to_thread(sys.stdin.readline):
        method, *arguments = json.loads(line)
        print(json.dumps(await getattr(home, method)(*arguments)), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
