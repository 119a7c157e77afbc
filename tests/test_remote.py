"""Several models, a wake word and each word's settings, end to end."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile
from rigs.speech import printed, speech
from support import RATE_HZ, assert_refused, run_kws, say, spaced

from kws import KwsError, Spotter
from kws.backends import _WindowNetwork
from kws.cli.main import _parse
from kws.cli.options import spotter_arguments
from kws.detectors.window import WindowDetector

SPOKEN = ["stop", "hey toaster", "lights on", "yes", "stop"]


def heard(spotter, audio):
    return [found.label for found in spotter.feed(audio) + spotter.flush()]


def test_the_one_line_remote(tmp_path):
    soundfile.write(tmp_path / "a.wav", spaced([*map(say, SPOKEN)]), RATE_HZ)
    words = ["--wake", "hey toaster", "--keyword", "lights on", "--model", "default"]
    hooks = ["--run", "@armed=echo chime", "--run", "@disarmed=echo dark", "--save", "kept"]
    options = [*words, "--only", "stop", *hooks, "--json", "--input", "a.wav"]
    done = run_kws("listen", *options, cwd=tmp_path)
    assert printed(done) == ["hey toaster", "lights on", "stop"]
    assert [done.stderr.count(one) for one in ("(armed)", "(disarmed)", "chime", "dark")] == [1] * 4
    assert len([*tmp_path.glob("kept/*/*stop*")]) == 1
    assert not [*tmp_path.glob("kept/*/*yes*")]


def test_a_command_needs_no_pause_and_a_copy_carries_on():
    spotter = Spotter(wake="hey toaster")
    audio = spaced([np.concatenate([say("hey toaster"), say("yes")])], 4)
    assert spotter.feed(audio[:RATE_HZ]) == []
    assert heard(copy.deepcopy(spotter), audio[RATE_HZ:]) == ["hey toaster", "yes"]


def test_no_network_runs_needlessly(monkeypatch):
    twice, unarmed = Spotter(["default", "default"]), Spotter(wake="hey toaster")
    calls, run = [], _WindowNetwork.__call__
    monkeypatch.setattr(_WindowNetwork, "__call__", lambda *got: calls.append(1) or run(*got))
    assert (heard(unarmed, speech()), calls) == ([], [])
    twice.feed(np.zeros(2 * RATE_HZ, np.int16))
    assert calls == []
    twice.feed(np.random.default_rng(0).normal(0, 0.03, 2 * RATE_HZ))
    assert len(calls) == 4


def test_two_models_with_the_same_words_give_each_once():
    assert heard(Spotter(["default", "tiny"], sensitivity=1), speech()) == ["yes", "stop"]


def test_words_change_while_it_runs():
    spotter = Spotter(sensitivity={"*": 1, "Stop": 0.9})
    spotter.disable("yes")
    assert heard(spotter, speech()) == ["stop"]
    assert spotter.feed(speech()[:10_000]) == []
    spotter.enable("YES")
    spotter.set_sensitivity(0.95)
    assert heard(spotter, speech()[10_000:]) == ["yes", "stop"]
    assert (spotter.sensitivity("yes"), spotter.sensitivity("stop")) == (0.95, 0.9)


def test_words_change_from_a_second_thread(monkeypatch):
    """The changes land at the worst moment: in a step, as the detector takes the previous ones."""
    spotter, tunings, tune = Spotter(sensitivity=0), [], WindowDetector.tune
    tuning, changed = threading.Event(), threading.Event()

    def slow_tune(detector, words):
        tuning.set()
        assert changed.wait(30)
        tunings.append(words["stop"].sensitivity)
        tune(detector, words)

    monkeypatch.setattr(WindowDetector, "tune", slow_tune)
    spotter.disable("stop")
    with ThreadPoolExecutor(1) as feeder:
        labels = feeder.submit(heard, spotter, speech())
        assert tuning.wait(30)
        spotter.set_sensitivity(1)
        spotter.enable("stop")
        spotter.disable("yes")
        changed.set()
    assert (labels.result(), tunings) == (["stop"], [0, 1])


@pytest.mark.parametrize("options", [{"only": "stpo"}, {"sensitivity": {"stpo": 1}}])
def test_an_unknown_word_is_refused(options):
    with pytest.raises(KwsError, match="no word 'stpo'"):
        Spotter(**options)


def test_settings_take_a_value_a_list_or_a_table(tmp_path):
    path = tmp_path / "kws.toml"
    path.write_text('model = ["a", "b"]\nwake = "hey"\n[sensitivity]\nstop = 0.8\n"*" = 0.1')
    given = spotter_arguments(_parse(["listen", "--config", str(path), "--sensitivity", "0.6"]))
    assert (given["model"], given["wake"]) == (["a", "b"], ["hey"])
    assert given["sensitivity"] == {"stop": 0.8, "*": 0.6}


def test_a_single_model_command_refuses_a_second():
    assert_refused(run_kws("classify", "a.wav", "--model=default", "--model=tiny"), "one model")


@pytest.mark.parametrize("pause_s", [0.1, 0.3, 0.6])
def test_a_models_word_is_heard_straight_after_a_typed_one(pause_s):
    words = [say("hey toaster"), np.zeros(int(pause_s * RATE_HZ), np.float32), say("yes")]
    spotter = Spotter("default", keywords="hey toaster")
    assert heard(spotter, spaced([np.concatenate(words)])) == ["hey toaster", "yes"]
