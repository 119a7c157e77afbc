"""Shell commands that run when a word is heard."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from kws.arrays import Floats
from kws.errors import KwsError
from kws.events import ArmingChange, Detection
from kws.frontend import RATE_HZ
from kws.labels import caseless
from kws.outputs.base import Output, fields
from kws.outputs.worker import Worker

log = logging.getLogger(__name__)

EVERY_WORD = "*"
ARMED, DISARMED = "@armed", "@disarmed"
FRESH_S = 5.0  # a command started later than this would surprise whoever spoke it
_GRACE_S = 0.5  # between SIGTERM and SIGKILL


class Commands(Output):
    """Each (word, command) runs once at a time, in order, and holds up no other."""

    def __init__(
        self,
        commands: Sequence[tuple[str, str]],
        keywords: Sequence[str],
        live: bool,
        wakes: bool = False,
    ) -> None:
        super().__init__()
        for word, _ in commands:
            if caseless(word) in (ARMED, DISARMED):
                if not wakes:
                    raise KwsError(f"there is a command for {word}, but no wake word: add --wake")
            elif caseless(word) not in (*map(caseless, keywords), EVERY_WORD):
                raise KwsError(
                    f"there is a command for {word!r}, which the model does not know: "
                    f"use {', '.join(keywords)} or {EVERY_WORD}"
                )
        try:
            os.fsencode("".join([*(command for _, command in commands), *keywords]))
        except UnicodeEncodeError:
            raise KwsError(
                "this locale cannot spell a command or word: set LC_ALL=C.UTF-8"
            ) from None
        self._live, self._pace, self._shell = live, _Pace(), _Shell()
        self.callback(self._shell.stop)  # after the workers, which wait at a recording's end
        self._workers: list[tuple[str, Worker[tuple[Detection, float]]]] = []
        for word, command in commands:
            worker = Worker(f"`{command}`", partial(self._run, command), live)
            self._workers.append((caseless(word), self.enter_context(worker)))

    def audio(self, samples: Floats) -> None:
        self._pace.add(len(samples) / RATE_HZ)
        for _, worker in self._workers:
            worker.check()

    def heard(self, detection: Detection) -> None:
        self._queue(detection, caseless(detection.label), EVERY_WORD)

    def arming(self, change: ArmingChange) -> None:
        name = ARMED if change.armed else DISARMED
        self._queue(Detection(name, change.time, 1.0), name)

    def _queue(self, detection: Detection, *names: str) -> None:
        for word, worker in self._workers:
            if word in names:
                worker.put((detection, time.monotonic() + FRESH_S))

    def _run(self, command: str, item: tuple[Detection, float]) -> None:
        detection, deadline = item
        if (time.monotonic() if self._live else self._pace.real_time_until) > deadline:
            log.warning("`%s` was busy for too long, so it misses %r", command, detection.label)
            return
        event = {f"KWS_{name.upper()}": str(value) for name, value in fields(detection).items()}
        if status := self._shell.run(command, event):
            log.warning("`%s` failed with status %d for %r", command, status, detection.label)


class _Pace:
    """Tells a microphone behind a pipe, whose words go stale, from a recording, whose do not."""

    def __init__(self) -> None:
        self._started = self.real_time_until = time.monotonic()
        self._audio_s, self._raced = 0.0, False

    def add(self, seconds: float) -> None:
        now = time.monotonic()
        self._audio_s += seconds
        self._raced |= self._audio_s > 2 * (now - self._started) + FRESH_S
        if not self._raced:
            self.real_time_until = now


class _Shell:
    """Gives each command a process group, so that `stop` also ends what the shell started."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def run(self, command: str, variables: dict[str, str]) -> int | None:
        """Its exit status, or None if it was stopped."""
        with self._lock:
            if self._stopped:
                return None
            child = subprocess.Popen(
                command,  # the user's own text: nothing of the event is put into it
                shell=True,
                env=os.environ | variables,
                stdin=subprocess.DEVNULL,  # ours may be the audio
                stdout=sys.stderr,  # and our standard output may be JSON
                stderr=sys.stderr,
                process_group=0,
            )
            self._running.add(child)
        status = child.wait()
        with self._lock:
            self._running.remove(child)
        return None if self._stopped else status

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            children = list(self._running)
        if sys.platform == "win32":
            for child in children:
                child.kill()
        elif children:
            _signal_groups(children, signal.SIGTERM)
            time.sleep(_GRACE_S)  # a shell's exit does not show that its children have gone
            _signal_groups(children, signal.SIGKILL)


def _signal_groups(children: Sequence[subprocess.Popen[bytes]], number: int) -> None:
    for child in children:
        with suppress(ProcessLookupError, PermissionError):  # it has gone, or has become root
            os.killpg(child.pid, number)
