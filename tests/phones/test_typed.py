"""Typed keywords through `Spotter`, with the shipped phone network."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import RATE_HZ, say, spaced
from tflite_micro.python.tflite_micro import runtime

from kws import KwsError, Spotter
from kws.backends import Runtime
from kws.data.acoustics import at_speed
from kws.graph import Graph
from kws.model import load_window
from kws.phones.inventory import OUTPUTS
from kws.phones.network import BLOCK_FRAMES, PhoneModel, PhoneStream

BLOCK_S = 0.2
KEYWORDS = ["Hey, Toaster!", "lights on", "lights off", "channel 5"]
SPOKEN = ["hey toaster", "lights off", "channel five", "lights on", "good morning"]
HEARD = ["hey, toaster!", "lights off", "channel 5", "lights on"]


def audio():
    return spaced([say(text) for text in SPOKEN], 2.5)


def events(spotter, *chunks):
    return [found for chunk in chunks for found in spotter.feed(chunk)] + spotter.flush()


def labels(spotter, samples):
    return [found.label for found in events(spotter, samples)]


@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_typed_keywords_are_heard_and_nothing_else(backend):
    assert labels(Spotter(keywords=KEYWORDS, backend=backend), audio()) == HEARD


@settings(max_examples=8)
@given(st.lists(st.integers(0, 12 * RATE_HZ), max_size=30))
def test_any_chunking_gives_the_same_events(cuts):
    spotter = Spotter(keywords=KEYWORDS)
    assert events(spotter, *np.split(audio(), sorted(cuts))) == events(spotter, audio())


@pytest.mark.parametrize(
    "settings",
    [{}, {"sensitivity": 1}, {"model": "tiny"}, {"model": "tiny", "wake": KEYWORDS[0]}],
    ids=str,
)
def test_a_source_that_sleeps_as_long_as_it_may_delays_no_word(settings):
    spotter, samples = Spotter(keywords=KEYWORDS, **settings), audio()
    position, sleeps, heard = 0, [], []
    while position + (wanted := spotter.wanted_samples) <= len(samples):
        sleeps.append(wanted > BLOCK_S * RATE_HZ)
        found = spotter.feed(samples[position : position + wanted])
        position += wanted
        assert all(round(one.time * RATE_HZ) == position for one in found)
        heard += found
    assert heard
    assert any(sleeps)


@settings(max_examples=10)
@given(lead=st.integers(0, RATE_HZ), speed=st.floats(0.8, 1.4))
def test_long_steps_hear_what_the_shortest_hear_and_hardly_later(lead, speed):
    samples = np.pad(at_speed(audio(), speed), (lead, RATE_HZ))
    usual, prompt = (events(Spotter(keywords=KEYWORDS, hop=hop), samples) for hop in (None, 0.2))
    assert [one.label for one in usual] == [one.label for one in prompt]
    for one, other in zip(usual, prompt, strict=True):
        assert one.score == pytest.approx(other.score, abs=0.01)
        assert 0 <= round((one.time - other.time) / BLOCK_S) <= 2


@pytest.mark.parametrize(("hop", "step_s"), [(None, 0.8), (0.5, 0.8), (0.45, 0.4), (0.1, 0.2)])
def test_a_shorter_hop_bounds_the_steps(hop, step_s):
    spotter = Spotter(keywords="turn on the lights", hop=hop)
    spotter.feed(np.zeros(spotter.wanted_samples, np.int16))
    assert spotter.wanted_samples == step_s * RATE_HZ


def test_steps_are_short_while_a_command_is_expected():
    spotter = Spotter(keywords="turn on the lights", wake="hey toaster")
    spotter.feed(np.pad(say("hey toaster"), RATE_HZ))
    assert spotter.armed
    spotter.feed(np.zeros(spotter.wanted_samples, np.int16))
    assert spotter.wanted_samples == BLOCK_S * RATE_HZ


@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_runs_of_any_length_give_the_same_outputs(backend):
    model = PhoneModel.load(backend)
    features = model.frontend.features(audio())[: 55 * BLOCK_FRAMES]
    by_block, by_run = (
        np.concatenate([*map(PhoneStream(model, backend), np.split(features, cuts))])
        for cuts in (55, BLOCK_FRAMES * np.array([4, 5, 8, 12]))
    )
    assert np.array_equal(by_block, by_run)


def test_a_keyword_that_fills_its_file_or_sits_in_a_sentence_is_heard():
    spotter = Spotter(keywords="hey toaster")
    assert labels(spotter, say("hey toaster")) == ["hey toaster"]
    assert labels(spotter, say("and then I said hey toaster make my breakfast")) == ["hey toaster"]


def test_a_copy_carries_on_alone():
    spotter, samples = Spotter(keywords=KEYWORDS), audio()
    whole = events(spotter, samples)
    assert spotter.feed(samples[:RATE_HZ]) == []
    twin = copy.deepcopy(spotter)
    assert events(twin, samples[RATE_HZ:]) == events(spotter, samples[RATE_HZ:]) == whole


def test_a_model_is_heard_beside_them_only_if_it_is_named():
    samples = spaced([say("hey toaster"), say("yes")], 3)
    assert labels(Spotter(keywords=["hey toaster"]), samples) == ["hey toaster"]
    assert labels(Spotter("default", keywords=["hey toaster"]), samples) == ["hey toaster", "yes"]


@pytest.mark.parametrize("sound", ["hey toaster", "hey /T OW S T ER/"])
def test_a_label_may_sound_like_something_else(sound):
    assert labels(Spotter(keywords=[f"Тостер={sound}"]), say("hey toaster")) == ["тостер"]


@pytest.mark.parametrize("sensitivity", [0, 1])
def test_every_sensitivity_hears(sensitivity):
    spotter = Spotter(keywords=["hey toaster"], sensitivity=sensitivity)
    assert labels(spotter, audio()) == ["hey toaster"]


def test_nothing_is_heard_in_a_quiet_room():
    rng, time = np.random.default_rng(0), np.arange(30 * RATE_HZ) / RATE_HZ
    clicks = (rng.random(len(time)) < 1e-4) * 0.8
    sounds = [0 * time, rng.normal(0, 0.05, len(time)), 0.2 * np.sin(314 * time) + 0.3, clicks]
    assert events(Spotter(keywords=[*KEYWORDS, "stop", "yes"], sensitivity=1), *sounds) == []


@pytest.mark.parametrize(
    ("keywords", "advice"),
    [
        (["hey toaster", "lights on", "lights off"], None),
        (["go"], "too short to be reliable without a wake word: 'go'"),
        (["turn the light on", "turn the lights on"], "too alike"),
        (["call the knight", "call the night"], "too alike"),
        (["hello snizzle"], "/S N IH Z AH L/"),
    ],
)
def test_the_user_is_told_of_weak_keywords(keywords, advice, caplog):
    Spotter(keywords=keywords)
    assert len(caplog.messages) == bool(advice)
    assert all(advice in message for message in caplog.messages)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ([f"channel {n}" for n in range(501)], "at most 500"),
        (["a" * 201], "200 characters"),
        (["one two three four five six seven eight nine ten eleven twelve"], "40 sounds"),
        (["=hello"], "label"),
        (["hey\0toaster"], "label"),
        (["你好"], "cannot listen for '你好'"),
        ([5], "text"),
    ],
)
def test_impossible_keywords_are_refused(keywords, cause):
    with pytest.raises(KwsError, match=cause):
        Spotter(keywords=keywords)


def test_the_network_fits_a_microcontroller_and_runs_in_tflite_micro():
    model = PhoneModel.load()
    flatbuffer = model.networks["litert"]
    graph = Graph.read(flatbuffer)
    assert graph.weight_bytes <= 1e6
    assert graph.macs * RATE_HZ / (BLOCK_FRAMES * model.frontend.step_samples) <= 25e6
    assert model.frontend.matches(load_window().frontend)

    block = model.frontend.features(say("hey toaster"))[None, :BLOCK_FRAMES, :, None]
    micro, inputs = runtime.Interpreter.from_bytes(flatbuffer), [block, *model.silent_state]
    for index, values in enumerate(inputs):
        micro.set_input(values, index)
    micro.invoke()
    expected = Runtime("litert", flatbuffer).run(inputs)[0]
    assert np.abs(micro.get_output(0) - expected.astype(int)).mean() < 1.5


def test_both_back_ends_give_the_same_outputs_to_within_rounding():
    def steps(backend):
        model = PhoneModel.load(backend)
        features = model.frontend.features(audio())[: 50 * BLOCK_FRAMES]
        blocks = features.reshape(50, BLOCK_FRAMES, -1)
        outputs = np.concatenate([*map(PhoneStream(model, backend), blocks)])
        return outputs[:, :OUTPUTS] / model.logit_scale, outputs[:, OUTPUTS:]

    for one, other in zip(steps("litert"), steps("onnx"), strict=True):
        assert np.abs(one - other).mean() < 1.5
