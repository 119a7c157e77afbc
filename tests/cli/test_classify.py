import json
import os

import numpy as np
import soundfile
from support import RATE_HZ, assert_refused, run_kws, say


def test_each_file_gets_a_line_and_a_bad_one_does_not_stop_the_rest(tmp_path):
    soundfile.write(tmp_path / "short.wav", say("yes"), RATE_HZ)
    soundfile.write(tmp_path / "long.flac", np.pad(say("stop"), (50_000, 9_000)), RATE_HZ)
    soundfile.write(tmp_path / "quiet.wav", np.zeros(RATE_HZ), RATE_HZ)
    (tmp_path / "empty.wav").touch()
    files = ["short.wav", "empty.wav", "long.flac", "quiet.wav"]
    done = run_kws("classify", "--json", *files, cwd=tmp_path)
    assert_refused(done, "empty.wav", "it is empty")
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    labels = {line["file"]: line["label"] for line in lines}
    assert labels == {"short.wav": "yes", "long.flac": "stop", "quiet.wav": "silence"}
    assert all(0 < line["score"] <= 1 for line in lines)


def test_a_long_recording_is_sent_to_listen(tmp_path):
    soundfile.write(tmp_path / "talk.flac", np.zeros(61 * RATE_HZ), RATE_HZ)
    assert_refused(run_kws("classify", tmp_path / "talk.flac"), "60 s", "kws listen --input")


def test_a_folder_stands_for_the_recordings_in_it(tmp_path):
    (tmp_path / "clips/deeper").mkdir(parents=True)
    assert_refused(run_kws("classify", tmp_path / "clips"), "no recordings")
    soundfile.write(tmp_path / "clips/deeper/a.wav", say("yes"), RATE_HZ)
    (tmp_path / "clips/.DS_Store").touch()
    found = json.loads(run_kws("classify", "--json", "clips", cwd=tmp_path).stdout)
    assert (found["file"], found["label"]) == ("clips/deeper/a.wav", "yes")


def test_a_latin_1_file_name_is_printed_as_it_is(tmp_path):
    soundfile.write(tmp_path / "a.wav", say("yes"), RATE_HZ)
    name = os.fsdecode(b"caf\xe9.wav")
    (tmp_path / "a.wav").rename(tmp_path / name)
    strict = os.environ | {"PYTHONIOENCODING": "utf-8:strict"}  # as in en_GB.UTF-8
    options = {"cwd": tmp_path, "env": strict, "errors": "surrogateescape"}
    label, _, printed = run_kws("classify", name, **options).stdout.split()
    assert (label, printed) == ("yes", name)
    assert json.loads(run_kws("classify", "--json", ".", **options).stdout)["file"] == name
