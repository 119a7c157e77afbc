"""`kws evaluate` with typed keywords and several models."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, assert_refused, run_kws, say

from kws import KwsError
from kws.data.corpus import Clip
from kws.evaluation.evaluation_set import relabelled

TYPED = ("--keyword", "smart mirror", "--keyword", "Hey, Toaster!")
SPOKEN = {
    "words/smart_mirror": "smart mirror",
    "words/Hey Toaster": "hey toaster",
    "words/yes": "yes",
    "speech": "the weather will be fine for the rest of the week",
    "noise": "hey toaster",
}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("typed")
    for name, text in SPOKEN.items():
        (root / name).mkdir(parents=True)
        for pitch in (45, 55):
            audio = np.pad(say(text, pitch=pitch), RATE_HZ // 4)
            soundfile.write(root / name / f"{pitch}.wav", audio, RATE_HZ)
    return root / "words", "--speech", root / "speech", "--noise", root / "noise"


def counts(figure):
    return figure["count"], figure["total"]


def test_typed_keywords_have_every_measure_of_a_stream_and_a_report(folders, tmp_path):
    done = run_kws("evaluate", *folders, *TYPED, "--json", "--report", tmp_path)
    figures = json.loads(done.stdout)

    assert not {"clip_accuracy", "hop_s"} & set(figures)
    assert figures["sensitivity"] == 0.5
    assert list(figures["recall_by_command"]) == ["smart mirror", "hey, toaster!"]
    assert counts(figures["recall_by_command"]["hey, toaster!"]) == (2, 2)
    for context in ("mid_sentence", "word_before", "word_after", "gated", "after_sentence"):
        assert (
            0 < figures[f"recall_{context}"]["count"] <= figures[f"recall_{context}"]["total"] == 4
        )
    assert counts(figures["other_words"]) == (0, 2)
    assert figures["sound_events_per_hour"]["count"] == 2
    page = (tmp_path / "index.html").read_text("utf-8")
    assert ">mid-sentence<" in page and "false an hour" in page
    assert "a hop of" not in page and "<h2>Clips" not in page


@pytest.mark.parametrize("others", [(), ("--model=tiny",), TYPED], ids=["alone", "model", "typed"])
def test_a_model_takes_a_sensitivity_for_one_word(folders, others, tmp_path):
    chosen = ("--model=default", *others, "--sensitivity=yes=0.9")
    done = run_kws("evaluate", *folders[:3], *chosen, "--json", "--report", tmp_path)
    figures = json.loads(done.stdout)

    assert figures["sensitivity"] == {"*": 0.5, "yes": 0.9}
    assert counts(figures["recall_by_command"]["yes"]) == (2, 2)
    assert ("clip_accuracy" in figures) == ("hop_s" in figures) == (not others)
    assert "0.9 for yes" in (tmp_path / "index.html").read_text("utf-8")


def test_a_keyword_without_recordings_is_refused(folders):
    assert_refused(run_kws("evaluate", folders[0], "--keyword=good morning"), "good morning")


def word_for(folder, *labels):
    return relabelled([Clip(Path("take.wav"), folder, "ann")], labels)[0].word


def test_a_folder_counts_for_the_label_with_its_words():
    assert word_for("whats-up", "what's up?") == "what's up?"
    assert word_for("lights_on", "lights on", "lights_on") == "lights_on"
    for folder, label in (("c#", "c"), ("a_part", "apart"), ("की", "का"), ("?", "!")):
        assert word_for(folder, label) == folder
    with pytest.raises(KwsError, match="may be 'lights on' or 'lights, on'"):
        word_for("lights_on", "lights on", "lights, on")
