from pathlib import Path

import numpy as np
import pytest

from kws import KwsError
from kws.data import voices

# Piper needs a downloaded voice. This writes files as it does, as its clock gains a digit.
PIPER = """
import sys, numpy, soundfile
folder = sys.argv[sys.argv.index("--output-dir") + 1]
for clock, line in enumerate(sys.stdin, 999_999_998):
    if not line.startswith("mute"):
        soundfile.write(f"{folder}/{clock}.wav", numpy.full(800 * len(line), 0.3), 16000)
"""


@pytest.fixture
def piper(tmp_path, monkeypatch):
    (tmp_path / "piper.py").write_text(PIPER)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    return lambda texts: voices.piper(texts, np.random.default_rng(0), Path("voice.onnx"))


def test_piper_takes_come_in_the_order_of_their_texts(piper):
    lengths = [len(take) for take in piper(["a" * 3**n for n in range(4)])]
    assert lengths == sorted(lengths)


def test_a_line_that_piper_leaves_out_does_not_shift_the_others(piper):
    with pytest.raises(KwsError, match="1 of 2"):
        piper(["mute", "lights"])


@pytest.mark.parametrize("language", ["en-gb", "EN-US", "fr-fr", "zh", "pt-pt", "de-de", "de"])
def test_every_language_has_several_voices(language, monkeypatch):
    def spoken(variant):
        monkeypatch.setattr(voices, "_VARIANTS", [variant])
        return voices.espeak(["banana"], np.random.default_rng(0), language)[0]

    assert not np.array_equal(spoken("m1"), spoken("f3"))
