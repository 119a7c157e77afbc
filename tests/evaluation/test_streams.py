from pathlib import Path

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, say

from kws import KwsError, Spotter
from kws.data.corpus import Clip
from kws.evaluation import conditions, contexts, effects
from kws.evaluation.excerpts import leading_up_to
from kws.evaluation.false_accepts import remarks
from kws.evaluation.other_words import outside
from kws.evaluation.scenes import Scene
from kws.evaluation.streams import Spoken, WordStream, match
from kws.events import Detection

YES = Spoken(Clip(Path("yes.wav"), "yes", "ann"), start_s=2.0, end_s=3.0, word_end_s=2.75)


@pytest.mark.parametrize(
    ("events", "delay_s", "extras"),
    [
        ([], None, 0),
        ([("yes", 3.0)], 0.25, 0),
        ([("yes", 4.25)], 1.5, 0),
        ([("yes", 4.3)], None, 1),
        ([("yes", 1.9)], None, 1),
        ([("no", 3.0)], None, 1),
        ([("yes", 3.0), ("yes", 3.7)], 0.25, 1),
    ],
)
def test_a_word_is_caught_once_in_its_time_and_all_else_is_extra(events, delay_s, extras):
    outcome = match([YES], [Detection(label, time, 1.0) for label, time in events])
    assert (outcome.delays_s, outcome.extras) == ([delay_s], extras)


def test_clips_lie_where_the_stream_says_and_2_to_2_5_seconds_apart(tmp_path):
    word = say("yes")
    soundfile.write(tmp_path / "yes.wav", word, RATE_HZ, "FLOAT")
    stream = WordStream([Clip(tmp_path / "yes.wav", "yes", "ann")] * 20)
    audio = np.concatenate(list(stream))
    starts_s = [spoken.start_s for spoken in stream.spoken]
    assert 2 <= np.diff(starts_s).min() < np.diff(starts_s).max() <= 2.5
    for start_s in starts_s:
        assert np.array_equal(audio[round(start_s * RATE_HZ) :][: len(word)], word)


