import os

import pytest
from rigs.speech import WORDS, printed, speech_file
from support import assert_refused, run_kws

from kws.cli.main import _parse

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


@pytest.mark.parametrize("side", ["before", "after"])
def test_any_typed_option_wins(side, tmp_path):
    (tmp_path / "kws.toml").write_text("save-limit = 3\nchannel = 2\ndemo = true\nhop = 0.2")
    parts = [["--save-limit", "200", "--input", "a.wav"], ["--config", f"{tmp_path}/kws.toml"]]
    first, second = parts if side == "before" else parts[::-1]
    args = _parse(["listen", *first, *second])
    assert (args.save_limit, args.demo, args.channel, args.hop) == (200, False, 2, 0.2)


def test_a_word_may_have_a_list_of_commands_which_typed_ones_replace(tmp_path):
    content = b'[run]\nyes = ["echo a", "echo b"]\nStop = ["echo c", "echo d"]'
    done = listen(tmp_path, content, ["--demo", "--run", "stop=echo e"], ["--run", "STOP=echo f"])
    assert sorted(done.stderr.split()) == ["a", "b", "e", "f"]
