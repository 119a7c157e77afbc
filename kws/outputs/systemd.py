"""Tells systemd that we are at work, so that a deaf or stuck service does not look healthy."""

import math
import os
import socket
import time

from kws.arrays import Floats
from kws.outputs.base import Output

_SIGNS_PER_TIMEOUT = 4
_RETRY_S = 1.0


class Watchdog(Output):
    """Does nothing unless systemd has asked to be told."""

    def __init__(self) -> None:
        super().__init__()
        address = os.environ.pop("NOTIFY_SOCKET", "")  # commands that we run are not the service
        self._due = 0.0 if address else math.inf
        if not address:
            return
        self._address = f"\0{address[1:]}" if address.startswith("@") else address
        self._interval_s = float(os.environ.get("WATCHDOG_USEC", "inf")) / 1e6 / _SIGNS_PER_TIMEOUT
        self._socket = self.enter_context(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
        self._socket.setblocking(False)
        self._message = b"READY=1"

    def audio(self, samples: Floats) -> None:
        self.alive()

    def alive(self) -> None:
        """The first call reports that we are ready, and later ones feed the watchdog."""
        if (now := time.monotonic()) >= self._due:
            try:
                self._socket.sendto(self._message, self._address)
            except OSError:  # systemd is busy or restarting, or the variable is left over
                self._due = now + min(_RETRY_S, self._interval_s)
            else:
                self._message, self._due = b"WATCHDOG=1", now + self._interval_s
