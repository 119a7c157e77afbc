"""`kws learn`, from takes, text and kept commands."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import Spotter
from kws.learning.learn import learn
from kws.learning.request import Request
from kws.learning.synthetic import Script
from kws.model import Model, shipped_models
from kws.phones.inventory import written

TINY = shipped_models()["tiny"]


def record(folder, text, count=5, language="en-us"):
    folder.mkdir(exist_ok=True)
    for number in range(count):
        take = say(text, f"{language}+m{number % 4 + 1}", 125 + 4 * number, 35 + 3 * number)
        soundfile.write(folder / f"{text}{number}.flac", np.pad(take, RATE_HZ), RATE_HZ)


def audio(*texts, language="en-us"):
    return spaced([say(text, f"{language}+m2", 150, 50) for text in texts], 2.5)


def events(model, samples, **options):
    spotter = Spotter(model, **options)
    return spotter.feed(samples) + spotter.flush()


def heard(model, samples, **options):
    return [found.label for found in events(model, samples, **options)]


@pytest.fixture(scope="module")
def learned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning")
    record(folder / "Marmalade", "marmalade", 10)
    record(folder / "unknown", "lemonade", 2)
    before = {path: path.read_bytes() for path in folder.rglob("*.flac")}
    model = tmp_path_factory.mktemp("model") / "mine.kws"
    Model.load("tiny").save(model)
    done = run_kws("learn", folder, "--say", "Kitchen lights", "--keep", "yes", "--out", model)
    assert done.returncode == 0, done.stderr
    assert {path: path.read_bytes() for path in folder.rglob("*.*")} == before
    return model, done.stdout


MIXED = ["marmalade", "lemonade", "kitchen lights", "stop", "yes", "window"]


def test_it_hears_the_new_words_and_the_kept_one(learned):
    assert heard(learned[0], audio(*MIXED)) == ["marmalade", "kitchen lights", "yes"]


def test_a_kept_word_scores_exactly_as_in_default(learned):
    samples = audio("yes", "stop", "yes")
    scores = [found.score for found in events("default", samples) if found.label == "yes"]
    assert [found.score for found in events(learned[0], samples)] == scores != []


def test_it_says_how_good_it_is_and_what_to_do_next(learned):
    assert "'marmalade': caught 10 of 10" in learned[1]
    assert "No speech has been tried" in learned[1]
    assert "Next: record 10 takes of 'kitchen lights'" in learned[1]


def test_it_keeps_the_model_that_it_replaces_and_says_what_is_lost(learned):
    assert learned[0].with_name("mine.previous-1.kws").read_bytes() == TINY.read_bytes()
    assert "Compared with the previous mine.kws:\n  No longer heard: no, up," in learned[1]


def test_it_is_not_deaf_at_the_lowest_sensitivity(learned):
    assert "marmalade" in heard(learned[0], audio(*MIXED), sensitivity=0)


def test_it_runs_as_firmware(learned, tmp_path):
    soundfile.write(tmp_path / "words.wav", audio(*MIXED), RATE_HZ)
    run_kws("export", "--model", learned[0], "--target", "c", "--out", tmp_path / "c")
    done = run_kws("firmware", tmp_path / "c", "--input", tmp_path / "words.wav", "--json")
    labels = [json.loads(line)["label"] for line in done.stdout.splitlines()]
    assert labels == list(Model.load(learned[0]).keywords)


def test_three_takes_need_only_the_base_install(tmp_path):
    record(tmp_path / "marmalade", "marmalade", 3)
    command = [sys.executable, "-X", "importtime", "-m", "kws", "learn", ".", "--out", "m.kws"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert imported.isdisjoint({"tensorflow", "scipy", "sklearn", "librosa", "onnx", "matplotlib"})
    assert heard(tmp_path / "m.kws", audio("window", "marmalade")) == ["marmalade"]


@pytest.mark.parametrize("name", ["kitchen lights", "свет", "1"])
def test_a_folders_name_need_not_be_how_the_word_sounds(name, tmp_path):
    record(tmp_path / name, "Licht einschalten", language="de")
    model, _ = learn(Request(tmp_path))
    assert heard(model, audio("Licht einschalten", "Guten Morgen", language="de")) == [name]
    assert heard(model, audio("kitchen lights", "one")) == []


def test_a_name_that_fits_the_takes_gives_the_pronunciation(tmp_path):
    record(tmp_path / "hey_toaster", "hey toaster", 3)
    model, _ = learn(Request(tmp_path, Script(("Hey Toaster",))))
    assert model.keywords == ("hey_toaster",)
    assert written(model.learned[0].pronunciations[0]) == "/HH EY/ /T OW S T ER/"


def test_text_in_another_language_is_synthesized():
    model, report = learn(Request(script=Script(("licht=Licht einschalten",), language="de")))
    assert heard(model, audio("Guten Morgen", "Licht einschalten", language="de")) == ["licht"]
    assert "They were synthesized" in str(report)


def test_a_pair_is_told_apart(tmp_path):
    for text in ("lights on", "lights off"):
        record(tmp_path / text, text)
    spoken = ["lights off", "lights on", "lights off"]
    assert heard(learn(Request(tmp_path))[0], audio(*spoken)) == spoken


@pytest.mark.parametrize("folder", ["takes/unknown", "speech"])
def test_a_false_accept_that_it_is_shown_is_not_repeated(folder, tmp_path):
    (tmp_path / "takes").mkdir()
    record(tmp_path / "takes/hey toaster", "hey toaster")
    mistake, request = audio("hey poster"), Request(tmp_path / "takes")
    assert heard(learn(request)[0], mistake) == ["hey toaster"]
    (tmp_path / folder).mkdir()
    soundfile.write(tmp_path / folder / "radio.flac", np.tile(mistake, 5), RATE_HZ)
    speech = tmp_path / folder if folder == "speech" else None
    model, _ = learn(Request(request.data, speech=speech))
    assert heard(model, mistake) == []
    assert heard(model, audio("hey toaster")) == ["hey toaster"]


def test_the_word_itself_among_the_unknown_does_not_make_it_deaf(tmp_path):
    record(tmp_path / "marmalade", "marmalade")
    (tmp_path / "unknown").mkdir()
    soundfile.write(tmp_path / "unknown/slip.flac", audio("marmalade"), RATE_HZ)
    model, report = learn(Request(tmp_path))
    assert heard(model, np.pad(say("marmalade", "en-us+m1", 130, 40), RATE_HZ)) == ["marmalade"]
    assert report.words[0].short


def test_a_reserved_label_is_refused(tmp_path):
    done = run_kws("learn", "--say", "unknown", "--out", tmp_path / "m.kws")
    assert_refused(done, "cannot be a keyword")
