import shutil

import numpy as np
import pytest
import soundfile
import soxr
from hypothesis import given
from hypothesis import strategies as st
from rigs.microphones import UsbMicrophone
from rigs.running import start_kws
from support import RATE_HZ, assert_refused, run_kws, say

from kws import KwsError, Model, read_file
from kws.learning.learn import Request, learn
from kws.learning.synthetic import Script
from kws.learning.takes import find_word, load_takes

FRONTEND = Model.load().frontend


def save_takes(folder, count, text="marmalade"):
    folder.mkdir(parents=True)
    for number in range(count):
        soundfile.write(
            folder / f"{number}.wav", np.pad(say(text, pitch=30 + number), 9000), RATE_HZ
        )


@given(st.integers(0, 3 * RATE_HZ), st.sampled_from([0, 1e-4, 3e-3]), st.sampled_from([1, 0.2]))
def test_a_phrase_is_found_wherever_it_is(before, hiss, gain):
    phrase = say("six stars")
    samples = np.pad(gain * phrase, (before, 2 * RATE_HZ))
    samples += hiss * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    samples[-RATE_HZ // 2] = 0.8  # the click of the stop button
    start, end = find_word(samples, FRONTEND)
    assert abs(start - before) < 0.17 * RATE_HZ
    assert abs(end - before - len(phrase)) < 0.17 * RATE_HZ


@pytest.mark.parametrize("seconds", [0, 0.01, 3])
@pytest.mark.parametrize("hiss", [0, 0.01])
def test_no_word_is_found_in_a_quiet_room(seconds, hiss):
    samples = hiss * np.random.default_rng(0).standard_normal(int(seconds * RATE_HZ), np.float32)
    assert find_word(samples, FRONTEND) is None


def test_takes_are_read_as_people_save_them(tmp_path):
    save_takes(tmp_path / "Jam", 2)
    stereo = np.outer(soxr.resample(np.pad(say("marmalade"), 30_000), RATE_HZ, 44_100), [0, 1])
    soundfile.write(tmp_path / "Jam/phone.MP3", stereo, 44_100, format="MP3")
    shutil.copy(tmp_path / "Jam/0.wav", tmp_path / "Jam/0 copy.wav")
    (tmp_path / "Jam/broken.wav").write_text("not audio")
    takes, words = load_takes(tmp_path, FRONTEND)
    assert words == ["jam"]
    assert [take.path.name for take in takes] == ["0 copy.wav", "1.wav", "phone.MP3"]
    assert np.ptp([take.seconds for take in takes]) < 0.15


@pytest.mark.parametrize(
    ("folders", "options", "cause"),
    [
        ({"jam": 4}, {}, "'jam' has 4 usable takes and needs at least 5"),
        ({"jam": 5, "toast": 0}, {}, "toast is empty"),
        ({"jam": 5, "Jam": 1}, {}, "are the same word"),
        ({"jam": 5, "toast": 5}, {}, "are the same recording"),
        ({}, {}, "no word to learn"),
        ({"jam": 5}, {"keep": ("maybe",)}, "cannot keep maybe"),
        ({}, {"script": Script(("unknown",))}, "cannot be a keyword"),
        ({}, {"script": Script(("hello",), language="qq")}, "espeak-ng failed"),
    ],
)
def test_what_cannot_be_learned_is_refused_with_the_cause(tmp_path, folders, options, cause):
    for name, count in folders.items():
        save_takes(tmp_path / name, count)
    with pytest.raises(KwsError, match=cause):
        learn(Request(tmp_path, **options))


def test_recording_keeps_good_takes_and_overwrites_none(tmp_path):
    (tmp_path / "Jam").mkdir()
    (tmp_path / "Jam/001.wav").write_text("an older take")
    take = np.pad(say("marmalade"), (RATE_HZ // 2, 0))
    arguments = ("record", tmp_path, "jam", "--takes", 1, "--room", 1)
    with UsbMicrophone() as microphone, start_kws(*arguments, env=microphone.env) as kws:
        kws.expect("Say 'Jam'")
        microphone.play(20 * take)
        kws.expect("clipped")
        microphone.play(take)
        assert kws.finish() == 0
    assert sorted(path.name for path in (tmp_path / "Jam").iterdir()) == ["001.wav", "002.wav"]
    assert (tmp_path / "Jam/001.wav").read_text() == "an older take"
    kept = read_file(tmp_path / "Jam/002.wav")
    assert np.square(kept).sum() == pytest.approx(np.square(take).sum(), rel=0.05)
    assert len(read_file(tmp_path / "_background_noise_/001.wav")) >= RATE_HZ


def test_a_word_cannot_name_a_path(tmp_path):
    assert_refused(run_kws("record", tmp_path / "takes", "../up"), "cannot name a folder")
    assert list(tmp_path.iterdir()) == []
