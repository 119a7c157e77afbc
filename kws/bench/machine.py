"""The facts without which a timing means little. Those that the system does not give are None."""

import os
import platform
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

# The low bits of a Raspberry Pi's `vcgencmd get_throttled`. Sixteen bits up, they mean "earlier".
_PI_LIMITS = ("under-voltage", "frequency capped", "throttled", "soft temperature limit")
_EARLIER_SHIFT = 16


@dataclass(frozen=True)
class Machine:
    cpu: str
    architecture: str
    cores: int | None
    python: str
    governor: str | None
    throttling: str | None

    def __str__(self) -> str:
        return (
            f"{self.cpu} ({self.architecture}, {self.cores} cores), Python {self.python}; "
            f"governor: {self.governor or 'not reported'}; "
            f"throttling: {self.throttling or 'not reported'}"
        )


def describe_machine(root: Path = Path("/")) -> Machine:
    """Call it after the work, so that throttling which the work caused shows."""
    cpuinfo = read_fact(root / "proc/cpuinfo")
    # A Raspberry Pi names its board on the last line; 64-bit kernels give no model name.
    names = re.findall(r"^(?:model name|Model)\s*: (.+)", cpuinfo, re.MULTILINE)
    core = root / "sys/devices/system/cpu/cpu0"
    return Machine(
        cpu=names[-1] if names else platform.processor() or "unknown CPU",
        architecture=platform.machine(),
        cores=os.cpu_count(),
        python=platform.python_version(),
        governor=read_fact(core / "cpufreq/scaling_governor") or None,
        throttling=_pi_throttling() or _pc_throttling(core),
    )


def read_fact(path: Path) -> str:
    """A file of /proc or /sys; empty where there is none, or it may not be read."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _pi_throttling() -> str | None:
    if not shutil.which("vcgencmd"):
        return None
    done = subprocess.run(["vcgencmd", "get_throttled"], capture_output=True, text=True)
    if not (found := re.match(r"throttled=(0x[0-9a-f]+)", done.stdout)):
        return None
    flags = int(found[1], 16)
    limits = [
        f"{limit} {'now' if flags >> bit & 1 else 'since boot'}"
        for bit, limit in enumerate(_PI_LIMITS)
        if (flags | flags >> _EARLIER_SHIFT) >> bit & 1
    ]
    return ", ".join(limits) or "none"


def _pc_throttling(core: Path) -> str | None:
    if not (count := read_fact(core / "thermal_throttle/core_throttle_count")):
        return None
    return "none" if count == "0" else f"{count} times since boot, for heat"
