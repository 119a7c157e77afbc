import json
import os
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
from rigs.microphones import PulseMicrophone, UsbMicrophone, as_int16
from rigs.running import start_kws
from rigs.speech import LISTEN, WORDS, printed, speech, speech_file
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import Spotter
from kws.audio.files import read_file


@pytest.fixture(scope="module")
def real_clips(data):
    """A "yes" and a "stop" that the model is sure of, so that only the audio path can fail."""
    folder = data / "speech_commands"
    names = (folder / "validation_list.txt").read_text().split()
    spotter = Spotter(sensitivity=0)

    def clear(word):
        for clip in (read_file(folder / name) for name in names if name.startswith(f"{word}/")):
            if [found.label for found in spotter.feed(clip) + spotter.flush()] == [word]:
                return clip
        raise AssertionError(f"the model never hears {word}")

    return [clear("yes"), clear("stop")]


@pytest.mark.parametrize(
    ("rig", "setup"), [(PulseMicrophone, "16000 Hz"), (UsbMicrophone, "48000 Hz, stereo")]
)
def test_real_clips_played_into_a_microphone_are_printed(rig, setup, real_clips):
    with rig() as microphone, start_kws(*LISTEN, env=microphone.env) as kws:
        kws.expect("listening")
        microphone.play(spaced(real_clips, 1.5))
        assert kws.labels(2) == ["yes", "stop"]
        assert kws.err[0].startswith("listening")
        assert setup in kws.err[0]
        assert json.loads(kws.out[0]).keys() == {"label", "time", "score"}


def test_a_late_microphone_needs_no_child_process():
    with UsbMicrophone() as usb:
        usb.unplug()
        with start_kws(*LISTEN, env=usb.env) as kws:
            kws.expect("no microphone")
            usb.plug_in()
            kws.expect("listening")
            threads = list(Path(f"/proc/{kws.pid}/task").iterdir())
            assert {(thread / "children").read_text() for thread in threads} == {""}


@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_the_demo_needs_no_microphone(backend):
    done = run_kws("listen", "--demo", "--json", "--backend", backend)
    assert printed(done) == ["yes", "left", "down", "stop"]
    assert done.stderr == ""


def test_a_file_and_a_pipe_give_the_same_lines(tmp_path):
    path = speech_file(tmp_path)
    from_file = run_kws(*LISTEN, "--input", path)
    assert printed(from_file) == WORDS
    for name, header_bytes in (("-", 0), ("-", 44), ("/dev/stdin", 0)):
        data = path.read_bytes()[header_bytes:].decode("latin-1")
        done = run_kws(*LISTEN, "--input", name, input=data, encoding="latin-1")
        assert done.stdout == from_file.stdout


def test_options_describe_other_raw_audio(tmp_path):
    frames = np.outer(soxr.resample(speech(), RATE_HZ, 48_000), (0, 2**31))
    frames.astype("<i4").tofile(tmp_path / "i2s.raw")
    layout = ("--rate", 48_000, "--channels", 2, "--encoding", "s32le")
    assert printed(run_kws(*LISTEN, "--input", tmp_path / "i2s.raw", *layout)) == WORDS


@pytest.mark.parametrize("piped", [False, True])
def test_a_channel_can_be_chosen(piped, tmp_path):
    sides = [spaced([say(word)]) for word in WORDS]
    soundfile.write(path := tmp_path / "stereo.wav", np.stack(sides, 1), RATE_HZ)
    for channel, word in enumerate(WORDS, 1):
        with path.open("rb") as stdin:
            source = ("--input", "-" if piped else path, "--channel", channel)
            assert printed(run_kws(*LISTEN, *source, stdin=stdin)) == [word]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_a_pipe_is_answered_as_it_flows_and_can_be_stopped_when_it_stalls(stop, status):
    with start_kws(*LISTEN, "--input", "-", stdin=subprocess.PIPE) as kws:
        kws.stdin.buffer.write(as_int16(speech()))
        kws.stdin.flush()
        assert kws.labels(2) == WORDS
        assert kws.finish(stop) == status
        assert kws.err == []


def test_only_what_is_used_is_imported():
    def imported(lines):
        return {line.rpartition("|")[2].strip() for line in lines}

    profile = {"PYTHONPROFILEIMPORTTIME": "1"}
    heavy = {"asyncio", "librosa", "onnxruntime", "paho", "scipy", "soxr", "tensorflow", "tomllib"}
    from_file = run_kws("listen", "--demo", env=os.environ | profile).stderr.splitlines()
    assert imported(from_file) & {*heavy, "sounddevice", "soundfile"} == {"soundfile"}
    with PulseMicrophone() as room, start_kws(*LISTEN, env=room.env | profile) as kws:
        kws.expect("listening")
        room.play(speech(["yes"]))
        kws.labels(1)
    assert not imported(kws.err) & {*heavy, "soundfile"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--input", "missing.wav"], "no such file"),
        (["--input", "-", "--encoding", "s16"], "s16le"),
        (["--input", "-", "--demo"], "not allowed with"),
        (["--rate", "8000"], "add --input"),
        (["--demo", "--hop", "2"], "0.1 to 0.5"),
        (["--demo", "--keyword", "hey", "toaster"], '"lights on" (see kws listen --help)'),
        (["--demo", "--wake", "toaster.kws"], "for --model"),
        (["--demo", "--keyword", "toaster.kws"], "for --model"),
    ],
)
def test_a_mistake_gets_one_line(options, cause):
    assert_refused(run_kws("listen", *options, input=""), cause)


def test_a_wake_word_without_commands_is_warned_of():
    wake = "listen", "--demo", "--wake", "yes", "--model", "default"
    assert "no commands" in run_kws(*wake, "--only", "yes").stderr
    assert "no commands" not in run_kws(*wake).stderr
