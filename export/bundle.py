"""What an export starts from and what it yields."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import numpy as np

from kws.errors import KwsError
from kws.graph import Graph
from kws.smoothing import DEFAULT_SENSITIVITY, Smoothing
from kws.window_model import WindowModel
from kws.windows import Grid

Files: TypeAlias = dict[str, bytes]  # by path within the export

RUNTIME = Path(__file__).parent / "runtime"
TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Job:
    """A model, and the settings that are fixed when it is exported."""

    model: WindowModel
    prefix: str = "kws"  # of every C name and file
    hop_s: float | None = None
    sensitivity: float = DEFAULT_SENSITIVITY

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]{0,23}", self.prefix):
            raise KwsError(
                f"{self.prefix!r} cannot begin a C name: use a lower-case letter, "
                "then up to 23 more letters, digits or underscores"
            )

    @cached_property
    def graph(self) -> Graph:
        return Graph.read(self.model.tflite)

    @property
    def grid(self) -> Grid:
        return Grid.of(self.model.frontend, self.model.hop_s if self.hop_s is None else self.hop_s)

    @property
    def smoothing(self) -> Smoothing:
        return self.model.smoothing.at_sensitivity(self.sensitivity)

    @property
    def mel_bands(self) -> list[tuple[int, list[float]]]:
        """Each filter without the zeros around it: its first bin, and its weights from there."""
        return [
            (int((row > 0).argmax()), np.trim_zeros(row).tolist())
            for row in self.model.frontend.filters
        ]

    @property
    def credits(self) -> list[str]:
        return list(self.model.provenance.get("credits", []))


@dataclass(frozen=True)
class Footprint:
    """Data only. The size of the code depends on the compiler: `kws firmware` measures it."""

    flash_bytes: int
    ram_bytes: int
    macs: int  # per window

    def __str__(self) -> str:
        return (
            f"flash {self.flash_bytes / 1024:.1f} KB of weights and tables, "
            f"RAM {self.ram_bytes / 1024:.1f} KB of buffers, {self.macs:,} MACs per window"
        )


@dataclass(frozen=True)
class Bundle:
    """The files of one target, before they are written."""

    files: Files
    footprint: Footprint


def renamed(text: str, prefix: str) -> str:
    """`text` with the prefix of every C name changed."""
    return re.sub(r"\bKWS_", f"{prefix.upper()}_", re.sub(r"\bkws_", f"{prefix}_", text))


def copied(folder: Path, prefix: str, into: str = "") -> Files:
    """The files under `folder`, renamed."""
    paths = {path.relative_to(folder).as_posix(): path for path in sorted(folder.rglob("*"))}
    return {
        into + renamed(name, prefix): renamed(path.read_text("utf-8"), prefix).encode()
        for name, path in paths.items()
        if path.is_file()
    }
