import librosa
import numpy as np
import pytest
from support import RATE_HZ, say

from kws.frontend import SILENT_FEATURE, features_from_power, power_from_features
from kws.training.architectures import ARCHITECTURES


@pytest.fixture(params=["default", "cnn"])
def frontend(request):
    return ARCHITECTURES[request.param].frontend()


@pytest.mark.parametrize("gain", [1, 0.01])
def test_features_are_librosas_decibels_to_the_nearest_half(frontend, gain):
    samples = gain * np.pad(say("seven green bottles"), 3000)
    power = librosa.feature.melspectrogram(
        y=samples, sr=RATE_HZ, n_fft=frontend.frame_samples, hop_length=frontend.step_samples,
        center=False, n_mels=40, fmin=40, fmax=7600,
    )  # fmt: skip
    decibels = librosa.power_to_db(power, top_db=None).T
    assert np.abs((frontend.features(samples).astype(int) - 72) / 2 - decibels).max() < 0.26


def test_an_offset_is_silence(frontend):
    assert (frontend.features(np.full(RATE_HZ, 0.5, np.float32)) == SILENT_FEATURE).all()


def test_less_than_a_frame_gives_no_features(frontend):
    assert frontend.features(np.ones(100, np.float32)).shape == (0, 40)


def test_every_feature_survives_the_trip_to_power():
    features = np.arange(-128, 128).astype(np.int8)
    assert (
        features_from_power(power_from_features(features) + np.float32(1e-10)) == features
    ).all()
