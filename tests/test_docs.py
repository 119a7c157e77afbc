"""Every `kws` command and Python program in the manual, on miniatures of the files it names."""

import logging
import re
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from rigs.broker import PASSWORD, Mosquitto
from rigs.microphones import PulseMicrophone, UsbMicrophone, as_int16
from rigs.network import HomeNetwork
from rigs.running import Running, start_kws, wait_until
from rigs.speech import speech
from support import KWS, RATE_HZ, run_kws, say

from kws import Model
from kws.cli.main import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXT = "\n".join(page.read_text() for page in PAGES)
CODE = "\n".join(re.findall(r"^```sh\n(?s:.*?)^```|^    \S.*", TEXT.replace("\\\n", ""), re.M))
COMMANDS = sorted({*re.findall(r"^(?: *|.*\| )kws (.*?)(?: +#.*| \[.*)?$", CODE, re.M)})
PROGRAMS = [
    code
    for code in re.findall(r"^```python\n(.*?)^```", TEXT, re.M | re.S)
    if code.startswith(("import", "from", "with kws"))  # the others are fragments
]
WORDS = ["yes", "no", "up", "down", "left", "right", "on", "off", "stop", "go"]
OTHER_WORDS = ["zero", "one", "two", "bed", "cat", "happy", "tree", "wow"]
BRIEFLY = {
    "train": ["--epochs", "1", "--max-loss", "100"],
    "learn": [],
    "calibrate": ["--max-loss", "100"],
    "compare": ["--epochs", "1", "--jobs", "1"],
    "bench": ["--seconds", "0.2"],
}


def starting(*beginnings):
    found = [line for line in COMMANDS if line.startswith(beginnings)]
    assert found
    return found


LIVE = [line for line in starting("listen") if not re.search("--input|--demo|--mqtt", line)]
SPECIAL = [
    *LIVE,
    *starting(
        *BRIEFLY, "serve", "record", "doctor", "devices", "listen --input -", "listen --name"
    ),
]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")

    def write(name, samples):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(folder / name, samples, RATE_HZ)

    def take(word, number):
        return say(word, f"en-us+m{number % 4 + 1}", 120 + 3 * number, 30 + 2 * number)

    for number in range(12):
        write(f"takes/hey toaster/{number}.wav", np.pad(take("hey toaster", number), RATE_HZ))
        for word in WORDS + OTHER_WORDS:
            write(f"speech_commands/{word}/s{number}_nohash_0.wav", take(word, number))
        for word in ("yes", "no", "left"):
            for again in range(2):
                write(f"my_words/{word}/s{number}_{again}.wav", take(word, number + 12 * again))
    rng = np.random.default_rng(0)
    write("speech/talk.wav", talk := say("the weather will remain rather unsettled at the weekend"))
    write("podcasts/talk.wav", np.tile(talk, 30))
    write("noise/hiss.wav", rng.normal(0, 0.05, 3 * RATE_HZ))
    write("rooms/hall.wav", rng.normal(0, 0.2, 2000) * np.exp(-np.arange(2000) / 300))
    for name in ("talk.flac", "words.wav", "clip.wav", "other.mp3"):
        write(name, speech(["yes"]))
    write("yes.wav", say("yes"))
    copies = {
        "my_words": ["speech_commands_test", "digits", "voice_types", "animals", "words"],
        "speech": ["kitchen_radio", "my_kitchen"],
        "noise": ["songs", "evenings"],
        "rooms": ["WORK/rooms"],
    }
    for source, names in copies.items():
        for name in names:
            shutil.copytree(folder / source, folder / name)
    for name in ("lights", "toaster", "computer", "commands"):
        Model.load("tiny").save(folder / f"{name}.kws")
    return folder


