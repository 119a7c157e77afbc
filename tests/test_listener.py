import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rigs.speech import WORDS, speech
from support import RATE_HZ

from kws import KwsError, Listener, Spotter


def listener_on(audio, block_samples):
    blocks = np.split(audio, range(block_samples, len(audio), block_samples))
    return Listener(blocks, Spotter(sensitivity=1))


@given(block_samples=st.integers(200, 120_000))
def test_the_audio_after_a_word_is_exact_and_is_not_searched_for_words(block_samples):
    audio = speech(["yes", "left", "stop"])
    listener, labels = listener_on(audio, block_samples), []
    for detection in listener:
        labels.append(detection.label)
        if detection.label == "yes":
            after = np.concatenate(list(listener.following(detection, seconds=2.25, lead=0.5)))
            at = round(detection.time * RATE_HZ)
            assert np.array_equal(after, audio[at - RATE_HZ // 2 : at + 9 * RATE_HZ // 4])
    assert labels == ["yes", "stop"]


def test_following_ends_with_the_audio_and_a_last_word_is_still_found():
    audio = np.trim_zeros(speech(["yes"]), "b")
    listener = listener_on(audio, 1600)
    (detection,) = listener
    after = np.concatenate(list(listener.following(detection, seconds=9, lead=9)))
    assert np.array_equal(after, audio)


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
def test_samples_are_scaled_by_their_type(dtype):
    audio = (speech() * (32767 if dtype == np.int16 else 1)).astype(dtype)
    assert [detection.label for detection in listener_on(audio, 333)] == WORDS


@pytest.mark.parametrize(("gain", "cause"), [(32767, "divide by 32768"), (np.nan, "NaN")])
def test_implausible_floats_are_refused(gain, cause):
    with pytest.raises(KwsError, match=cause):
        list(listener_on(gain * speech(), 333))


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
def test_following_gives_float32_even_from_a_source_that_reuses_its_buffer(dtype):
    pcm = np.rint(speech() * 32768)

    def source():
        buffer = np.empty(800, dtype)
        for block in pcm.reshape(-1, 800):
            buffer[:] = block if dtype == np.int16 else block / 32768
            yield buffer

    listener = Listener(source(), Spotter(sensitivity=1))
    detection = next(iter(listener))
    blocks = list(listener.following(detection, seconds=9, lead=3))
    assert {block.dtype for block in blocks} == {np.dtype(np.float32)}
    assert np.array_equal(np.concatenate(blocks), pcm / 32768)
