"""Words on standard output, and arming and a live level on standard error."""

import json
import logging
import math
import os
import select
import sys

from kws.arrays import Floats
from kws.events import ArmingChange, Detection
from kws.outputs.base import Output, fields
from kws.outputs.worker import Worker

_CLEAR_LINE = "\r\x1b[K"
_BAR_CELLS = 30
_BAR_FLOOR_DB = -70


def as_json(detection: Detection) -> str:
    return json.dumps(fields(detection))


def as_text(detection: Detection) -> str:
    return f"{detection.time:8.1f} s  {detection.label:<12} {detection.score:.2f}"


class Printer(Output):
    def __init__(self, json_lines: bool, live: bool) -> None:
        super().__init__()
        self._format = as_json if json_lines else as_text
        self._stdout, self._stderr = sys.stdout.fileno(), sys.stderr.fileno()
        self._prefix = _CLEAR_LINE if sys.stdout.isatty() and not json_lines else ""
        self._worker = self.enter_context(Worker("standard output", self._write, live))
        self._reader_gone = select.poll() if hasattr(select, "poll") else None
        if self._reader_gone:
            self._reader_gone.register(self._stdout, select.POLLERR)

    def audio(self, samples: Floats) -> None:
        self._worker.check()
        if self._reader_gone and self._reader_gone.poll(0):
            raise BrokenPipeError  # now, not at the next word, which may be hours away

    def heard(self, detection: Detection) -> None:
        self._worker.put((self._stdout, self._prefix + self._format(detection)))

    def arming(self, change: ArmingChange) -> None:
        line = f"{change.time:8.1f} s  ({'armed' if change.armed else 'disarmed'})"
        self._worker.put((self._stderr, _CLEAR_LINE * os.isatty(self._stderr) + line))

    def _write(self, item: tuple[int, str]) -> None:
        descriptor, line = item
        # Past sys.stdout, whose lock a blocked write would hold against the exit.
        # A label from a folder's name that is not UTF-8 gets its own bytes back.
        os.write(descriptor, f"{line}\n".encode(errors="surrogateescape"))


class Meter(Output):
    """A bar that stays on the terminal's last line."""

    def __init__(self) -> None:
        super().__init__()
        self._stderr = sys.stderr.fileno()
        for handler in logging.getLogger("kws").handlers:
            handler.setFormatter(logging.Formatter(f"{_CLEAR_LINE}%(message)s"))
        self.callback(self._draw, "")

    def audio(self, samples: Floats) -> None:
        if len(samples):
            level_db = max(_BAR_FLOOR_DB, 10 * math.log10(samples.var() + 1e-12))
            cells = min(_BAR_CELLS, round(_BAR_CELLS * (1 - level_db / _BAR_FLOOR_DB)))
            self._draw(f"[{'#' * cells:<{_BAR_CELLS}}] {level_db:3.0f} dB")

    def _draw(self, line: str) -> None:
        # A paused terminal must not stall us. Windows can select only on sockets.
        if sys.platform == "win32" or select.select([], [self._stderr], [], 0)[1]:
            os.write(self._stderr, f"{_CLEAR_LINE}{line}".encode())
