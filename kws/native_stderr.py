"""Native libraries write to standard error themselves, past Python's logging."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Descriptor 2 belongs to the whole process: the first thread in hides it, the last out restores it.
_lock = threading.Lock()
_users = 0
_saved: int | None = None


@contextmanager
def native_stderr_hidden() -> Iterator[None]:
    global _users, _saved
    with _lock:
        if not _users:
            _saved = _hide()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users and _saved is not None:
                _flush()
                os.dup2(_saved, 2)
                os.close(_saved)


def _hide() -> int | None:
    """A copy of standard error, or None if it is closed."""
    if sys.__stderr__ is None:  # closed from the start, so descriptor 2 may now be any file
        return None
    _flush()
    try:
        saved = os.dup(2)
    except OSError:
        return None
    with Path(os.devnull).open("wb") as sink:
        os.dup2(sink.fileno(), 2)
    return saved


def _flush() -> None:
    if sys.stderr is not None:
        with suppress(OSError, ValueError):  # full, or closed
            sys.stderr.flush()
