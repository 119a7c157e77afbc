import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rigs.speech import speech
from support import RATE_HZ

from kws import Listener, Spotter


def listener_on(audio, block_samples):
    blocks = np.split(audio, range(block_samples, len(audio), block_samples))
    return Listener(blocks, Spotter(sensitivity=1))


@given(block_samples=st.integers(200, 120_000))
def test_the_audio_after_a_word_is_exact_and_is_not_searched_for_words(block_samples):
    audio = speech(["yes", "right", "stop"])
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
