import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from rigs.speech import WORDS, heard_in, speech
from support import RATE_HZ, say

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


def layouts(voice):
    rng, time_s = np.random.default_rng(0), np.arange(len(voice)) / RATE_HZ

    def hiss(level):
        return level * rng.standard_normal(len(voice))

    sentences = np.resize(say("we went down the road and turned left at the end of it"), len(voice))
    music = np.sin(2 * np.pi * 220 * (1 + time_s * 4 // 1 % 5) * time_s) * (1 - time_s * 4 % 1)
    # Until a gated microphone first opens, playback cannot be told from a voice. Then it must stop.
    forecast = say("the weather will remain rather unsettled throughout the weekend")
    opened = np.arange(len(voice)) > np.argmax(voice != 0)
    commands = np.resize(np.pad(say("left"), RATE_HZ // 2), len(voice))
    playback = np.where(opened, commands, np.resize(forecast, len(voice)))
    quiet = voice / 10
    array = [quiet + hiss(1e-4) for _ in range(5)]
    return {
        "hiss on the right": [quiet, hiss(0.2)],
        "hiss on the left": [hiss(0.2), quiet],
        "hiss beside a noisy room": [hiss(0.2), quiet + hiss(5e-4)],
        "faint hiss on the left": [hiss(1e-4), voice + hiss(3e-3)],
        "hum on the left": [0.5 * np.sin(2 * np.pi * 60 * time_s) + hiss(1e-3), quiet],
        "clicks on the left": [hiss(0.05) + (time_s % 1.5 == 0.25), quiet],
        "faint music on the left": [music / 300, voice],
        "silent left": [0 * voice, voice + hiss(3e-3)],
        "inverted": [voice, -voice],
        "an array that plays speech": [*array, sentences],
        "an array that plays music": [*array, music],
        "a gated array that plays speech": [*[quiet] * 5, playback],
        "an array with a hissing first channel": [hiss(0.2), *array[1:], sentences],
        "only the last channel": [*[0 * voice] * 5, voice],
    }


@pytest.mark.parametrize("layout", list(layouts(np.zeros(9))))
@pytest.mark.parametrize("lead_s", [-0.5, 0.13, 3])
def test_the_voice_is_heard_from_its_first_word(layout, lead_s):
    lead = round(lead_s * RATE_HZ)
    voice = np.pad(speech()[max(0, -lead) :], (max(0, lead), 0))
    frames = np.column_stack(layouts(voice)[layout])
    likeness = voice @ frames / (np.linalg.norm(frames, axis=0) + 1e-9)
    alone = heard_in([frames[:, likeness.argmax()]])
    assert heard_in(converted(frames, RATE_HZ, 320)) == alone
    assert alone[:2] == WORDS  # in noise, the model may add a word of its own at this sensitivity


@given(block=st.integers(100, 70_000), copied=st.sampled_from([0, 12_345, 16_000, 10**6]))
def test_the_choice_of_channel_does_not_depend_on_the_blocks(block, copied):
    frames = np.column_stack([speech(), np.roll(speech(), 11_111)])
    frames[:copied, 1] = frames[:copied, 0]
    whole = np.concatenate(converted(frames, RATE_HZ, len(frames)))
    assert np.array_equal(np.concatenate(converted(frames, RATE_HZ, block)), whole)
    assert len(whole) == len(frames)
    assert np.array_equal(whole[:copied], frames[:copied, 0].astype(np.float32))


def test_steady_noise_beside_a_dead_channel_is_kept():
    frames = np.outer(np.random.default_rng(0).normal(0, 0.01, 3 * RATE_HZ), (0, 1))
    assert np.allclose(np.concatenate(converted(frames, RATE_HZ, 1600)), frames[:, 1])


def test_a_word_is_not_held_back():
    frames = np.column_stack(layouts(speech())["hiss on the left"])[:RATE_HZ]
    assert len(Converter(RATE_HZ, 2)(frames.astype(np.float32))) == RATE_HZ
