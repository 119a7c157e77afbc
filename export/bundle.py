"""What an export yields."""

import re
from dataclasses import dataclass, field
from pathlib import Path

type Files = dict[str, bytes]  # by path within the export

RUNTIME = Path(__file__).parent / "runtime"
TEMPLATES = Path(__file__).parent / "templates"


@dataclass(frozen=True)
class Footprint:
    """Data only. The size of the code depends on the compiler: `kws firmware` measures it."""

    flash_bytes: int
    ram_bytes: int
    macs: int  # per window
    phone_macs_per_s: int
    clocks_mhz: dict[str, int] = field(default_factory=dict)  # at which each core keeps up

    def __str__(self) -> str:
        work = {"per window": self.macs, "a second in the phone network": self.phone_macs_per_s}
        return (
            f"flash {self.flash_bytes / 1024:.1f} KB of weights and tables, "
            f"RAM {self.ram_bytes / 1024:.1f} KB of buffers, "
            + " and ".join(f"{macs:,} MACs {unit}" for unit, macs in work.items() if macs)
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
