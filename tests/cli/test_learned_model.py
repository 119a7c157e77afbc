"""The commands that take a model, given one with learned words."""

import json

import numpy as np
import pytest
import soundfile
from rigs.learned import learned_model
from rigs.speech import printed
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import Model
from kws.bench import suite
from kws.evaluation.curves import save_curves


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("learned")
    learned_model("hey toaster").save(root / "alone.kws")
    learned_model("hey toaster", keep=("yes",)).save(root / "kept.kws")
    clips = {word: say(word) for word in ("hey toaster", "left", "yes")}
    for word, samples in (clips | {"_silence_": np.zeros(RATE_HZ)}).items():
        (root / "words" / word).mkdir(parents=True)
        soundfile.write(root / "words" / word / "a.wav", samples, RATE_HZ)
    (root / "speech").mkdir()
    soundfile.write(root / "speech" / "a.wav", spaced([*clips.values()]), RATE_HZ)
    return root


def test_listen_reports_and_saves_learned_and_kept_words(folder, tmp_path):
    options = ["--input", "speech/a.wav", "--sensitivity", "yes=1", "--save", tmp_path, "--json"]
    done = run_kws("listen", "--model", "kept.kws", *options, cwd=folder)
    assert printed(done) == ["hey toaster", "yes"]
    assert {"hey toaster", "yes"} <= {path.parent.name for path in tmp_path.glob("*/*.wav")}


def test_classify_gives_the_word_that_is_detected_or_unknown(folder):
    done = run_kws("classify", "words", "--model", "kept.kws", "--json", cwd=folder)
    assert printed(done) == ["unknown", "hey toaster", "unknown", "yes"]


def test_info_tells_how_each_word_is_heard(folder):
    facts = json.loads(run_kws("info", "alone.kws", "--json", cwd=folder).stdout)
    assert facts["labels"] == ["hey toaster", "unknown"]
    assert facts["learned"]["provenance"]["takes"] == {"hey toaster": 5}
    assert "hop_s" not in facts
    text = run_kws("info", "kept.kws", cwd=folder).stdout
    for phrase in ("/HH EY/ /T OW S T ER/", "yes (", "Recorded at home", "Speech Commands"):
        assert phrase in text
    assert "left (" not in text


@pytest.mark.parametrize(("name", "words"), [("alone", 1), ("kept", 2)])
def test_evaluate_measures_and_reports(name, words, folder, tmp_path):
    options = ["--speech", "speech", "--hop", 0.1, "--report", tmp_path, "--json"]
    done = run_kws("evaluate", "words", "--model", f"{name}.kws", *options, cwd=folder)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    assert (figures["clip_accuracy"]["count"], figures["clip_accuracy"]["total"]) == (4, 4)
    assert len(figures["recall_by_command"]) == words
    assert figures["recall_by_command"]["hey toaster"]["value"] == 1
    assert figures["hop_s"] == 0.1
    assert "the word detected in it" in (tmp_path / "index.html").read_text("utf-8")


@pytest.mark.parametrize(("name", "hops_s"), [("alone", [None]), ("kept", [0.5, 0.25])])
def test_bench_has_hops_only_for_a_window(name, hops_s, folder, monkeypatch):
    monkeypatch.setattr(suite, "AUDIO_S", 1)
    monkeypatch.setattr(suite, "_WINDOWS", 5)
    model = str(folder / f"{name}.kws")
    spotting = {"model": [model], "keywords": [], "sensitivity": {}, "backend": "litert"}
    report = suite.run_suite(spotting, ["litert"], [0.5, 0.25], 0.1)
    assert report.model == model
    assert [(case.hop_s, [*case.latency_ms]) for case in report.cases] == [
        (hop_s, ["whole step"]) for hop_s in hops_s
    ]


def test_calibrate_points_to_learn_and_changes_nothing(folder):
    before = (folder / "kept.kws").read_bytes()
    assert_refused(run_kws("calibrate", "kept.kws", "words", cwd=folder), "kws learn", "--speech")
    assert (folder / "kept.kws").read_bytes() == before


@pytest.mark.parametrize(("name", "charts"), [("alone", 0), ("kept", 2)])
def test_curves_are_those_of_the_kept_words(name, charts, folder, tmp_path):
    save_curves(Model.load(folder / f"{name}.kws"), tmp_path / "curves.html")
    page = (tmp_path / "curves.html").read_text("utf-8")
    assert "learned from takes: hey toaster" in page
    assert page.count("<img") == charts
