"""What `kws learn` was asked for."""

from dataclasses import dataclass, field
from pathlib import Path

from kws.learning.synthetic import Script


@dataclass(frozen=True)
class Request:
    data: Path | None = None
    script: Script = field(default_factory=Script)
    keep: tuple[str, ...] = ()  # built-in commands
    speech: Path | None = None
    noise: Path | None = None
    false_accepts_per_hour: float | None = None  # of all the learned words together
    seed: int = 0
    out: Path | None = None  # a model that is already there is compared with the new one
