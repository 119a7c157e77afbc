"""PortAudio, and the microphones that it knows."""

import atexit
import sys
from dataclasses import dataclass
from types import ModuleType

from kws.errors import KwsError
from kws.native_stderr import native_stderr_hidden

ANSWER_S = 10.0
NO_ANSWER = "the sound server does not answer: restart it"

_claimed = False


class Unavailable(KwsError):
    """The microphone is missing or busy, which may pass."""


@dataclass(frozen=True)
class Device:
    name: str
    index: int  # changes when devices come and go, so users never see it
    channels: int
    rate_hz: int
    default: bool


def portaudio() -> ModuleType:
    """The sounddevice module. Importing it probes every device, so only capture asks for it."""
    try:
        with native_stderr_hidden():  # it does so too, but not safely among threads
            import sounddevice
    except OSError as error:
        raise KwsError(
            "PortAudio is not installed, so no microphone can be opened: "
            "sudo apt install libportaudio2"
        ) from error
    module: ModuleType = sounddevice
    return module


def claim() -> None:
    """Promise that one `Microphone` is PortAudio's only user in this process."""
    global _claimed
    _claimed = True


def rescan() -> bool:
    """Look for devices again, if PortAudio is claimed: its only way destroys every open stream."""
    if _claimed:
        with native_stderr_hidden():
            portaudio()._terminate()
            portaudio()._initialize()
    return _claimed


def abandon() -> None:
    """Skip PortAudio's shutdown at exit, which would wait for ever on a frozen sound server."""
    if handler := getattr(sys.modules.get("sounddevice"), "_exit_handler", None):
        atexit.unregister(handler)


def microphones() -> list[Device]:
    sounddevice = portaudio()
    default = sounddevice.default.device["input"]
    return [
        Device(found["name"], index, channels, round(found["default_samplerate"]), index == default)
        for index, found in enumerate(sounddevice.query_devices())
        if (channels := found["max_input_channels"])
    ]


def choose(devices: list[Device], name: str | None) -> Device:
    """The device with `name` in its own, or the default one."""
    if not devices:
        raise Unavailable(
            "no microphone was found: plug one in, close any program that keeps it busy, "
            "and check that this user is in the audio group"
        )
    if name is None:
        return next((device for device in devices if device.default), devices[0])
    matches = [device for device in devices if name.casefold() in device.name.casefold()]
    exact = [device for device in matches if name.casefold() == device.name.casefold()]
    if exact or len(matches) == 1:
        return (exact or matches)[0]
    names = ", ".join(repr(device.name) for device in matches or devices)
    if matches:
        raise KwsError(f"{name!r} matches several microphones: choose one of {names}")
    raise Unavailable(
        f"no microphone matches {name!r}: plug it in, close any program that keeps it busy, "
        f"or choose one of {names}"
    )
