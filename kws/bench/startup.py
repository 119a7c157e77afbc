"""Cold start and peak memory, which only a process of its own can show."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Mapping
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


def measure_startup(arguments: Mapping[str, object], audio: Floats) -> Startup:
    """`arguments` are those of `Spotter`."""
    command = [sys.executable, "-m", "kws.bench.probe"]
    began = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as probe:
        assert probe.stdin and probe.stdout
        probe.stdin.write(f"{json.dumps(arguments)}\n".encode())
        probe.stdin.flush()
        if not probe.stdout.readline():
            raise KwsError("a second Python could not start listening: `kws doctor` can say why")
        ready_s = time.perf_counter() - began
        probe.stdin.write(audio.tobytes())
        probe.stdin.flush()
        return Startup(ready_s, peak_memory_mb(probe.pid))
