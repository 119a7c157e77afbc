"""The standard streams, the signals and the garbage collector of a command's process."""

import gc
import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


def prepare_streams() -> None:
    """Printing must not fail, whatever was closed and however a file's name is encoded."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # In this order each takes its own descriptor, which the next file opened would get.
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # UTF-8 can spell any text, which leaves only file names: they get their own bytes back.
        utf_8 = sys.stdout.encoding == "utf-8"
        sys.stdout.reconfigure(errors="surrogateescape" if utf_8 else "backslashreplace")


@contextmanager
def loading_for_good() -> Iterator[None]:
    """What is imported and loaded inside stays until the exit, so no collection need visit it."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def unwinding_on_signals(sigterm_succeeds: bool) -> Iterator[None]:
    """SIGTERM and SIGHUP raise `SystemExit`, so temporary files and children are cleared away."""

    def leave(number: int, _: object) -> None:
        if not isinstance(sys.exception(), SystemExit):  # a repeat must not cut the clearing short
            sys.exit(0 if sigterm_succeeds and number == signal.SIGTERM else 128 + number)

    previous = {signal.SIGTERM: signal.signal(signal.SIGTERM, leave)}
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        previous[signal.SIGHUP] = signal.signal(signal.SIGHUP, leave)
    yield
    for number, handler in previous.items():  # not after a signal: the exit is still under way
        signal.signal(number, handler)
