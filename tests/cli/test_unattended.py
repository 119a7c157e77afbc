import os

import pytest
from rigs.speech import WORDS, printed, speech_file
from support import assert_refused, run_kws

SETTINGS = """
input = "~/speech.wav"
json = true
sensitivity = 1
save_limit = 3

[run]
yes = "echo é from the file"
stop = "echo stop from the file"
"""


def listen(folder, content, before=(), after=()):
    (folder / "kws.toml").write_bytes(content)
    arguments = ("listen", *before, "--config", "kws.toml", *after)
    return run_kws(*arguments, cwd=folder, env=os.environ | {"HOME": str(folder)})


def test_settings_as_notepad_saves_them_act_as_options(tmp_path):
    speech_file(tmp_path)
    done = listen(tmp_path, SETTINGS.replace("\n", "\r\n").encode("utf-8-sig"))
    assert printed(done) == WORDS
    assert "é from the file" in done.stderr


@pytest.mark.parametrize("side", ["before", "after"])
def test_the_command_line_wins_even_with_a_default_value(side, tmp_path):
    speech_file(tmp_path)
    options = {side: ("--model", "default", "--run", "stop=echo typed")}
    done = listen(tmp_path, f'model = "missing.kws"{SETTINGS}'.encode(), **options)
    assert printed(done) == WORDS
    assert sorted(done.stderr.splitlines()) == ["typed", "é from the file"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"sensitivty = 1", "no setting 'sensitivty'"),
        (b"sens = 1", "no setting 'sens'"),
        (b'hop = "fast"', "hop: invalid float"),
        (b'json = "false"', "json: expected true or false"),
        (b"device = true", "device: expected a number, or text"),
        (b'run = "true"', "[run] table"),
        (b"device = USB", "line 1"),
        ("hop = 0.1".encode("utf-16"), "not UTF-8"),
        pytest.param(b"#" * (2 << 20), "1 MiB", id="huge"),
    ],
)
def test_a_mistake_is_named_with_its_file(content, cause, tmp_path):
    assert_refused(listen(tmp_path, content, after=["--demo"]), "kws.toml", cause)
