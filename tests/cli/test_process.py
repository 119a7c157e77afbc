import gc
import signal
import subprocess
import sys

import pytest
from rigs.running import Running
from support import KWS

from kws.cli.process import loading_for_good

# `kws info`, made to hold a temporary folder and to be stopped again while it clears it away.
BUSY = """
import signal, sys, tempfile
from kws.cli import info, main

def run(args):
    with tempfile.TemporaryDirectory(dir=sys.argv[1]):
        try:
            print("working", file=sys.stderr)
            signal.pause()
        finally:
            signal.raise_signal(signal.SIGTERM)
            print("cleared", file=sys.stderr)

info.run = run
sys.exit(main.main(["info"]))
"""


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_unwinds_any_command(stop, tmp_path):
    with Running([sys.executable, "-c", BUSY, tmp_path]) as kws:
        kws.expect("working")
        assert kws.finish(stop) == 128 + stop
    assert kws.err == ["working\n", "cleared\n"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("closed", [">&-", "2>&-", "<&- >&- 2>&-"])
def test_a_closed_stream_is_like_dev_null(closed, tmp_path):
    listen = [*KWS, "listen", "--demo", "--run", "yes=echo said && touch ran"]
    command = ["sh", "-c", f'exec "$@" {closed}', "sh", *listen]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "ran").exists()
    assert ("yes" in done.stdout) == (closed == "2>&-")


def test_garbage_is_collected_again_once_loading_is_over():
    with loading_for_good():
        assert not gc.isenabled()
    frozen = gc.get_freeze_count()
    gc.unfreeze()
    assert frozen
    assert gc.isenabled()
