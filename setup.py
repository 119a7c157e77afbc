"""The base requirements. Everything else is in pyproject.toml."""

import sys

from setuptools import setup

# No marker gives Python's word size. `platform_machine` is the kernel's, and 32-bit Raspberry Pi OS
# runs a 64-bit kernel on a Pi 4 or 5.
ARM32 = "armv7l armv8l aarch64" if sys.maxsize < 2**32 else "armv7l armv8l"

setup(
    install_requires=[
        "numpy>=1.26",
        f"ai-edge-litert>=2.1; platform_machine not in '{ARM32}'",
        # The only runtime with 32-bit Arm wheels. It fails at Interpreter() under numpy 2.
        f"tflite-runtime>=2.14; platform_machine in '{ARM32}'",
        f"numpy<2; platform_machine in '{ARM32}'",
        "sounddevice>=0.5",
        "soundfile>=0.13",
        "soxr>=0.5",
    ]
)
