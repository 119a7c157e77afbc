import logging

import numpy as np
import pytest
import soundfile
from support import RATE_HZ

from kws import KwsError
from kws.data import corpus
from kws.data.dataset import Sources, prepare
from kws.data.segments import split_recordings, split_speech
from kws.model import load_window


def write(path, seconds=0.5, seed=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    samples = np.random.default_rng(seed).uniform(-0.1, 0.1, int(seconds * RATE_HZ))
    soundfile.write(path, samples, RATE_HZ, format="WAV")


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


@pytest.mark.parametrize("form", ["{s}_nohash_{n}.wav", "{s}_{n}.WAV", "{w}_{s}_{n}.flac"])
def test_no_speaker_is_in_two_splits(tmp_path, form):
    takes = [(w, f"s{s}", n) for w in ("Yes", "no") for s in range(60) for n in range(3)]
    touch(tmp_path, *(f"{w}/{form.format(w=w, s=s, n=n)}" for w, s, n in takes))
    clips = corpus.find_clips(tmp_path)
    assert {clip.word for clip in clips} == {"yes", "no"}
    assert len({(clip.speaker, clip.split) for clip in clips}) == 60
    assert {clip.split for clip in clips} == {"train", "validation", "test"}


def test_litter_is_ignored(tmp_path):
    touch(
        tmp_path, "yes/a.wav", "yes/._a.wav", "yes/.DS_Store", "yes/notes.txt", ".git/x", "LICENSE"
    )
    assert [clip.path.name for clip in corpus.find_clips(tmp_path)] == ["a.wav"]


@pytest.mark.parametrize(
    "line", ["yes/b.wav\n", "\ufeffYes\\b.WAV \r\n\r\n", "./yes/b.wav", '"yes/b.wav"']
)
def test_lists_decide_the_split_however_they_were_saved(tmp_path, line):
    touch(tmp_path, "yes/a.wav", "yes/b.wav", "validation_list.txt")
    (tmp_path / "testing_list.txt").write_bytes(line.encode())
    assert [clip.split for clip in corpus.find_clips(tmp_path)] == ["train", "test"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("yes/b.wav".encode("utf-16"), "UTF-8"),
        (b"b.wav", "line 1"),
        (b"yes/b.wav,", "line 1"),
        (b"yes/c.wav", "no line"),
    ],
)
def test_a_list_that_would_be_misread_is_refused(tmp_path, content, cause):
    touch(tmp_path, "yes/b.wav")
    (tmp_path / "testing_list.txt").write_bytes(content)
    with pytest.raises(KwsError, match=cause):
        corpus.find_clips(tmp_path)


@pytest.mark.parametrize(
    ("line", "held_out", "other"),
    [
        ("yes/b.wav", "yes/b.flac", "no/b.flac"),
        ("yes/b.wav", "yes/ann/b.wav", "no/ann/b.wav"),
        ("yes/ann/1.wav", "yes/ann/1.ogg", "no/ann/1.ogg"),
        ("yes/ann/1.wav", "yes/ann/1.wav", "yes/bob/1.wav"),
        ("data/yes/ann/b.wav", "yes/b.wav", "no/b.wav"),
        ("yes/ann_nohash_0.wav", "yes/ann/0.wav", "yes/bob/0.wav"),
        ("yes/ann_nohash_0.wav", "yes/yes_ann_0.wav", "yes/yes_bob_0.wav"),
    ],
)
def test_a_list_still_holds_out_files_that_were_converted_or_moved(tmp_path, line, held_out, other):
    touch(tmp_path, held_out, other, "validation_list.txt")
    (tmp_path / "testing_list.txt").write_text(f"{line}\ncat/absent.wav")
    splits = {clip.path: clip.split for clip in corpus.find_clips(tmp_path)}
    assert splits == {tmp_path / held_out: "test", tmp_path / other: "train"}


def test_without_lists_speech_commands_is_split_as_its_lists_say(data):
    clips = corpus.find_clips(data / "speech_commands")
    assert all(clip.split == corpus.hashed_split(clip.speaker) for clip in clips)
    assert {clip.split for clip in clips} == {"train", "validation", "test"}


@pytest.mark.parametrize("silent", [False, True])
def test_speech_without_sound_is_refused(tmp_path, silent):
    touch(tmp_path, "torn.wav")
    if silent:
        soundfile.write(tmp_path / "muted.wav", np.zeros(RATE_HZ), RATE_HZ)
    with pytest.raises(KwsError, match="no sound"):
        split_speech(tmp_path)


def test_the_two_sides_of_a_long_recording_share_no_sample(tmp_path):
    write(tmp_path / "hum.wav", 70)
    sides = [np.concatenate([*side.pieces()]) for (side,) in split_recordings(tmp_path)]
    assert [len(side) for side in sides] == [56 * RATE_HZ, 14 * RATE_HZ]
    assert (np.concatenate(sides) == soundfile.read(tmp_path / "hum.wav", dtype="float32")[0]).all()


def test_dataset_skips_bad_files_leaves_test_clips_and_is_cached(tmp_path, caplog):
    data, cache = tmp_path / "data", tmp_path / "cache"
    for name in ("yes/a", "yes/b", "cat/a", "cat/b"):
        write(data / f"{name}.wav")
    write(data / "_background_noise_/hum.wav", 15)
    touch(data, "yes/broken.wav", "yes/secret.wav")
    (data / "validation_list.txt").write_text("yes/b.wav\ncat/b.wav")
    (data / "testing_list.txt").write_text("yes/secret.wav")
    logging.getLogger("kws").addHandler(caplog.handler)

    dataset = prepare(Sources(data), ["Yes"], load_window().frontend, 49, cache, versions=2)
    assert "broken.wav" in caplog.text
    assert "secret.wav" not in caplog.text
    assert len(dataset.words) == 4
    # The last 3 s of the noise: 1 s windows, 0.5 s apart.
    labels = [dataset.labels[index] for index in dataset.validation_labels]
    assert labels == ["unknown", "yes", *["silence"] * 4]

    written = {path: path.stat().st_mtime_ns for path in cache.iterdir()}
    assert (
        prepare(Sources(data), ["yes"], dataset.frontend, 49, cache, versions=2).key == dataset.key
    )
    assert {path: path.stat().st_mtime_ns for path in cache.iterdir()} == written
    write(data / "yes/a.wav", 0.6)
    assert (
        prepare(Sources(data), ["yes"], dataset.frontend, 49, cache, versions=2).key != dataset.key
    )
    logging.getLogger("kws").removeHandler(caplog.handler)


@pytest.mark.parametrize(
    ("words", "cause"), [(["maybe"], "no recordings of maybe"), (None, "too few")]
)
def test_data_that_cannot_work_is_refused(tmp_path, words, cause):
    write(tmp_path / "yes/a.wav")
    with pytest.raises(KwsError, match=cause):
        prepare(Sources(tmp_path), words, load_window().frontend, 49, tmp_path / ".cache")
