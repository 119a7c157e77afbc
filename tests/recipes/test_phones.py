"""The recipe of the phone network, run whole on a synthesized miniature of its data."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from pocketsphinx import get_model_path
from recipe_data import SENTENCES, miniature
from support import say

from kws.data.corpus import COMMANDS
from kws.detectors.phones import PhoneDetector
from kws.phones.enrolment import Enrolment
from kws.phones.keywords import Keyword
from kws.phones.lexicon import Lexicon
from kws.phones.network import PhoneModel
from kws.scanner import Scanner


def write_dictionary(path):
    lines = Path(get_model_path("en-us/cmudict-en-us.dict")).read_text().splitlines(keepends=True)
    spoken = {*" ".join(SENTENCES.values()).split(), *COMMANDS, "hey"}
    kept = [line for line in lines if line.split()[0] in spoken or line[1:3] == ". "]
    path.write_text("".join(kept + lines[::200]))


def test_it_makes_a_network_and_a_lexicon_that_listen(tmp_path):
    folders = miniature(tmp_path)
    write_dictionary(tmp_path / "dictionary")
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
