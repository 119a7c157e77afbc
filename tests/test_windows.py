import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import RATE_HZ

from kws import KwsError
from kws.model import load_window
from kws.windows import Grid, fit_clip

FRONTEND = load_window().frontend


def test_the_default_cuts_one_second_every_half_second():
    assert list(Grid.of(FRONTEND).window_ends(160, 49)) == [50, 75, 100, 125, 150]


@given(st.floats(0.1, 0.5))
def test_any_hop_is_kept_on_average_and_never_skips_more_than_its_first(hop_s):
    grid = Grid.of(FRONTEND, hop_s)
    ticks = list(itertools.accumulate(range(1000), lambda tick, _: grid.next_hop(tick), initial=0))
    assert np.diff(ticks).mean() / 10 == pytest.approx(hop_s, abs=0.001)
    assert 1 <= np.diff(ticks).min() <= np.diff(ticks).max() == grid.next_hop(0)


@pytest.mark.parametrize("hop_s", [0, 0.05, 0.6, -1, float("nan")])
def test_other_hops_are_refused(hop_s):
    with pytest.raises(KwsError, match=r"0\.1 to 0\.5"):
        Grid.of(FRONTEND, hop_s)


@given(st.integers(0, 5 * RATE_HZ), st.integers(0, 5 * RATE_HZ))
def test_a_word_is_kept_whole_wherever_it_is(before, after):
    word = np.sin(np.arange(6400) * np.pi / 8, dtype=np.float32)
    fitted = fit_clip(np.pad(word, (before, after)), RATE_HZ)
    assert len(fitted) == RATE_HZ
    assert np.square(fitted).sum() == pytest.approx(np.square(word).sum(), rel=1e-4)
