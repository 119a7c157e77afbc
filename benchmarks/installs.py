"""Other Pythons to measure in. They are slow to install, so they are kept in the user's cache."""

import hashlib
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from importlib.metadata import requires
from pathlib import Path

from kws.firmware_host.boards import run_tool

UV = (sys.executable, "-m", "uv", "--quiet")


def base_requirements() -> list[str]:
    """What kws brings when it is installed with no extras."""
    return [line for line in requires("kws") or [] if "extra ==" not in line]


def run_step(*command: str | Path) -> None:
    words = list(map(str, command))
    run_tool(words, Path.cwd(), f"`{' '.join(words)}` failed")


def cached_folder(name: str, recipe: Sequence[str], fill: Callable[[Path], None]) -> Path:
    """The folder that `fill` made for this `recipe`. One that was left half made is never used."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "kws"
    folder = home / f"{name}-{hashlib.sha256(repr(list(recipe)).encode()).hexdigest()[:12]}"
    if not folder.exists():
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            draft = Path(scratch, name)
            draft.mkdir()
            fill(draft)
            if not folder.exists():  # another process may have been quicker
                draft.rename(folder)
    return folder
