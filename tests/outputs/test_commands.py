import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from rigs.microphones import as_int16
from rigs.running import start_kws, wait_until
from rigs.speech import LISTEN, WORDS, printed, speech, speech_file
from support import RATE_HZ, assert_refused, run_kws

from kws import Detection
from kws.outputs.commands import Commands


def test_a_word_runs_its_command_with_the_event_in_the_environment(tmp_path):
    command = "stop=echo $KWS_LABEL $KWS_TIME $KWS_SCORE"
    done = run_kws(*LISTEN, "--input", speech_file(tmp_path), "--run", command)
    assert printed(done) == WORDS
    assert done.stderr.split() == list(map(str, json.loads(done.stdout.splitlines()[1]).values()))


def test_a_slow_command_holds_up_no_other_and_a_failure_is_reported(tmp_path):
    waits = "yes=timeout 20 sh -c 'until [ -e stopped ]; do sleep 0.05; done' && exit 7"
    commands = ["--run", waits, "--run", "stop=touch stopped"]
    done = run_kws(*LISTEN, "--input", speech_file(tmp_path), *commands, cwd=tmp_path)
    assert printed(done) == WORDS
    assert "failed with status 7 for 'yes'" in done.stderr


def test_a_label_stays_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    label = 'it\'s $(touch made); "on"'
    with Commands([("*", 'printf %s "$KWS_LABEL" > label')], [label], live=False) as commands:
        commands.heard(Detection(label, 1, 1))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"label": label}


def test_a_command_that_could_never_run_is_refused(tmp_path):
    assert_refused(run_kws("listen", "--demo", "--run", "yse=true"), "'yse'", "yes, no")
    assert_refused(run_kws("listen", "--demo", "--run", "true"), "WORD=COMMAND")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0"}
    (tmp_path / "kws.toml").write_text('run.yes = "echo é"')
    done = run_kws("listen", "--demo", "--config", tmp_path / "kws.toml", env=ascii_only)
    assert_refused(done, "LC_ALL=C.UTF-8")


def test_a_command_that_mutes_is_harmless_on_a_recording(tmp_path):
    done = run_kws(*LISTEN, "--input", speech_file(tmp_path), "--run", "*=kill -USR1 $PPID")
    assert printed(done) == WORDS


def test_every_command_for_a_word_runs():
    done = run_kws("listen", "--demo", "--run", "yes=echo first", "--run", "yes=echo second")
    assert sorted(done.stderr.split()) == ["first", "second"]


@pytest.mark.parametrize(
    ("typed", "label"),
    [("YES", "yes"), ("alexa", "Alexa"), ("CAFE\u0301", "caf\xe9"), ("STRASSE", "straße")],
)
def test_a_word_matches_in_any_case_or_unicode_form(typed, label, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Commands([(typed, "echo $KWS_LABEL >> ran")], [label, "cafe"], live=False) as commands:
        commands.heard(Detection(label, 1, 1))
        commands.heard(Detection("cafe", 2, 1))
    assert Path("ran").read_text() == f"{label}\n"


@pytest.mark.parametrize(
    ("source", "ran"), [("microphone", "1 3"), ("live pipe", "1 3"), ("recording", "1 2 3")]
)
def test_a_word_goes_stale_behind_a_slow_command_unless_it_is_from_a_recording(
    source, ran, tmp_path, monkeypatch, warnings_logged
):
    monkeypatch.chdir(tmp_path)
    skipped_s, monotonic = 0, time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: monotonic() + skipped_s)
    slow = "echo $KWS_TIME >> ran; until [ -e released ]; do sleep 0.02; done"
    with Commands([("up", slow)], ["up"], live=source == "microphone") as commands:
        if source == "recording":
            commands.audio(np.zeros(60 * RATE_HZ))
        commands.heard(Detection("up", 1, 1))
        commands.heard(Detection("up", 2, 1))
        wait_until(Path("ran").exists)
        skipped_s = 30
        commands.audio(np.zeros(30 * RATE_HZ))
        commands.heard(Detection("up", 3, 1))
        Path("released").touch()
    assert Path("ran").read_text().split() == ran.split()
    assert len(warnings_logged) == 3 - len(ran.split())


@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130), (signal.SIGHUP, 129)]
)
def test_a_stuck_command_and_its_children_end_with_us(stop, status):
    stuck = "*=trap '' TERM INT HUP; sleep 60 & echo started; wait"
    with start_kws(*LISTEN, "--input", "-", "--run", stuck, stdin=subprocess.PIPE) as kws:
        kws.stdin.buffer.write(as_int16(speech()))
        kws.stdin.flush()
        kws.labels(2)
        kws.expect("started")
        assert kws.finish(stop) == status
        assert kws.output_ended()  # which each child holds open
        assert kws.err.count("started\n") == 1
