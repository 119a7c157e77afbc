"""Programs that follow the manual of 0.1.0: its examples, then the names that its prose shows."""

import re
import shutil
import subprocess
import sys
import textwrap

import numpy as np
import pytest
import soundfile
from released import frozen
from released.frozen import EXAMPLES, HERE, MODELS, SPEECH
from rigs.microphones import PulseMicrophone, UsbMicrophone, as_int16
from rigs.running import Running, wait_until
from rigs.speech import speech
from support import RATE_HZ, run_kws, say

import kws

# What the fragments leave to the reader, and the rest of the microphone's interface.
BEFORE_FRAGMENTS = """
import threading
import kws

def play_reply():
    print("replied")

class recognizer:
    samples = 0

    @classmethod
    def accept(cls, samples):
        cls.samples += len(samples)
        if enough := cls.samples >= 16000:
            print(detection.label)
            closing = threading.Thread(target=microphone.close)
            closing.start()
            closing.join()
        return enough

with kws.Microphone("usb", wait=False) as microphone:
    microphone.mute()
    microphone.resume()
"""
AFTER_FRAGMENTS = 'print("dropouts", microphone.dropouts)\n'


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    """Runs one in an empty folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(name):
        exec(EXAMPLES[name], {})
        return capsys.readouterr().out

    return run


def python(code):
    return [sys.executable, "-u", "-c", code]


def test_a_file_is_heard(run_example):
    soundfile.write("talk.flac", speech(["yes"]), RATE_HZ)
    assert re.fullmatch(r"yes [\d.]+ [\d.]+\n\[\]\n", run_example("file"))


def test_a_study_runs(run_example, tmp_path):
    rng = np.random.default_rng(0)
    for word in ("yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go", "bed"):
        folder = tmp_path / "speech_commands" / word
        folder.mkdir(parents=True)
        for speaker in range(25):  # the example keeps a fifth
            samples = say(word) + rng.normal(0, 0.01, len(say(word)))
            soundfile.write(folder / f"s{speaker}_nohash_0.wav", samples, RATE_HZ)
    printed = run_example("comparing")
    for model in ("majority", "forest", "mlp"):
        assert re.search(rf"{model}.*\d%", printed)


@pytest.mark.parametrize("name", MODELS)
def test_training_curves_are_saved(name, run_example, tmp_path):
    shutil.copy(MODELS[name], "lights.kws")
    run_example("curves")
    assert "loss" in (tmp_path / "curves.html").read_text().lower()


@pytest.mark.parametrize(("name", "word"), [("trained", "shut"), ("learned", "hey toaster")])
def test_the_onnx_export_labels_a_clip(name, word, run_example):
    done = run_kws("export", "--model", MODELS[name], "--target", "onnx", "--out", ".")
    assert done.returncode == 0, done.stderr
    soundfile.write("yes.wav", np.pad(say(word, "en-us+m2"), RATE_HZ // 4), RATE_HZ)
    assert run_example("onnx") == f"{word}\n"


@pytest.mark.parametrize("example", ["readme", "microphone"])
def test_a_microphone_is_heard(example):
    command = python(f"import kws\n{EXAMPLES[example]}")
    with PulseMicrophone() as room, Running(command, env=room.env) as program:
        lines = wait_until(lambda: room.play(speech(["yes"])) or program.out, lambda: program.err)
        assert lines[0].split()[0] == "yes"


def test_the_fragments_mute_and_take_the_following_audio():
    fragments = textwrap.indent(EXAMPLES["muted"] + EXAMPLES["following"], "    ")
    command = python(BEFORE_FRAGMENTS + fragments + AFTER_FRAGMENTS)
    with UsbMicrophone() as usb, Running(command, env=usb.env) as program:
        wait_until(lambda: program.out, lambda: program.err)
        usb.play(speech(["yes"]))
        assert program.finish() == 0, program.err
    assert re.fullmatch(r"replied\nyes\ndropouts \d+\n", "".join(program.out))


@pytest.mark.parametrize("name", MODELS)
def test_the_c_example_gives_the_same_words(name, tmp_path):
    done = run_kws("export", "--model", MODELS[name], "--target", "c", "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    (tmp_path / "example.inc").write_text(EXAMPLES["firmware"])
    sources = [HERE / "firmware.c", *tmp_path.glob("src/*.c")]
    flags = ["-std=c99", "-O2", "-Wall", "-Wextra", "-Werror", "-I.", "-Isrc"]
    subprocess.run(["cc", *flags, *sources, "-o", "firmware"], cwd=tmp_path, check=True)

    audio = as_int16(kws.read_file(SPEECH))
    printed = subprocess.check_output([tmp_path / "firmware"], input=audio, timeout=60)
    assert printed.decode().splitlines() == frozen.labels(name)


def test_a_spotter_takes_its_options_and_int16_and_resets():
    spotter = kws.Spotter(str(MODELS["learned"]), hop=0.1, sensitivity=0.5, backend="onnx")
    audio, _ = soundfile.read(SPEECH, dtype="int16")
    spotter.feed(audio[:RATE_HZ])
    spotter.reset()
    assert 0 < spotter.wanted_samples <= RATE_HZ
    found = [(one.label, one.time, one.score) for one in spotter.feed(audio) + spotter.flush()]
    assert found == frozen.detections("learned", 0.1, "onnx")


def test_a_listener_takes_a_spotter_and_any_blocks():
    listener = kws.Listener(kws.stream_file(SPEECH), kws.Spotter(MODELS["trained"]))
    detection = next(iter(listener))
    taken = np.concatenate(list(listener.following(detection, seconds=2, lead=0.25)))
    start, end = (round((detection.time + offset_s) * RATE_HZ) for offset_s in (-0.25, 2))
    assert np.array_equal(taken, kws.read_file(SPEECH)[start:end])


def test_bad_input_is_a_kws_error_and_a_value_error():
    with pytest.raises(kws.KwsError, match="absent") as raised:
        kws.Model.load("absent.kws")
    assert isinstance(raised.value, ValueError)


def test_the_tables_of_features_and_models_keep_their_names():
    from kws.compare.features import KINDS
    from kws.compare.models import CLASSICAL, NETWORKS

    assert "mfcc20" in KINDS
    assert "forest" in CLASSICAL
    assert "cnn" in NETWORKS
