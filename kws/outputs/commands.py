"""A shell command per word."""

import logging
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from functools import partial

from kws.arrays import Floats
from kws.errors import KwsError
from kws.outputs.base import Output, fields
from kws.outputs.worker import Worker
from kws.smoothing import Detection

log = logging.getLogger(__name__)

EVERY_WORD = "*"


class Commands(Output):
    """Each command runs once at a time, in order, and holds up no other."""

    def __init__(self, commands: Mapping[str, str], keywords: Sequence[str], live: bool) -> None:
        super().__init__()
        for label in commands:
            if label not in (*keywords, EVERY_WORD):
                raise KwsError(
                    f"there is a command for {label!r}, which the model does not know: "
                    f"use {', '.join(keywords)} or {EVERY_WORD}"
                )
        try:
            os.fsencode("".join([*commands.values(), *keywords]))
        except UnicodeEncodeError:
            raise KwsError(
                "this locale cannot spell a command or word: set LC_ALL=C.UTF-8"
            ) from None
        self._workers: dict[str, Worker[Detection]] = {
            label: self.enter_context(Worker(f"`{command}`", partial(_run, command), live))
            for label, command in commands.items()
        }

    def audio(self, samples: Floats) -> None:
        for worker in self._workers.values():
            worker.check()

    def heard(self, detection: Detection) -> None:
        for label, worker in self._workers.items():
            if label in (detection.label, EVERY_WORD):
                worker.put(detection)


def _run(command: str, detection: Detection) -> None:
    event = {f"KWS_{name.upper()}": str(value) for name, value in fields(detection).items()}
    status = subprocess.call(
        command,  # the user's own text: nothing of the event is put into it
        shell=True,
        env=os.environ | event,
        stdin=subprocess.DEVNULL,  # ours may be the audio
        stdout=sys.stderr,  # and our standard output may be JSON
        stderr=sys.stderr,
    )
    if status:
        log.warning("`%s` failed with status %d for %r", command, status, detection.label)
