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
}


def python_for(name: str) -> Path:
    """The interpreter of an environment that holds `REQUIREMENTS[name]`, made on first use."""
    requirements = REQUIREMENTS[name]

    def install(folder: Path) -> None:
        print(f"installing {name}", file=sys.stderr)
        run_step(*UV, "venv", "--relocatable", "--python", sys.executable, folder)
        run_step(*UV, "pip", "install", "--compile-bytecode", "--python", folder, *requirements)

    return cached_folder(name, [sys.version, *requirements], install) / "bin" / "python"
