import resource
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

from kws import KwsError, read_file
from kws.data.corpus import find_clips
from kws.data.recording import save_new
from kws.data.takes import find_word, load_takes
from kws.learning.learn import Request, learn
from kws.learning.synthetic import Script
from kws.model import load_window

FRONTEND = load_window().frontend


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
    takes, words, _ = load_takes(tmp_path, FRONTEND)
    assert words == ["jam"]
    assert [take.path.name for take in takes] == ["0 copy.wav", "1.wav", "phone.MP3"]
    assert np.ptp([take.seconds for take in takes]) < 0.15


@pytest.mark.parametrize(("pause_s", "faintest"), [(0.3, 1), (0.7, 0.1), (2, 0.1)])
@pytest.mark.parametrize("hiss", [0, 3e-4])
def test_every_take_of_one_file_is_used(tmp_path, pause_s, faintest, hiss):
    spoken = [say("marmalade", pitch=30 + n) * (faintest if n % 3 else 1) for n in range(20)]
    samples = np.concatenate([np.pad(one, int(pause_s * RATE_HZ / 2)) for one in spoken])
    samples = np.pad(samples, RATE_HZ)
    samples += hiss * np.random.default_rng(0).standard_normal(len(samples), np.float32)
    samples[-RATE_HZ // 4] = 0.8  # the click of the stop button
    (tmp_path / "jam").mkdir()
    soundfile.write(tmp_path / "jam/all.wav", samples, RATE_HZ)
    lengths = [take.seconds for take in load_takes(tmp_path, FRONTEND).takes]
    assert lengths == pytest.approx([len(one) / RATE_HZ for one in spoken], abs=0.25)


def test_only_clips_that_someone_has_sorted_are_taught(tmp_path):
    old = "heard-jam-20261201-101500-0a1b2c3d.wav"
    taught = [f"jam/{old}", "unknown/detected-jam-1.wav", "unknown/near-jam-2.wav"]
    taught += [f"unknown/sorted/{old}"]
    for pitch, name in enumerate([*taught, f"unknown/{old}", "_unsorted_/near-jam-3.wav"], 30):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / name, np.pad(say("jam", pitch=pitch), 9000), RATE_HZ)
    paths = [tmp_path / name for name in taught]
    takes, words, unknown = load_takes(tmp_path, FRONTEND)
    assert ([take.path for take in takes], words, unknown) == (paths[:1], ["jam"], paths[1:])
    assert [clip.path for clip in find_clips(tmp_path)] == paths


def test_folders_that_an_older_version_saved_join_their_words(tmp_path):
    folders = ["Smart Mirror", "smart mirror", "café?", "café_", "on_off"]
    for pitch, name in enumerate(folders, 30):
        (tmp_path / name).mkdir()
        take = np.pad(say("marmalade", pitch=pitch), 9000)
        soundfile.write(tmp_path / name / "heard-1.wav", take, RATE_HZ)
    takes, words, _ = load_takes(tmp_path, FRONTEND, known=["on/off"])
    assert (len(takes), words) == (5, ["smart mirror", "café?", "on/off"])


def test_a_take_that_does_not_fit_on_the_disk_leaves_no_file(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, limits[1]))
    try:
        with pytest.raises(OSError, match=r"001\.wav"):
            save_new(tmp_path, say("marmalade"))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("folders", "options", "cause"),
    [
        ({"jam": 2}, {}, "'jam' has 2 usable takes and needs at least 3"),
        ({"jam": 5, "toast": 0}, {}, "toast is empty"),
        ({"jam": 5, "toast": 5}, {}, "are the same recording"),
        ({}, {}, "no word to learn"),
        ({"jam": 5}, {"keep": ("maybe",)}, "cannot keep maybe"),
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


def test_recording_takes_the_channel_that_is_named(tmp_path):
    take = np.pad(say("marmalade"), (RATE_HZ // 2, 0))
    arguments = ("record", tmp_path, "jam", "--takes", 1, "--room", 0, "--channel", 2)
    with UsbMicrophone() as microphone, start_kws(*arguments, env=microphone.env) as kws:
        kws.expect("Say 'jam'")
        microphone.play(take, gains=(1, 0.5))
        assert kws.finish() == 0
    kept = read_file(tmp_path / "jam/001.wav")
    assert np.square(kept).sum() == pytest.approx(np.square(0.5 * take).sum(), rel=0.05)


def test_a_word_cannot_name_a_path(tmp_path):
    assert_refused(run_kws("record", tmp_path / "takes", "../up"), "cannot name a folder")
    assert list(tmp_path.iterdir()) == []
