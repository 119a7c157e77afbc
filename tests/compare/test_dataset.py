from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from support import RATE_HZ

from kws import KwsError
from kws.compare.dataset import find_examples, select
from kws.compare.protocols import PROTOCOLS

FOLDERS = "{label}/{speaker}_nohash_{take}.wav"


def test_flat_names_and_word_folders_give_the_same_examples(tones, write_tones, tmp_path):
    flat, nested = (
        Counter((example.label, example.speaker) for example in find_examples(folder))
        for folder in (tones, write_tones(tmp_path, FOLDERS))
    )
    assert flat == nested
    assert len(flat) == 18


def test_test_clips_and_bad_files_are_left_out(write_tones, tmp_path):
    write_tones(tmp_path, FOLDERS, takes=1)
    (tmp_path / "testing_list.txt").write_text("low/s0_nohash_0.wav\n")
    (tmp_path / "mid" / "s0_nohash_0.wav").write_text("not audio")
    soundfile.write(tmp_path / "high" / "s0_nohash_0.wav", [np.nan] * 99, RATE_HZ, "FLOAT")
    speakers = Counter(example.speaker for example in find_examples(tmp_path))
    assert speakers == {f"s{number}": 3 for number in range(1, 6)}


def test_unknown_is_whole_balanced_or_gone(write_tones, tmp_path):
    write_tones(tmp_path, FOLDERS, labels="abcde", takes=1)
    examples = find_examples(tmp_path, ["a", "b"])
    for mode, size in {"whole": 18, "balanced": 6, "none": 0}.items():
        labels = Counter(examples[index].label for index in select(examples, mode, 0))
        assert labels == Counter(a=6, b=6, unknown=size)
    (tmp_path / "a" / "s0_nohash_0.wav").unlink()
    assert {one.label for one in find_examples(tmp_path, commonest=4)} == {*"bcde", "unknown"}


def test_overlapping_silence_and_takes_of_one_recording_share_a_speaker(tmp_path):
    for name in ("dog/1-77-A", "dog/1-77-B", "dog/1-78-A", "_background_noise_/tap"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        soundfile.write(tmp_path / f"{name}.wav", np.zeros(12 * RATE_HZ), RATE_HZ)
    first, second, other, *silences = find_examples(tmp_path)
    assert first.speaker == second.speaker != other.speaker
    assert len(silences) == 19 + 3
    for one, following in pairwise(silences):
        assert one.stop - one.start == RATE_HZ
        assert (following.start < one.stop) == (following.speaker == one.speaker)


def test_files_without_labels_are_refused(tmp_path):
    soundfile.write(tmp_path / "recording.wav", np.zeros(99), RATE_HZ)
    with pytest.raises(KwsError, match="LABEL_SPEAKER_NUMBER"):
        find_examples(tmp_path)


@pytest.mark.parametrize("name", PROTOCOLS)
def test_only_random_protocols_put_a_speaker_on_both_sides(name):
    labels, speakers = np.arange(120) % 3, np.arange(120) // 12
    splits = PROTOCOLS[name].splits(labels, speakers, 4, 0)
    for train, test in [*splits, *PROTOCOLS[name].validation(labels, speakers, 0)]:
        assert sorted([*train, *test]) == list(range(120))
        assert bool(set(speakers[train]) & set(speakers[test])) == name.startswith("random")
    if "holdout" not in name:
        assert sorted(np.concatenate([test for _, test in splits])) == list(range(120))


@pytest.mark.parametrize(
    ("speakers", "folds", "cause"),
    [([0] * 6, 2, "one speaker"), ([0, 1] * 3, 3, "not 3"), ([0, 0, 0, 1, 1, 1], 2, "one class")],
)
def test_impossible_folds_are_refused(speakers, folds, cause):
    with pytest.raises(KwsError, match=cause):
        PROTOCOLS["kfold"].splits(np.arange(6) // 3, np.array(speakers), folds, 0)
