"""Cold start and peak memory, which only a process of its own can show."""

import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from kws.arrays import Floats
from kws.bench.machine import read_fact
from kws.errors import KwsError


@dataclass(frozen=True)
class Startup:
    cold_start_s: float  # from starting Python to a Spotter that has run its network once
    peak_memory_mb: float | None


def peak_memory_mb(pid: int) -> float | None:
    """Of a running process, on Linux. `ru_maxrss` would count the parent's memory too."""
    found = re.search(r"VmHWM:\s*(\d+) kB", read_fact(Path(f"/proc/{pid}/status")))
    return int(found[1]) * 1024 / 1e6 if found else None


def measure_startup(model: str, backend: str, audio: Floats) -> Startup:
    command = [sys.executable, "-m", "kws.bench.probe", model, backend]
    began = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:
        assert probe.stdin and probe.stdout
        if not probe.stdout.readline():
            raise KwsError(f"a second Python could not load {model}: `kws doctor` can say why")
        ready_s = time.perf_counter() - began
        probe.stdin.write(audio.tobytes())
        probe.stdin.flush()
        return Startup(ready_s, peak_memory_mb(probe.pid))
