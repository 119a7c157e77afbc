import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RATE_HZ, say, spaced

from kws import KwsError, Model, Spotter
from kws.backends import open_network
from kws.evaluation.replay import trace_scores
from kws.model import load_window

WORDS = ["yes", "left", "stop"]
MODEL = load_window()


def speech():
    return spaced([say(word) for word in WORDS], 1.7)


def detect(samples, spotter=None, **options):
    spotter = spotter or Spotter(Model(MODEL), **options)
    return spotter.feed(samples) + spotter.flush()


def labels(samples, **options):
    return [found.label for found in detect(samples, **options)]


@pytest.mark.parametrize("hop", [0.1, 0.2, 0.25, 0.3, 0.5])
@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_each_word_fires_once_at_every_hop(hop, backend):
    assert labels(speech(), hop=hop, backend=backend) == WORDS


@given(st.lists(st.integers(0, 6 * RATE_HZ), max_size=30), st.sampled_from([0.1, 0.3, 0.5]))
def test_any_chunking_gives_the_same_detections(cuts, hop):
    spotter = Spotter(Model(MODEL), hop=hop)
    chunked = [found for chunk in np.split(speech(), sorted(cuts)) for found in spotter.feed(chunk)]
    assert chunked + spotter.flush() == detect(speech(), hop=hop) != []


def test_the_stream_scores_what_a_clip_would():
    frontend, network = MODEL.frontend, open_network(MODEL)
    candidates = trace_scores(MODEL, [speech()], 0.5).candidates
    assert len(candidates) > 10
    padded = np.pad(speech(), RATE_HZ)
    for tick, _, scores, *_ in candidates:
        end = RATE_HZ + tick * 1600
        window = frontend.features(padded[end - MODEL.window_samples : end])
        assert np.abs(network(window)[:-2].astype(int) + 128 - scores).max() <= 2


def test_every_dtype_gives_the_same_detections():
    pcm = np.rint(speech() * 32768).astype(np.int16)
    assert detect(pcm) == detect(pcm / 32768) == detect(pcm[:, None] / np.float32(32768)) != []


@pytest.mark.parametrize("words", [["yes", "stop"], ["stop", "stop"], ["left", "yes", "left"]])
@pytest.mark.parametrize("lead_s", [0.5, 0.73])
def test_words_a_second_apart_are_all_caught(words, lead_s):
    assert labels(spaced([say(word) for word in words], 1.0, lead_s)) == words


def test_a_word_that_is_the_whole_recording_is_found_within_it():
    (found,) = detect(say("stop"))
    assert found.label == "stop"
    assert 0 < found.time <= len(say("stop")) / RATE_HZ


@pytest.mark.parametrize("end", [Spotter.reset, Spotter.flush])
def test_a_reset_spotter_is_a_new_one(end):
    used = Spotter(Model(MODEL))
    used.feed(speech()[:17_777])
    end(used)
    assert detect(speech(), used) == detect(speech())


def test_a_command_inside_a_sentence_does_not_fire():
    assert labels(say("we went down the road on the left side and could not stop the car")) == []


@pytest.mark.parametrize(("gain", "offset"), [(0.03, 0), (8, 0), (0.5, 0.3), (-1, 0)])
def test_gain_and_offset_do_not_matter(gain, offset):
    assert labels((speech() * gain + offset).clip(-1, 1)) == WORDS


@pytest.mark.parametrize("name", ["default", "tiny"])
def test_nothing_fires_on_an_hour_of_a_quiet_room(name):
    rng, spotter = np.random.default_rng(1), Spotter(name)
    time_s = np.arange(12 * RATE_HZ) / RATE_HZ
    found = []
    for level in np.geomspace(1e-4, 0.9, 60):
        mains = 2 * np.pi * rng.choice([50, 60]) * time_s
        hum = sum(np.sin(n * mains) / n for n in range(1, rng.integers(2, 8))) / 2
        hiss = rng.standard_normal(len(time_s)) / 4
        clicks = rng.random(len(time_s)) < 2 / RATE_HZ
        for sound in (0 * time_s, hiss, hum, 1 + 0 * time_s, clicks):
            found += spotter.feed(level * sound)
    assert found + spotter.flush() == []


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.full(100, np.nan), "NaN"),
        (np.full(100, 9000.0), "32768"),
        (np.zeros(100, np.int32), "int32"),
        (np.zeros((100, 2), np.int16), "mono"),
    ],
)
def test_bad_samples_are_refused_and_nothing_is_lost(samples, cause):
    spotter = Spotter(Model(MODEL))
    early = spotter.feed(speech()[:12_345])
    with pytest.raises(KwsError, match=cause):
        spotter.feed(samples)
    assert early + detect(speech()[12_345:], spotter) == detect(speech())


def test_no_thread_is_started():
    before = set(threading.enumerate())
    detect(speech())
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_copies_carry_on_independently_even_in_threads(backend):
    original = Spotter(Model(MODEL), backend=backend)
    assert original.feed(speech()[:9000]) == []
    spotters = [original, *(copy.deepcopy(original) for _ in range(3))]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda spotter: detect(speech()[9000:], spotter), spotters))
    assert results == [detect(speech(), backend=backend)] * 4
