"""For programs on the emulated Pi: a clock that counts instructions. See counter.c."""

import mmap
from pathlib import Path

with Path("/run/instructions").open("rb") as _file:
    _counter = memoryview(mmap.mmap(_file.fileno(), 0, access=mmap.ACCESS_READ)).cast("Q")


def executed() -> int:
    return _counter[0]
