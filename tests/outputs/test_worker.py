import threading

import pytest
from rigs.running import wait_until

from kws.outputs.worker import BACKLOG, Worker


def test_a_recording_waits_for_slow_work_and_loses_nothing():
    done = []
    with Worker("copying", done.append, live=False) as worker:
        for item in range(10 * BACKLOG):
            worker.put(item)
    assert done == list(range(10 * BACKLOG))


def test_live_audio_never_waits_and_every_dropped_item_is_named(warnings_logged):
    release, done, count = threading.Event(), [], BACKLOG + 9
    with Worker("stuck", lambda item: (release.wait(), done.append(item)), live=True) as worker:
        for item in range(count):
            worker.put(item)
        release.set()
    dropped = [int(message.split()[-1]) for message in warnings_logged]
    assert dropped
    assert sorted(done + dropped) == list(range(count))


def test_an_interruption_does_not_wait_and_says_what_is_left(warnings_logged):
    release = threading.Event()
    with pytest.raises(KeyboardInterrupt), Worker("stuck", release.wait, live=False) as worker:
        worker.put(None)
        worker.put(None)
        raise KeyboardInterrupt
    release.set()
    assert warnings_logged == ["stopped with 2 unfinished for stuck"]


def test_an_error_in_the_work_reaches_the_audio_loop_and_the_exit():
    worker = Worker("dividing", lambda item: 1 / item, live=True)
    worker.put(0)
    with pytest.raises(ZeroDivisionError):
        wait_until(worker.check)
    with pytest.raises(ZeroDivisionError), worker:
        pass
