"""The recipe of the phone network, run whole on a synthesized miniature of its data."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from pocketsphinx import get_model_path
from support import RATE_HZ, say

from kws.detectors.phones import PhoneDetector
from kws.phones.enrolment import Enrolment
from kws.phones.keywords import Keyword
from kws.phones.lexicon import Lexicon
from kws.phones.network import PhoneModel
from kws.scanner import Scanner

SENTENCES = {
    "data/speech/train/1-0": "the weather will remain rather unsettled at the weekend",
    "data/speech/validation/3-0": "nobody remembered where the garden ended " * 4,
    "more/train/speech/read/2-0": "seven green bottles were standing beside the window",
}


def miniature(root):
    def write(name, samples):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / f"{name}.wav", samples, RATE_HZ)

    for name, text in SENTENCES.items():
        write(name, np.pad(say(text), RATE_HZ // 4))
    table = "".join(f"{Path(name).name}\t{text}\n" for name, text in SENTENCES.items())
    for folder in ("data/speech", "more/train/speech/read"):
        (root / folder / "transcripts.tsv").write_text(table)
    write("data/speech_commands/yes/1_nohash_0", say("yes"))
    (root / "data/speech_commands/validation_list.txt").touch()
    hiss = np.random.default_rng(0).normal(0, 0.05, 2 * RATE_HZ)
    for folder in ("noise", "music", "other_languages"):
        write(f"more/train/{folder}/hiss", hiss)
    write("data/noise/train/hiss", hiss)
    for folder in ("data/rooms", "more/train/rooms"):
        write(f"{folder}/hall", hiss * np.exp(-np.arange(len(hiss)) / 1000))
    lines = Path(get_model_path("en-us/cmudict-en-us.dict")).read_text().splitlines(keepends=True)
    spoken = {*table.split(), "hey", "yes"}
    kept = [line for line in lines if line.split()[0] in spoken or line[1:3] == ". "]
    (root / "dictionary").write_text("".join(kept + lines[::200]))


def test_it_makes_a_network_and_a_lexicon_that_listen(tmp_path):
    miniature(tmp_path)
    folders = [tmp_path / name for name in ("data", "more", "work")]
    options = ["--out", tmp_path, "--steps", "2", "--phrases", "20"]
    options += ["--dictionary", tmp_path / "dictionary"]
    options += ["--start-from", "recipes/phones/float_weights.f16"]
    command = [sys.executable, "-m", "recipes.phones.build", *folders, *options]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    assert Lexicon(tmp_path / "lexicon.npz").look_up("garden") == Lexicon().look_up("garden")
    model = PhoneModel.load(path=tmp_path / "phones.npz")
    assert np.isfinite(Enrolment.load(tmp_path / "enrolment.npz").threshold_weights).all()
    # Two steps leave the shipped weights nearly as they were, but so few phrases fit no threshold.
    template = Enrolment.load(tmp_path / "enrolment.npz").typed(
        Lexicon().pronounce("hey toaster")[0]
    )
    keywords = [Keyword("hey toaster", (replace(template, threshold=12),))]
    scanner = Scanner([PhoneDetector(model, keywords)])
    heard = scanner.feed(say("hey toaster")) + scanner.flush()
    assert [found.label for found in heard] == ["hey toaster"]
