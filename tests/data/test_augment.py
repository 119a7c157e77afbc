import numpy as np
import pytest
from support import RATE_HZ

from kws.data.acoustics import in_room
from kws.data.augment import Augmenter
from kws.frontend import power_from_features
from kws.model import load_window

FRONTEND = load_window("tiny").frontend
AUGMENT = Augmenter(FRONTEND)


def tone(hertz, level=0.1):
    samples = level * np.sin(2 * np.pi * hertz * np.arange(RATE_HZ) / RATE_HZ)
    return power_from_features(FRONTEND.features(samples.astype(np.float32)))


@pytest.mark.parametrize("length", [100, RATE_HZ, 10 * RATE_HZ])
def test_a_room_is_a_convolution_at_any_length(length):
    rng = np.random.default_rng(0)
    samples, response = rng.normal(size=length), np.append(1, rng.normal(0, 0.05, 3000))
    expected = np.convolve(samples, response)
    expected *= np.linalg.norm(samples) / np.linalg.norm(expected)
    assert np.abs(in_room(samples.astype("f4"), response.astype("f4")) - expected).max() < 1e-4


def test_pitch_moves_a_tone_over_the_whole_range_and_no_further():
    moved = AUGMENT.warped(np.stack([tone(1000)] * 200), np.random.default_rng(0), pitch_chance=1)
    bands = moved[:, 0].argmax(axis=1)
    assert bands.min() == pytest.approx(tone(850)[0].argmax(), abs=1)
    assert bands.max() == pytest.approx(tone(1550)[0].argmax(), abs=1)


@pytest.mark.parametrize("process", [AUGMENT.gated, AUGMENT.suppressed])
def test_gates_and_suppressors_take_the_faint_and_keep_the_loud(process):
    power = np.concatenate([tone(1000, 0.002)[:25], tone(1000)[25:]])
    after = process(np.stack([power] * 50), np.random.default_rng(0)).sum(axis=2)
    gains = after / power.sum(axis=1)
    assert gains[:, :25].max() < 0.11
    assert gains[:, 25:].min() > 0.75
