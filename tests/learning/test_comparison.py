from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from support import RATE_HZ, say, spaced

from kws.calibration.thresholds import scan_speech
from kws.data.segments import Segment
from kws.data.takes import cut_take
from kws.learning.comparison import Previous
from kws.learning.report import judge
from kws.model import Model, load_window


def test_a_model_that_hears_less_is_said_to(tmp_path):
    old = load_window()
    new = replace(old, keywords=("no", "yes", *old.keywords[2:-1], "gone"))  # "yes" is misnamed
    spoken = [np.pad(say("yes", pitch=pitch), RATE_HZ) for pitch in (45, 50)]
    takes = [cut_take(Path("take"), "yes", samples, old.frontend) for samples in spoken]
    soundfile.write(tmp_path / "talk.wav", spaced([say("banana")]), RATE_HZ)
    speech = [Segment(tmp_path / "talk.wav")]
    new, report = judge(new, takes, scan_speech(new, speech), True, 1)
    Model(old).save(tmp_path / "mine.kws")
    said = Previous.at(tmp_path / "mine.kws").compared(new, report, takes, speech)
    assert "'yes': 2 of 2 caught before, 0 now" in said
    assert "catches fewer" in said
    assert "False accepts: 0 before, 0 now" in said
    assert "No longer heard: go." in said


def test_a_damaged_model_does_not_stop_the_learning_of_its_successor(tmp_path):
    (tmp_path / "mine.kws").write_text("not a model")
    assert Previous.at(tmp_path / "mine.kws") is None
