import numpy as np
import pytest

from kws.detectors.prominence import FULL_PROMINENCE, prominence

BEFORE, ATTACHED, AFTER = slice(0, 10), slice(10, 30), slice(59, 69)


def share(*sounds):
    """Of a word at 0 dB, beside sounds of so many frames, bands and decibels."""
    recent = np.full((69, 40), -128, np.int8)
    for frames, bands, decibels in [(slice(30, 55), slice(8, 30), 0), *sounds]:
        recent[frames, bands] = np.maximum(recent[frames, bands], 2 * decibels)
    return prominence(recent, 5) / FULL_PROMINENCE


def test_a_word_stands_out_from_silence_faint_noise_and_loud_bass():
    everywhere = slice(None)
    assert share() == share((everywhere, everywhere, -12)) == share((everywhere, slice(5), 9)) == 1


def test_a_short_word_may_come_before_it():
    assert share((ATTACHED, 20, 0)) == 1


def test_each_side_takes_its_share():
    assert share((BEFORE, 20, -6)) == share((AFTER, 20, -6)) == 0.5
    assert share((BEFORE, 20, -6), (AFTER, 20, -6)) == 0.25


def test_no_sound_leaves_it_with_none():
    assert share((slice(None), 20, 30)) == pytest.approx(1 / 9)
