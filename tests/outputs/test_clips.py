from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile
from hypothesis import example, given
from hypothesis import strategies as st
from rigs.speech import LISTEN, WORDS, heard_in, printed, speech, speech_file
from support import RATE_HZ, run_kws

from kws import Model, Spotter, read_file
from kws.data.corpus import word_folders
from kws.labels import normal_word
from kws.model import load_window
from kws.outputs.base import deliver
from kws.outputs.clips import Clips
from kws.word_folders import folder_name, word_of


def save(folder, audio, spotter=None, limit=9, block_samples=1600):
    spotter = spotter or Spotter(sensitivity=1)
    with Clips(folder, limit, spotter, live=False) as clips:
        deliver(np.split(audio, range(block_samples, len(audio), block_samples)), spotter, [clips])
    return sorted(folder.glob("*/*.wav"))


def test_nothing_is_stored_unless_asked(tmp_path):
    listen = (*LISTEN, "--input", speech_file(tmp_path))
    assert printed(run_kws(*listen, cwd=tmp_path)) == WORDS
    assert [path.name for path in tmp_path.iterdir()] == ["speech.wav"]
    assert printed(run_kws(*listen, "--save", "kept", cwd=tmp_path)) == WORDS
    assert sorted(path.parent.name for path in tmp_path.glob("kept/*/*")) == sorted(WORDS)


@pytest.mark.parametrize("block_samples", [160, 8000, 65_536])
def test_each_word_is_saved_once_and_whole_under_its_label(block_samples, tmp_path):
    gap = np.zeros(RATE_HZ, np.float32)
    audio = np.concatenate([part for word in WORDS for part in (gap, speech([word]))])
    paths = save(tmp_path, audio, block_samples=block_samples)
    assert [path.parent.name for path in paths] == sorted(WORDS)
    for path in paths:
        assert soundfile.info(path).duration == 2
        assert heard_in([read_file(path)]) == [path.parent.name]


def test_a_near_miss_goes_where_nothing_learns_from_it(tmp_path):
    model = load_window()

    def spotter_at(threshold):
        # Over longer than a word lasts, the mean stays well below 1 however sure the model is.
        thresholds = (threshold,) * len(model.keywords)
        moved = replace(model.smoothing, thresholds=thresholds, mean_ticks=16)
        return Spotter(Model(replace(model, smoothing=moved)))

    audio = speech(["yes"])
    too_high = next(p for p in np.arange(0.1, 1, 0.02) if not spotter_at(p).feed(audio))
    (path,) = save(tmp_path, audio, spotter_at(too_high + 0.02))
    assert path.parent.name == "_unsorted_"
    assert path.name.startswith("near-yes-")
    assert word_folders(tmp_path) == {}


def test_a_full_folder_gets_no_more_and_loses_nothing(tmp_path, warnings_logged):
    (tmp_path / "yes").mkdir()
    (tmp_path / "yes/mine.wav").write_text("a take")
    audio = speech(["yes"] * 4)
    first = save(tmp_path, audio, limit=2)
    assert len(first) == 3
    assert len(warnings_logged) == 1
    assert save(tmp_path, audio, limit=2) == first

    (tmp_path / "unknown").mkdir()
    moved = first[0].rename(tmp_path / "unknown" / first[0].name)
    later = save(tmp_path, audio, limit=2)
    assert len(later) == 4
    assert {moved, *first[1:]} < set(later)


def test_a_label_cannot_leave_the_folder(tmp_path):
    model = load_window()
    odd = replace(model, keywords=tuple(f"../{word}" for word in model.keywords))
    (path,) = save(tmp_path / "kept", speech(["yes"]), Spotter(Model(odd), sensitivity=1))
    assert list(tmp_path.rglob("*.wav")) == [path]


@given(st.text("aé2f%?/\\._ :", min_size=1).map(normal_word).filter(bool))
@example("%2f")
def test_a_label_survives_as_a_folder_name(label):
    name = folder_name(label)
    assert word_of(Path("kept", name)) == label
    assert not name.startswith((".", "_"))
    assert not set(name) & set("?/\\:")


def test_clips_join_the_folder_that_their_word_already_has(tmp_path):
    (tmp_path / "YES").mkdir()
    assert [path.parent.name for path in save(tmp_path, speech(["yes"]))] == ["YES"]


def test_a_disk_error_is_reported_and_listening_goes_on(tmp_path, warnings_logged):
    (tmp_path / "yes").write_text("in the way")
    assert [path.parent.name for path in save(tmp_path, speech())] == ["stop"]
    assert "not being saved" in warnings_logged[0]
