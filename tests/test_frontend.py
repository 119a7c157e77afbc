import librosa
import numpy as np
import pytest
from support import RATE_HZ, say

from kws.frontend import SILENT_CODE, codes_from_power, power_from_codes
from kws.training.architectures import ARCHITECTURES


@pytest.fixture(params=["default", "cnn"])
def frontend(request):
    return ARCHITECTURES[request.param].frontend()


@pytest.mark.parametrize("gain", [1, 0.01])
def test_codes_are_librosas_decibels_to_the_nearest_half(frontend, gain):
    samples = gain * np.pad(say("seven green bottles"), 3000)
    power = librosa.feature.melspectrogram(
        y=samples, sr=RATE_HZ, n_fft=frontend.frame_samples, hop_length=frontend.step_samples,
        center=False, n_mels=40, fmin=40, fmax=7600,
    )  # fmt: skip
    decibels = librosa.power_to_db(power, top_db=None).T
    assert np.abs((frontend.codes(samples).astype(int) - 72) / 2 - decibels).max() < 0.26


def test_an_offset_is_silence(frontend):
    assert (frontend.codes(np.full(RATE_HZ, 0.5, np.float32)) == SILENT_CODE).all()


def test_less_than_a_frame_gives_no_codes(frontend):
    assert frontend.codes(np.ones(100, np.float32)).shape == (0, 40)


def test_every_code_survives_the_trip_to_power():
    codes = np.arange(-128, 128).astype(np.int8)
    assert (codes_from_power(power_from_codes(codes) + np.float32(1e-10)) == codes).all()
