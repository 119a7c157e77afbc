"""Programs that keep running while a test acts on them."""

import json
import socket
import subprocess
import threading
import time

from support import KWS

PATIENCE_S = 20


def wait_until(condition, explain=lambda: ""):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting. {explain()}"
        time.sleep(0.03)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as placeholder:
        return placeholder.getsockname()[1]


class Running(subprocess.Popen):
    """Collects its lines in `out` and `err`. Killed at the end of a `with`."""

    def __init__(self, command, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        super().__init__(list(map(str, command)), text=True, **pipes | options)
        self.out, self.err = [], []
        self._readers = [
            threading.Thread(target=lines.extend, args=(pipe,), daemon=True)
            for lines, pipe in ((self.out, self.stdout), (self.err, self.stderr))
            if pipe
        ]
        for reader in self._readers:
            reader.start()

    def __exit__(self, *error):
        self.kill()
        super().__exit__(*error)

    def logged(self, phrase):
        return sum(phrase in line for line in self.err)

    def expect(self, phrase, times=1):
        wait_until(lambda: self.logged(phrase) >= times, lambda: f"No {phrase!r} in {self.err}")

    def labels(self, count):
        """The labels of its JSON lines, once there are `count`."""
        wait_until(lambda: len(self.out) >= count, lambda: f"{self.out} {self.err}")
        return [json.loads(line)["label"] for line in self.out]

    def output_ended(self):
        return not any(reader.is_alive() for reader in self._readers)

    def finish(self, signal=None):
        """Its exit status, with all of its output read."""
        if signal:
            self.send_signal(signal)
        status = self.wait(PATIENCE_S)
        for reader in self._readers:
            reader.join(PATIENCE_S)
        return status


def start_kws(*arguments, **options):
    return Running([*KWS, *arguments], **options)
