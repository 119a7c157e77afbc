"""One run of `kws learn`, from takes, text and a kept command at once."""

import json

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, run_kws, say, spaced

from kws import Spotter
from kws.model import Model, load_window, shipped_models

TINY = shipped_models()["tiny"]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")
    for name, text, count in (("Marmalade", "marmalade", 10), ("unknown", "lemonade", 2)):
        (folder / name).mkdir()
        for number in range(count):
            take = say(text, f"en-us+m{number % 4 + 1}", 125 + 4 * number, 35 + 3 * number)
            soundfile.write(folder / name / f"{number}.flac", np.pad(take, RATE_HZ), RATE_HZ)
    sentences = np.tile(say("the weather will remain rather unsettled at the weekend"), 3)
    soundfile.write(folder / "unknown/radio.flac", sentences, RATE_HZ)
    before = {path: path.read_bytes() for path in folder.rglob("*.flac")}
    model = tmp_path_factory.mktemp("model") / "mine.kws"
    Model.load("tiny").save(model)
    done = run_kws("learn", folder, "--say", "Kitchen lights", "--keep", "yes", "--out", model)
    assert done.returncode == 0, done.stderr
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
    return model, done.stdout


def audio():
    texts = ["marmalade", "lemonade", "kitchen lights", "stop", "yes", "window"]
    return spaced([say(text, "en-us+m2", 150, 50) for text in texts], 2.5)


def test_it_hears_the_new_words_and_the_kept_one(learned):
    spotter = Spotter(learned[0])
    heard = [found.label for found in spotter.feed(audio()) + spotter.flush()]
    assert heard == ["marmalade", "kitchen lights", "yes"]


def test_it_says_how_good_it_is_and_what_to_do_next(learned):
    assert "'marmalade': caught 2 of 2" in learned[1]
    assert "generated speech" in learned[1]
    assert "Next: record 10 takes of 'kitchen lights'" in learned[1]


def test_it_keeps_the_model_that_it_replaces_and_says_what_is_lost(learned):
    assert learned[0].with_name("mine.previous-1.kws").read_bytes() == TINY.read_bytes()
    assert "Compared with the previous mine.kws:\n  No longer heard: no, up," in learned[1]


def test_it_is_not_deaf_at_the_lowest_sensitivity(learned):
    spotter = Spotter(learned[0], sensitivity=0)
    assert "marmalade" in [found.label for found in spotter.feed(audio()) + spotter.flush()]


def test_it_runs_as_firmware(learned, tmp_path):
    soundfile.write(tmp_path / "words.wav", audio(), RATE_HZ)
    run_kws("export", "--model", learned[0], "--target", "c", "--out", tmp_path / "c")
    done = run_kws("firmware", tmp_path / "c", "--input", tmp_path / "words.wav", "--json")
    heard = [json.loads(line)["label"] for line in done.stdout.splitlines()]
    assert heard == list(load_window(learned[0]).keywords)
