"""A virtual environment for each program that is measured, kept under ~/.cache/kws."""

import sys
from pathlib import Path

from installs import UV, base_requirements, cached_folder, run_step

MICRO_WAKEWORD = "pymicro-wakeword==2.5.0"
REQUIREMENTS = {
    # Only the dependencies: kws itself is imported from the checkout.
    "kws": base_requirements(),
    "pymicro-wakeword": [MICRO_WAKEWORD, "sounddevice"],
    "openwakeword": ["openwakeword==0.4.0", "sounddevice"],  # later releases ship no models
    "pocketsphinx": ["pocketsphinx==5.1.1", "numpy", "sounddevice"],
    # The core, and what the manifests of its mqtt and wyoming integrations and their parts ask for.
    "home-assistant": [
        "homeassistant==2026.12.4",
        "aiohasupervisor==0.11.0",
        "gazetteer-matcher==1.1.0",
        "ha-ffmpeg==3.2.2",
        "hassil==3.13.1",
        "home-assistant-intents==2026.12.1",
        "mutagen==1.48.1",
        "paho-mqtt==2.1.0",
        "pymicro-vad==1.0.1",
        "pyspeex-noise==1.0.2",
        "wyoming==1.11.0",
    ],
}
_OTHER_PYTHONS = {"home-assistant": "3.14"}  # uv finds it on the PATH, or else downloads it


def python_for(name: str) -> Path:
    """The interpreter of an environment that holds `REQUIREMENTS[name]`, made on first use."""
    requirements, python = REQUIREMENTS[name], _OTHER_PYTHONS.get(name)
    # Start-up is timed only on our own Python, and compiling all of Home Assistant takes minutes.
    compiled = [] if python else ["--compile-bytecode"]

    def install(folder: Path) -> None:
        print(f"installing {name}", file=sys.stderr)
        run_step(*UV, "venv", "--relocatable", "--python", python or sys.executable, folder)
        run_step(*UV, "pip", "install", *compiled, "--python", folder, *requirements)

    return cached_folder(name, [python or sys.version, *requirements], install) / "bin" / "python"
