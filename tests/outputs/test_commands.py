import json
import os

from rigs.speech import LISTEN, WORDS, printed, speech_file
from support import assert_refused, run_kws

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
    with Commands({"*": 'printf %s "$KWS_LABEL" > label'}, [label], live=False) as commands:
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
