"""Learned, typed and kept words in one spotter."""

import copy
import logging
from dataclasses import replace

import pytest
from rigs.learned import learned_model
from support import say, spaced

from kws import KwsError, Model, Spotter
from kws.lineup import line_up

TOASTER = learned_model("hey_toaster=hey toaster")


def events(spotter, *texts):
    audio = spaced([*map(say, texts)])
    return spotter.feed(audio) + spotter.flush()


def heard(spotter, *texts):
    return [found.label for found in events(spotter, *texts)]


def detectors(models, keywords=(), only=()):
    lineup = line_up(models, keywords, (), only)
    return [type(detector).__name__ for detector in lineup.detectors(None, "litert")]


@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_a_stored_word_is_heard_exactly_as_the_keyword_that_was_saved(backend, tmp_path):
    learned_model("hey toaster").save(tmp_path / "mine.kws")
    stored = copy.deepcopy(Spotter(tmp_path / "mine.kws", hop=0.1, backend=backend))
    typed = Spotter(keywords="hey toaster", backend=backend)
    assert stored.labels == ("hey toaster",)
    (found,) = events(stored, "yes", "hey toaster")
    assert [found] == events(typed, "yes", "hey toaster")


def test_keywords_of_one_network_share_a_detector(tmp_path):
    learned_model("smart mirror").save(tmp_path / "mirror.kws")
    models, spoken = [TOASTER, tmp_path / "mirror.kws"], ["smart mirror", "lights on"]
    assert detectors(models, "lights on") == ["PhoneDetector"]
    assert heard(Spotter(models, keywords="lights on"), *spoken) == spoken


def test_another_network_has_its_own_detector_and_one_label_is_still_one_event():
    longer = {name: data + bytes(4) for name, data in TOASTER.phones.networks.items()}
    other = replace(TOASTER, phones=replace(TOASTER.phones, networks=longer))
    assert detectors([TOASTER, other], "lights on") == ["PhoneDetector"] * 2
    assert heard(Spotter([TOASTER, other]), "hey toaster") == ["hey_toaster"]


def test_a_text_that_names_a_learned_word_is_another_way_to_say_it():
    spotter = Spotter(TOASTER, keywords=["Hey Toaster", "hey toaster=smart mirror"])
    assert spotter.labels == ("hey_toaster",)
    assert heard(spotter, "hey toaster", "smart mirror") == ["hey_toaster"] * 2


def test_a_learned_word_wakes_the_kept_ones():
    model = learned_model("toast=hey toaster", keep=("stop",))
    spotter = Spotter(model, wake="Toast", sensitivity=0.9)
    assert heard(spotter, "stop", "hey toaster", "yes", "stop") == ["toast", "stop"]


def test_only_chooses_among_learned_words_and_leaves_typed_ones():
    model = learned_model("hey toaster", "smart mirror", keep=("stop",))
    spotter = Spotter(model, keywords="lights on", only="smart mirror")
    assert spotter.labels == ("smart mirror", "lights on")
    assert heard(spotter, "hey toaster", "smart mirror", "stop") == ["smart mirror"]
    assert detectors(model, only="stop") == ["WindowDetector"]
    assert detectors(model, only="hey toaster") == ["PhoneDetector"]


def test_kept_words_score_as_in_the_whole_model_and_the_others_do_not_exist():
    model, spoken = learned_model("hey toaster", keep=("stop", "yes")), ("yes", "left", "stop")
    kept, whole = (events(Spotter(one, sensitivity=1), *spoken) for one in (model, "default"))
    assert [found.label for found in whole] == [*spoken]
    assert [(one.label, one.score) for one in kept] == [(o.label, o.score) for o in whole[::2]]
    assert Spotter(model).labels == ("hey toaster", "yes", "stop")
    with pytest.raises(KwsError, match="no word 'left'"):
        Spotter(model, only="left")


def test_a_word_that_is_not_kept_does_not_pass_for_a_learned_one_of_its_name():
    spotter = Spotter(learned_model("left=smart mirror", keep=("yes",)), sensitivity=1)
    assert heard(spotter, "left", "yes") == ["yes"]
    assert heard(spotter, "smart mirror") == ["left"]


def test_one_window_in_two_files_runs_once_for_the_words_of_both():
    models = [Model(Model.load().window, kept) for kept in (("yes",), ("stop",))]
    assert detectors(models) == ["WindowDetector"]
    assert heard(Spotter(models, sensitivity=1), "yes", "left", "stop") == ["yes", "stop"]


def test_advice_is_for_typed_words_alone(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("kws"), "propagate", True)
    Spotter(learned_model("go", "zorblax"), keywords="smart mirror")
    assert not caplog.text
    Spotter(keywords=["go", "zorblax"])
    assert "too short" in caplog.text
    assert "guessed" in caplog.text


def test_learned_and_typed_keywords_count_towards_one_limit():
    many = tuple(replace(TOASTER.learned[0], label=f"word {number}") for number in range(500))
    with pytest.raises(KwsError, match="at most 500"):
        Spotter(replace(TOASTER, learned=many), keywords="lights on")
