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
        "homeassistant==2027.1.0",
        "aiohasupervisor==0.12.0",
        "gazetteer-matcher==1.1.0",
        "ha-ffmpeg==3.2.2",
        "hassil==3.13.1",
        "home-assistant-intents==2026.12.28",
        "mutagen==1.48.1",
        "paho-mqtt==2.1.0",
        "pymicro-vad==1.0.1",
        "pyspeex-noise==1.0.2",
        "wyoming==1.11.0",
    ],
}


def python_for(name: str) -> Path:
    """The interpreter of an environment that holds `REQUIREMENTS[name]`, made on first use."""
    requirements = REQUIREMENTS[name]
    # For the time to start. Home Assistant's is not measured, and compiling it takes minutes.
    compiled = [] if name == "home-assistant" else ["--compile-bytecode"]

    def install(folder: Path) -> None:
        print(f"installing {name}", file=sys.stderr)
        run_step(*UV, "venv", "--relocatable", "--python", sys.executable, folder)
        run_step(*UV, "pip", "install", *compiled, "--python", folder, *requirements)

    return cached_folder(name, [sys.version, *requirements], install) / "bin" / "python"
