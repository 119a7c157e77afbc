import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from rigs.speech import WORDS, heard_in, speech
from support import RATE_HZ

from kws.audio.convert import Converter


def converted(frames, rate_hz, block_frames):
    convert, frames = Converter(rate_hz, frames.shape[1]), frames.astype(np.float32)
    blocks = np.split(frames, range(block_frames, len(frames), block_frames))
    return [*map(convert, blocks), convert(frames[:0], last=True)]


@given(rate_hz=st.sampled_from([8_000, 22_050, 44_100, 48_000]), block=st.integers(50, 9000))
def test_resampling_in_blocks_equals_resampling_whole(rate_hz, block):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, 9000)
    samples = np.concatenate(converted(noise[:, None], rate_hz, block))
    assert np.allclose(samples, soxr.resample(noise, rate_hz, RATE_HZ), atol=1e-4)


@pytest.mark.parametrize(
    ("gains", "offset"),
    [
        pytest.param((0, 1), 0, id="dead left"),
        pytest.param((1, 0), 0, id="dead right"),
        pytest.param((1, -1), 0, id="opposite phase"),
        pytest.param((0, 0.1), (0.3, -0.05), id="DC, most of it on the dead channel"),
        pytest.param((0.02,), 0, id="quiet"),
        pytest.param((4,), 0, id="hot enough to clip"),
    ],
)
def test_a_poor_microphone_gives_the_same_words(gains, offset):
    frames = np.outer(soxr.resample(speech(), RATE_HZ, 48_000), gains) + offset
    in_24_bits = np.rint(frames.clip(-1, 1) * 2**23) / 2**23
    assert heard_in(converted(in_24_bits, 48_000, 4800)) == WORDS
