import logging
import os
import pty
import re
import select
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from rigs.microphones import UsbMicrophone
from rigs.running import start_kws, wait_until
from rigs.speech import LISTEN, speech, speech_file
from support import KWS

from kws.model import Model, load_window
from kws.outputs.terminal import Meter


def test_a_terminal_shows_a_moving_level_and_the_words():
    screen, terminal = pty.openpty()
    shown = bytearray()

    def shows(pattern):
        if select.select([screen], [], [], 0)[0]:
            shown.extend(os.read(screen, 65_536))
        return re.search(pattern, shown)

    ends = {"stdout": terminal, "stderr": terminal}
    with UsbMicrophone() as usb, start_kws("listen", "--sensitivity", "1", env=usb.env, **ends):
        wait_until(lambda: shows(rb"\[ +\] -70 dB"))
        usb.play(speech(["yes"]))
        wait_until(lambda: shows(rb"\r\x1b\[K +[\d.]+ s  yes +[\d.]+\r\n"))
        assert shows(rb"\[#{15,} *\]")
    os.close(screen)
    os.close(terminal)


def test_the_level_is_drawn_where_only_sockets_can_be_selected(monkeypatch, capfd):
    monkeypatch.setattr(logging.getLogger("kws"), "handlers", [])
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.delattr(select, "select")
        with Meter() as meter:
            meter.audio(np.zeros(160))
    assert "-70 dB" in capfd.readouterr().err


def test_a_closed_pipe_ends_it_quietly_without_waiting_for_a_word():
    reader, writer = os.pipe()
    with UsbMicrophone() as usb, start_kws(*LISTEN, env=usb.env, stdout=writer) as kws:
        kws.expect("listening")
        os.close(reader)
        os.close(writer)
        assert kws.finish() == 0
        assert len(kws.err) == 1


def test_a_reader_that_never_reads_stalls_neither_the_audio_nor_the_exit():
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while os.write(writer, bytes(4096)):
            pass
    os.set_blocking(writer, True)
    listen = (*LISTEN, "--run", "stop=echo still hearing")
    with UsbMicrophone() as usb, start_kws(*listen, env=usb.env, stdout=writer) as kws:
        kws.expect("listening")
        usb.play(speech())
        kws.expect("still hearing")
        assert kws.finish(signal.SIGTERM) == 0
        assert kws.logged("2 unfinished for standard output")
    os.close(reader)
    os.close(writer)


def test_a_full_disk_is_an_error(tmp_path):
    command = [*KWS, *LISTEN, "--input", speech_file(tmp_path)]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert done.returncode == 1
    assert "No space left" in done.stderr


def test_a_label_from_a_latin_1_folder_is_printed_as_its_bytes(tmp_path):
    model, word = load_window(), b"s\xed".decode(errors="surrogateescape")
    Model(replace(model, keywords=(word, *model.keywords[1:]))).save(tmp_path / "si.kws")
    command = [*KWS, "listen", "--demo", "--model", tmp_path / "si.kws"]
    done = subprocess.run(command, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.split()[2] == b"s\xed"
