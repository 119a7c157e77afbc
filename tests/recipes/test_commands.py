"""The recipe of the shipped models, run whole on a synthesized miniature of its data."""

import subprocess
import sys
from pathlib import Path

import numpy as np
from recipe_data import miniature

from kws import Spotter
from kws.model import Model, load_window
from kws.shipped import SHIPPED

ROOT = Path(__file__).parents[2]


def recipe(*arguments):
    command = [sys.executable, "-m", "recipes.commands.build", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_it_makes_everything_that_is_shipped_and_writes_only_where_told(tmp_path):
    def shipped():
        return {path.name: path.read_bytes() for path in SHIPPED.iterdir() if path.stem != "demo"}

    (data, _, work), out, before = miniature(tmp_path), tmp_path / "out", shipped()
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
