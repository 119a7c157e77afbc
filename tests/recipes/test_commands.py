"""The recipe of the shipped models, run whole on a synthesized miniature of its data."""

import subprocess
import sys
from pathlib import Path

import pytest
from recipe_data import miniature

from kws import Spotter
from kws.model import Model, load_window
from kws.phones.lexicon import Lexicon
from kws.shipped import SHIPPED
from recipes.commands.near_words import is_near

ROOT = Path(__file__).parents[2]


def recipe(*arguments):
    command = [sys.executable, "-m", "recipes.commands.build", *arguments]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)


def test_it_makes_everything_that_is_shipped_and_writes_only_where_told(tmp_path):
    def shipped():
        return {path.name: path.read_bytes() for path in SHIPPED.iterdir() if path.stem != "demo"}

    out, before = tmp_path / "out", shipped()
    done = recipe(*miniature(tmp_path), "--miniature", "--out", out)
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
        # Each sentence gives several words, beside the 11 recorded and 13 synthesized clips.
        assert sum(made.provenance["data"]["clips"].values()) > 30


@pytest.mark.parametrize(
    ("word", "near"),
    [("dry", True), ("top", True), ("upper", True), ("know", False), ("seven", False)],
)
def test_near_words_are_close_to_a_command_but_not_its_homophones(word, near):
    assert is_near(Lexicon().look_up(word)[0]) == near


def test_a_miniature_never_replaces_the_shipped_models(tmp_path):
    done = recipe(tmp_path / "data", tmp_path / "more", tmp_path / "work", "--miniature")
    assert done.returncode == 2
    assert "add --out" in done.stderr
    assert list(tmp_path.iterdir()) == []
