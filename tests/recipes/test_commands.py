"""The recipe of the shipped models, run whole on a synthesized miniature of its data."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from support import RATE_HZ, say

from kws import Spotter
from kws.data.corpus import COMMANDS
from kws.model import Model, load_window
from kws.shipped import SHIPPED

ROOT = Path(__file__).parents[2]
SENTENCES = {
    "train/1-0": "the weather will remain rather unsettled at the weekend",
    "train/2-0": "seven green bottles were standing beside the window",
    "validation/3-0": "nobody remembered where the garden ended",
}


def recipe(*arguments):
    command = [sys.executable, "-m", "recipes.commands.build", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def miniature(data):
    def write(name, samples):
        (data / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(data / name, samples, RATE_HZ)

    held_out = []
    for word in (*COMMANDS, "marvin"):
        for speaker in (1, 2):
            name = f"{word}/{speaker:08x}_nohash_0.wav"
            write(f"speech_commands/{name}", say(word, f"en-us+m{speaker}"))
        held_out.append(name)
    (data / "speech_commands/validation_list.txt").write_text("\n".join(held_out))
    (data / "speech_commands/testing_list.txt").touch()
    for name, text in SENTENCES.items():
        write(f"speech/{name}.wav", np.pad(say(text), RATE_HZ // 4))
    lines = (f"{Path(name).name}\t{text.upper()}\n" for name, text in SENTENCES.items())
    (data / "speech/transcripts.tsv").write_text("".join(lines))
    hiss = np.random.default_rng(0).normal(0, 0.05, (2, 2 * RATE_HZ))
    write("noise/train/1-hiss.wav", hiss[0])
    write("noise/train/4-hiss.wav", hiss[1])
    write("rooms/hall.wav", hiss[0] * np.exp(-np.arange(2 * RATE_HZ) / 1000))


def test_it_makes_everything_that_is_shipped_and_writes_only_where_told(tmp_path):
    def shipped():
        return {path.name: path.read_bytes() for path in SHIPPED.iterdir() if path.stem != "demo"}

    data, work, out, before = tmp_path / "data", tmp_path / "work", tmp_path / "out", shipped()
    miniature(data)
    done = recipe(data, work, "--miniature", "--out", out)
    assert done.returncode == 0, done.stderr

    assert shipped() == before
    assert {path.name for path in out.iterdir()} == before.keys() - {
        "phones.npz",
        "enrolment.npz",
        "lexicon.npz",
        "lexicon.LICENSE",
    }
    for name in ("default", "tiny"):
        made, real = load_window(out / f"{name}.kws"), load_window(name)
        assert Spotter(Model(made)).labels == real.keywords
        assert (made.keywords, made.layers) == (real.keywords, real.layers)
        assert made.provenance["credits"] == real.provenance["credits"]
        assert made.provenance["thresholds"]["hours"] > 0
    with np.load(work / "miniature/aligned/phones.npz") as phones:
        assert len(set(phones["train-1-0.wav"])) > 10
    assert list(work.glob("miniature/words/weather/reader1_*.wav"))


def test_a_miniature_never_replaces_the_shipped_models(tmp_path):
    done = recipe(tmp_path / "data", tmp_path / "work", "--miniature")
    assert done.returncode == 2
    assert "add --out" in done.stderr
    assert list(tmp_path.iterdir()) == []