def test_noise_is_added_at_the_stated_level_even_from_a_mostly_silent_recording():
    rng = np.random.default_rng(0)
    slot = np.pad(0.01 * np.sin(np.arange(RATE_HZ // 2, dtype=np.float32)), RATE_HZ)
    noisy = conditions.noisy([np.pad(rng.standard_normal(9000, np.float32) / 9, 5 * RATE_HZ)], 10)
    for _ in range(10):
        assert (noisy(slot, rng) - slot).var() == pytest.approx(0.01**2 / 2 / 10, rel=0.02)


def loudest_power(samples):
    return np.convolve(samples**2, np.full(4800, 1 / 4800)).max()


def test_a_word_is_trimmed_and_meets_speech_of_its_own_level_with_no_pause():
    rng, spoken = np.random.default_rng(0), say("hey toaster")
    clip = np.pad(spoken / 30, RATE_HZ) + rng.normal(0, 1e-5, len(spoken) + 2 * RATE_HZ)
    around = contexts.SpeechAround([np.pad(say("the weather is fine today"), RATE_HZ // 2)])
    for _ in range(10):
        lead, word, trail = around.mid_sentence(clip, rng)
        assert (len(lead), len(trail)) == (2 * RATE_HZ, 1.5 * RATE_HZ)
        assert len(word) == pytest.approx(len(spoken), abs=0.15 * RATE_HZ)
        assert [*map(loudest_power, (lead, word, trail))] == pytest.approx([0.01] * 3, rel=0.02)
        assert min(lead[-800:].var(), trail[:800].var()) > 1e-3

        for context, side in ((around.word_before, 0), (around.word_after, 2)):
            parts = context(clip, rng)
            assert 0.3 <= len(parts[side]) / RATE_HZ <= 0.4
            assert len(parts[2 - side]) == 0

        lead, _, trail = around.after_sentence(clip, rng)
        assert (len(np.trim_zeros(lead)), len(lead), len(trail)) == (4 * RATE_HZ, 5 * RATE_HZ, 0)


def test_words_heard_apart_keep_their_place_in_the_stream(tmp_path):
    soundfile.write(tmp_path / "take.wav", say("hey toaster"), RATE_HZ)
    clips = [Clip(tmp_path / "take.wav", "hey toaster", "ann")] * 5
    around = contexts.SpeechAround([say("the weather is fine today")])
    scene = Scene(context=around.after_sentence, apart=True)
    (outcome,) = scene.recall([Spotter(keywords="hey toaster")], clips)
    assert (len(outcome.caught), outcome.extras) == (5, 0)
    assert all(-0.3 < delay_s < 0.8 for delay_s in outcome.caught)


def test_spotters_that_listen_together_hear_what_each_does_alone(tmp_path):
    clips = [Clip(tmp_path / f"{word}.wav", word, "ann") for word in ("yes", "hey toaster")]
    for clip in clips:
        soundfile.write(clip.path, say(clip.word), RATE_HZ)
    spotters = [Spotter(sensitivity=0.9), Spotter(keywords="hey toaster")]
    for scene in (Scene(), Scene(apart=True)):
        first, second = scene.recall(spotters, clips)
        assert [first, second] == [scene.recall([spotter], clips)[0] for spotter in spotters]
        assert first != second


def tone(amplitude):
    wave = amplitude * np.sin(np.arange(RATE_HZ // 2) * 2 * np.pi * 400 / RATE_HZ)
    return np.pad(wave, RATE_HZ).astype(np.float32)


def test_the_gate_shuts_on_faint_sound_only():
    slots = [tone(0.1), tone(0.005)]
    loud, faint = effects.filtered(slots, effects.GATE)
    assert loud.var() > 0.9 * slots[0].var() and faint.var() < 0.01 * slots[1].var()
    with pytest.raises(KwsError, match="ffmpeg cannot apply"):
        list(effects.filtered(slots, "no_such_filter"))


def test_pitch_rises_and_every_word_keeps_its_place_and_length():
    slot = tone(0.1)
    raised = list(effects.filtered([slot] * 201, effects.HIGHER))
    assert [*map(len, raised)] == [len(slot)] * 201
    for one in (raised[0], *raised[-2:]):
        assert np.abs(np.fft.rfft(one)).argmax() * RATE_HZ / len(one) == pytest.approx(600, abs=10)
        sounding_s = np.flatnonzero(np.abs(one) > 0.05)[[0, -1]] / RATE_HZ
        assert sounding_s == pytest.approx([1, 1.5], abs=0.1)


def test_remarks_hold_all_the_speech_and_end_in_its_pauses():
    sentence = np.pad(np.random.default_rng(0).normal(0, 0.1, 24_000), (0, 3200))
    speech = np.tile(sentence, 10).astype(np.float32)
    pieces = list(remarks(np.array_split(speech, 7)))
    ends = np.cumsum([*map(len, pieces)])
    assert ends[-1] == len(speech) and not speech[ends - 1].any()
    assert all(1 <= len(piece) / RATE_HZ <= 2.5 for piece in pieces)


def test_homophones_and_phrases_that_hold_a_keyword_are_not_other_words():
    fair = ["right", "write", "all_right", "know", "hay toaster please", "silence"]
    others = ["bright", "snow", "hey", "toaster hey", "unknown", "привет", "42", ""]
    clips = [Clip(Path("take.wav"), word, "ann") for word in fair + others]
    assert [clip.word for clip in outside(["right", "no", "hey, toaster!"], clips)] == others


def test_an_excerpt_ends_at_its_event_across_blocks_and_files():
    audio = np.arange(6 * RATE_HZ, dtype=np.float32)
    blocks = zip(map(Path, "aaabbb"), audio.reshape(6, -1), strict=True)
    early, late = leading_up_to([Detection("no", 4.5, 1), Detection("up", 0.5, 1)], blocks, "")
    assert (early.source, late.source) == ("a at 0.5 s", "b at 1.5 s")
    assert np.array_equal(early.samples, audio[: RATE_HZ // 2])
    assert np.array_equal(late.samples, audio[5 * RATE_HZ // 2 : 9 * RATE_HZ // 2])
