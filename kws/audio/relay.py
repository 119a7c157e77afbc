"""Capture in a child process, for a program in which PortAudio may have other users.

PortAudio finds a new device only by restarting, which destroys every stream in its process.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from logging.handlers import QueueHandler
from types import SimpleNamespace
from typing import Any

from kws.errors import KwsError

# The parent's import path, since kws may not be installed, and never the working directory.
_CHILD = "import sys; sys.path[:] = sys.argv[1:]; from kws.audio.relay import serve; serve()"

Send = Callable[[object], None]


def run(job: Callable[[Send], None], receive: Callable[[Any], None], stop: threading.Event) -> None:
    """Until `stop`, what `job` sends there is received here. So are its log and its error."""
    with subprocess.Popen(
        [sys.executable, "-P", "-c", _CHILD, *map(str, sys.path)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for the parent to handle
    ) as child:
        assert child.stdin is not None
        assert child.stdout is not None

        def end_with_parent() -> None:
            stop.wait()
            child.kill()

        threading.Thread(target=end_with_parent, name="kws relay", daemon=True).start()
        with suppress(EOFError, pickle.UnpicklingError, BrokenPipeError):
            os.write(child.stdin.fileno(), pickle.dumps(job))
            while True:
                message = pickle.load(child.stdout)
                if isinstance(message, Exception):
                    raise message
                if isinstance(message, logging.LogRecord):
                    logging.getLogger(message.name).log(message.levelno, "%s", message.msg)
                else:
                    receive(message)
    if not stop.is_set():
        raise KwsError(
            f"the process that reads the microphone ended with status {child.returncode}"
        )


def serve() -> None:
    """The child. It ends when its standard input does, so it cannot outlive the parent."""
    output, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # native libraries print too

    def send(message: object) -> None:
        with lock:
            pickle.dump(message, output)
            output.flush()

    def work(job: Callable[[Send], None]) -> None:
        try:
            job(send)
        except Exception as error:
            send(error)

    queue: Any = SimpleNamespace(put_nowait=send)
    logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[QueueHandler(queue)])
    threading.Thread(target=work, args=(pickle.load(sys.stdin.buffer),), daemon=True).start()
    sys.stdin.buffer.read()
    os._exit(0)  # PortAudio's shutdown may hang
