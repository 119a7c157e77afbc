"""Faint, steady noise is not scored, and no word is lost by that."""

from unittest import mock

import numpy as np
import pytest
from support import RATE_HZ, say

from kws import Spotter
from kws.detectors.quiet import is_quiet
from kws.evaluation.conditions import noisy
from kws.model import load_window

FRONTEND = load_window().frontend


def hiss(level, seconds=1):
    return np.random.default_rng(0).normal(0, level, seconds * RATE_HZ).astype(np.float32)


@pytest.mark.parametrize("level", [0, 3e-5, 3e-3])
def test_silence_hiss_and_hum_are_quiet(level):
    hum = level * np.sin(2 * np.pi * 50 * np.arange(RATE_HZ, dtype=np.float32) / RATE_HZ)
    assert is_quiet(FRONTEND.features(hiss(level) + hum))


def test_loud_noise_and_a_faint_word_are_not():
    word = np.pad(say("yes"), (3000, RATE_HZ))[:RATE_HZ]
    assert not is_quiet(FRONTEND.features(hiss(0.03)))
    assert not is_quiet(FRONTEND.features(hiss(1e-4) + 1e-4 / word.std() * word))


def test_a_faint_microphone_hears_the_same_words_as_if_every_window_were_scored():
    rng, in_hiss = np.random.default_rng(0), noisy([hiss(1, 9)], 5)
    slots = [np.pad(0.01 * say(word), 20_000) for word in ("yes", "left", "stop", "right")]
    audio = np.concatenate([in_hiss(slot, rng) for slot in slots])
    heard = Spotter(sensitivity=1).feed(audio)
    with mock.patch("kws.detectors.window.is_quiet", return_value=False):
        assert heard == Spotter(sensitivity=1).feed(audio) != []