@pytest.fixture
def here(files, tmp_path, monkeypatch):
    shutil.copytree(files, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.is_file()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


@pytest.mark.parametrize("line", starting(*BRIEFLY))
def test_a_slow_command_succeeds_when_cut_short(line, here, monkeypatch, capfd):
    """In this process, so that TensorFlow is imported once."""
    log = logging.getLogger("kws")
    for setting in ("handlers", "propagate", "level"):  # which `main` changes
        monkeypatch.setattr(log, setting, getattr(log, setting))
    monkeypatch.setattr("kws.training.phone_tuning._MOST_STEPS", 2)
    name, *arguments = shlex.split(line)
    folds = ["--folds", "2"] if name == "compare" and not re.search(r"--folds 1\b", line) else []
    status = main([name, *arguments, *BRIEFLY[name], *folds])
    printed = capfd.readouterr()
    assert status == 0, printed.err
    assert printed.out or "saved" in printed.err


@pytest.mark.parametrize("line", [line for line in COMMANDS if line not in SPECIAL])
def test_a_command_succeeds(line, here):
    name, *arguments = shlex.split(line)
    if name == "firmware":
        run_kws("export", "--model", "tiny", "--target", "c", "--out", arguments[0])
    done = run_kws(name, *arguments)
    assert done.returncode == 0, done.stderr
    assert done.stdout


def microphone_for(line):
    return UsbMicrophone() if "usb" in line else PulseMicrophone()


@pytest.mark.parametrize("line", LIVE)
def test_a_microphone_is_heard(line, here):
    words = re.findall(r'--(?:wake|keyword) "(.*?)"', line) or ["yes"]
    with microphone_for(line) as room, start_kws(*shlex.split(line), env=room.env) as kws:
        kws.expect("listening")
        room.play(speech(words))
        wait_until(lambda: len(kws.out) == len(words), lambda: kws.out)
        assert all(word in printed for word, printed in zip(words, kws.out, strict=True))
        assert kws.finish(signal.SIGTERM) == 0


@pytest.mark.parametrize("line", starting("listen --input -"))
def test_a_pipe_is_heard(line):
    done = subprocess.run([*KWS, *line.split()], input=as_int16(speech()), capture_output=True)
    assert b"yes" in done.stdout


@pytest.mark.parametrize("line", starting("listen --name"))
def test_a_broker_is_told(line, here):
    (here / "password").write_text(PASSWORD)
    with Mosquitto(here) as broker:
        line = re.sub(r"@\S+", f"@localhost:{broker.tls_port}", re.sub(r"~\S+", "password", line))
        done = run_kws(*line.split(), "--mqtt-ca", broker.certificate, "--input", "words.wav")
        assert done.returncode == 0, done.stderr
        assert "yes" in broker.payloads("kws/kitchen/detection", 1)[0]


@pytest.mark.parametrize("line", starting("serve"))
def test_the_service_starts(line, here):
    with HomeNetwork() as network, network.start(*KWS, *shlex.split(line)) as kws:
        kws.expect("serving on")
        assert kws.finish(signal.SIGTERM) == 0


@pytest.mark.parametrize("line", starting("record"))
def test_a_take_is_recorded(line, tmp_path):
    arguments = [*shlex.split(line), "--takes", 1, "--room", 0]
    with UsbMicrophone() as usb, start_kws(*arguments, env=usb.env, cwd=tmp_path) as kws:
        kws.expect("Say")
        usb.play(np.pad(say("hey toaster"), (RATE_HZ // 2, 0)))
        assert kws.finish() == 0
    assert len(list(tmp_path.rglob("*.wav"))) == 1


@pytest.mark.parametrize("line", starting("doctor", "devices"))
def test_the_microphone_is_found(line):
    with UsbMicrophone() as usb, start_kws(*line.split(), env=usb.env) as kws:
        if "doctor" in line:
            kws.expect("say a keyword")
            usb.play(speech())
        assert kws.finish() == 0, kws.out
    assert "usb" in "".join(kws.out)


@pytest.mark.parametrize("code", PROGRAMS, ids=range(len(PROGRAMS)))
def test_a_program_runs(code, here):
    if "onnxruntime" in code:
        run_kws("export", "--target", "onnx", "--out", ".")
    command = [sys.executable, "-u", "-c", f"import kws\n{code}"]
    if "Microphone(" in code:
        with PulseMicrophone() as room, Running(command, env=room.env) as program:
            assert "yes" in wait_until(lambda: room.play(speech(["yes"])) or program.out)[0]
    else:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        assert re.search("yes|majority", done.stdout) or (here / "curves.html").exists()
