import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kws.data.feature_store import Entry
from kws.learning.retakes import retake

BACKGROUND, BABBLE = -100, np.zeros((60, 40), np.int8)


@given(st.integers(4, 95), st.integers(0, 1000))
def test_a_retake_changes_the_word_and_nothing_around_it(frames, seed):
    word = np.arange(frames, dtype=np.int8)[:, None].repeat(40, axis=1)
    take = Entry(np.pad(word, ((30, 20), (0, 0)), constant_values=BACKGROUND), 7, 30, 30 + frames)
    made = retake(take, BABBLE, np.random.default_rng(seed))
    before, spoken, after = np.split(made.features, [made.word_start, made.word_end])
    assert (made.source, made.features.dtype, len(before), len(after)) == (7, np.int8, 30, 20)
    assert (np.concatenate([before, after]) == BACKGROUND).all()
    sounds = spoken[spoken[:, 0] != BACKGROUND, 0]
    assert (np.diff(sounds) < 0).sum() <= 1  # in order, but for one slip
    assert 0.6 * frames < len(sounds) < 1.6 * frames + 1
