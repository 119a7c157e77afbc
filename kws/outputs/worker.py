"""Slow work done beside the audio, in order, on a thread of its own."""

import logging
import queue
import threading
from collections.abc import Callable
from typing import Self

log = logging.getLogger(__name__)

BACKLOG = 256
_GRACE_S = 0.05


class Worker[T]:
    """Behind a `live` source a full backlog drops the newest item and says so; a file waits."""

    def __init__(self, name: str, handle: Callable[[T], object], live: bool) -> None:
        self._name, self._handle, self._live = name, handle, live
        self._items: queue.Queue[T] = queue.Queue(BACKLOG)
        self._error: Exception | None = None
        threading.Thread(target=self._run, name=name, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        interrupted = error_type is not None and (
            self._live or not issubclass(error_type, Exception)
        )
        with self._items.all_tasks_done:
            self._items.all_tasks_done.wait_for(
                lambda: not self._items.unfinished_tasks, _GRACE_S if interrupted else None
            )
        if unfinished := self._items.unfinished_tasks:
            log.warning("stopped with %d unfinished for %s", unfinished, self._name)
        if error_type is None:
            self.check()

    def put(self, item: T) -> None:
        try:
            self._items.put(item, block=not self._live)
        except queue.Full:
            log.warning("%s is %d behind, so it misses %s", self._name, BACKLOG, item)

    def check(self) -> None:
        """Raise what the work raised: an output that has died must not look healthy."""
        if self._error:
            raise self._error

    def _run(self) -> None:
        while True:
            item = self._items.get()
            try:
                self._handle(item)
            except Exception as error:
                self._error = error
            self._items.task_done()
