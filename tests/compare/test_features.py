import librosa
import numpy as np
import pytest
import soundfile
from support import RATE_HZ, say

from kws import KwsError
from kws.compare import extraction
from kws.compare.dataset import find_examples
from kws.compare.extraction import extract
from kws.compare.features import KINDS, ClipFeature


def test_mfccs_and_deltas_equal_librosas():
    mfcc = librosa.feature.mfcc(y=say("yes"), sr=RATE_HZ, n_fft=512, hop_length=160, n_mels=40)
    deltas = [librosa.feature.delta(mfcc, order=order, mode="nearest") for order in (1, 2)]
    frames = np.vstack([mfcc, *deltas])
    expected = np.concatenate([frames.mean(axis=1), frames.std(axis=1)])
    assert ClipFeature.parse("mfcc20+delta-deltas")(say("yes")) == pytest.approx(expected, abs=1e-3)
    assert ClipFeature.parse("mfcc13")(say("yes")) == pytest.approx(expected[:13], abs=1e-3)


@pytest.mark.parametrize("name", [*KINDS, "mfcc13+deltas+normalized", "spectrogram+deltas+pitch"])
@pytest.mark.parametrize("length", [1, 700, 5 * RATE_HZ])
def test_a_clip_of_any_length_gives_the_named_columns(name, length):
    feature = ClipFeature.parse(name)
    for level in (0, 0.1):
        row = feature(level * np.random.default_rng(0).standard_normal(length, np.float32))
        assert row.shape == (len(feature.columns()),)
        assert np.isfinite(row).all()


@pytest.mark.parametrize("name", ["periodogram", "spectrogram"])
def test_a_tone_peaks_in_the_same_place_at_any_length(name):
    feature = ClipFeature.parse(name)
    for length in (4000, 50_001):
        tone = np.sin(2 * np.pi * 1015 / RATE_HZ * np.arange(length)).astype(np.float32)
        assert feature.columns()[feature(tone).argmax()].startswith(("1000 Hz,", "band 13,"))


@pytest.mark.parametrize("pitch_hz", [85, 210, 400])
def test_pitch_is_the_voices_and_not_that_of_a_longer_hum(pitch_hz):
    time_s = np.arange(3 * RATE_HZ) / RATE_HZ
    hum = 0.01 * np.sin(2 * np.pi * 120 * time_s)
    voice = (time_s < 0.5) * (pitch_hz * time_s % 1 - 0.5)
    clip = (voice + hum).astype(np.float32)
    *mfccs, octaves = ClipFeature.parse("mfcc13+pitch")(clip)
    assert 2**octaves == pytest.approx(pitch_hz, rel=0.02)
    assert np.array_equal(mfccs, ClipFeature.parse("mfcc13")(clip))


def test_normalizing_removes_gain_and_keeps_the_word():
    feature = ClipFeature.parse("mfcc13+normalized")
    assert feature(say("yes") / 8) == pytest.approx(feature(say("yes")), abs=1e-3)
    assert feature(say("no")) != pytest.approx(feature(say("yes")), abs=0.1)


@pytest.mark.parametrize("name", ["lpc", "mfcc20+pca0", "mfcc20+pca1.5", "periodogram+deltas"])
def test_an_impossible_feature_is_refused(name):
    with pytest.raises(KwsError):
        ClipFeature.parse(name)


def test_workers_give_the_same_rows_in_the_same_order(tones, monkeypatch):
    examples, feature = find_examples(tones), ClipFeature.parse("periodogram")
    alone = extract(feature, examples, 1, None)
    monkeypatch.setattr(extraction, "_CHUNK", 10)
    monkeypatch.setattr(extraction, "_FEWEST_TO_SHARE", 1)
    assert np.array_equal(extract(feature, examples, 2, None), alone)


def test_the_cache_serves_until_a_file_or_the_feature_changes(write_tones, tmp_path):
    examples = find_examples(write_tones(tmp_path / "data", "{label}_{speaker}_0.wav", takes=1))

    def rows(name):
        return extract(ClipFeature.parse(name), examples, 1, tmp_path / "cache")

    marked = rows("mfcc13") + 1
    np.save(next((tmp_path / "cache").iterdir()), marked)
    assert np.array_equal(rows("mfcc13+pca2"), marked)
    assert not np.array_equal(rows("mfcc13+normalized"), marked)
    assert not np.array_equal(rows("mfcc13+pitch"), marked)
    soundfile.write(examples[0].path, np.zeros(99), RATE_HZ)
    assert not np.array_equal(rows("mfcc13")[1:], marked[1:])
