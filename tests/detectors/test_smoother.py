from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kws import KwsError
from kws.detectors.prominence import FULL_PROMINENCE
from kws.detectors.smoother import Candidate, Smoother
from kws.smoothing import Smoothing

SETTINGS = Smoothing((0.6, 0.6), mean_ticks=3, gate=0.1, release=0.3, refractory_ticks=6)
A, B, NEITHER = (255, 0), (0, 255), (0, 0)
ROWS = st.lists(st.sampled_from([A, A, B, NEITHER, (60, 0), (130, 120), (200, 40)]), max_size=60)


def events(rows, settings=SETTINGS):
    """(label, tick) of each event, for one row of scores per tick."""
    push = Smoother("ab", settings).push
    found = [push(Candidate(t, 1600 * t, row)) for t, row in enumerate(rows, 1) if any(row)]
    return [(event.label, round(event.time * 10)) for event in found if event]


def test_one_window_alone_does_not_fire():
    assert events([A, NEITHER, A, NEITHER, B]) == []


def test_a_word_fires_once_while_it_can_still_be_in_the_window():
    assert events([A] * 11) == [("a", 2)]


def test_a_word_that_outstays_the_window_was_said_again():
    assert events([A] * 21) == [("a", 2), ("a", 13)]


def test_a_word_does_not_fire_again_as_it_fades():
    assert events([A] * 10 + [(40, 0)]) == [("a", 2)]


@pytest.mark.parametrize("between", [NEITHER, (40, 0)])
def test_a_word_fires_again_after_its_score_falls(between):
    assert events([A] * 9 + [between] + [A] * 9) == [("a", 2), ("a", 13)]


def test_a_dip_within_a_word_does_not_fire_it_again():
    assert events([A] * 6 + [NEITHER] + [A] * 4) == [("a", 2)]


def test_the_tail_of_a_word_is_not_another_word():
    assert events([A] * 4 + [B] * 3) == [("a", 2)]


def test_a_threshold_of_one_can_fire():
    assert events([A] * 3, replace(SETTINGS, thresholds=(1.0, 1.0))) == [("a", 3)]


@given(ROWS)
def test_events_keep_the_refractory_time_and_have_the_evidence(rows):
    found = events(rows)
    assert (np.diff([tick for _, tick in found]) >= SETTINGS.refractory_ticks).all()
    for label, tick in found:
        assert sum(row["ab".index(label)] for row in rows[max(0, tick - 3) : tick]) >= 0.6 * 3 * 256


@given(ROWS, st.integers(1, 50))
def test_delaying_the_scores_only_delays_the_events(rows, delay):
    assert events([NEITHER] * delay + rows) == [(label, t + delay) for label, t in events(rows)]


def test_sensitivity_moves_thresholds_around_the_calibrated_ones():
    strict, usual, eager = (SETTINGS.at_sensitivity(s).thresholds[0] for s in (0, 0.5, 1))
    assert 1 > strict > usual == 0.6 > eager > 0
    with pytest.raises(KwsError, match="0 to 1"):
        SETTINGS.at_sensitivity(2)


@given(st.floats(0.5, 0.99), st.floats(0, 1), st.floats(0, 1), st.floats(0, 20))
def test_no_sensitivity_is_deaf_or_fires_on_a_glimpse(threshold, one, other, scale):
    settings = Smoothing((threshold,) * 2, threshold, log_odds_per_decade=scale)
    strict, eager = (settings.at_sensitivity(s) for s in sorted([one, other]))
    assert strict.thresholds[0] >= eager.thresholds[0] - 1e-12
    assert settings.at_sensitivity(0.5) == settings
    assert events([(max(253, round(256 * threshold) + 1), 0)] * 5, strict)
    assert not events([A] * 2, eager)


@pytest.mark.parametrize(("in_speech", "fires"), [(False, True), (True, False)])
def test_the_quiet_threshold_is_not_enough_in_speech(in_speech, fires):
    push = Smoother("ab", replace(SETTINGS, thresholds=(0.9, 0.9), quiet_threshold=0.6)).push
    assert any(push(Candidate(tick, 0, (200, 0), in_speech)) for tick in range(1, 6)) == fires


@pytest.mark.parametrize(
    ("score", "share", "fires"), [(200, 1, True), (200, 0.5, False), (210, 0.5, True)]
)
def test_a_word_that_stands_out_less_needs_a_higher_score(score, share, fires):
    push, prominence = Smoother("ab", SETTINGS).push, round(share * FULL_PROMINENCE)
    assert any(push(Candidate(t, 0, (score, 0), False, prominence)) for t in range(1, 6)) == fires
