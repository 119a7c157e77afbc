import numpy as np
import pytest
import soundfile
from support import RATE_HZ


@pytest.fixture(scope="session")
def write_tones():
    """Writes noisy tones of several lengths: a pitch for each label, for six speakers."""

    def write(folder, pattern, labels=("low", "mid", "high"), takes=4):
        rng = np.random.default_rng(0)
        for number, label in enumerate(labels):
            for speaker, take in np.ndindex(6, takes):
                time_s = np.arange(rng.integers(RATE_HZ // 2, 3 * RATE_HZ // 2)) / RATE_HZ
                tone = np.sin(2 * np.pi * (400 + 900 * number + 5 * speaker) * time_s)
                path = folder / pattern.format(label=label, speaker=f"s{speaker}", take=take)
                path.parent.mkdir(parents=True, exist_ok=True)
                soundfile.write(path, 0.3 * tone + rng.normal(0, 0.01, len(tone)), RATE_HZ)
        return folder

    return write


@pytest.fixture(scope="session")
def tones(write_tones, tmp_path_factory):
    return write_tones(tmp_path_factory.mktemp("tones"), "{label}_{speaker}_{take}.wav")
