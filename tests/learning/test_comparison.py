from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from support import RATE_HZ, say, spaced

from kws.data.segments import Segment
from kws.data.takes import cut_take
from kws.evaluation.estimates import rate
from kws.learning.comparison import Previous
from kws.learning.examination import Examiner
from kws.learning.report import LearningReport, WordReport
from kws.model import Model, load_window
from kws.spotter import Spotter


def test_a_model_that_hears_less_is_said_to(tmp_path):
    old, examine = load_window(), Examiner()
    new = Model(replace(old, keywords=("no", "yes", *old.keywords[2:-1], "gone")))  # misnamed
    spoken = [np.pad(say("yes", pitch=pitch), RATE_HZ) for pitch in (45, 50)]
    takes = [cut_take(Path("take"), "yes", samples, old.frontend) for samples in spoken]
    tries = [examine.take(Spotter(new), take) for take in takes]
    report = LearningReport([WordReport("yes", "", tries, False)], 1, rate(0, 1), 0)
    soundfile.write(tmp_path / "talk.wav", spaced([say("banana"), say("stop")]), RATE_HZ)
    Model(old).save(tmp_path / "mine.kws")
    previous = Previous.at(tmp_path / "mine.kws")
    said = previous.compared(new, report, examine, [Segment(tmp_path / "talk.wav")])
    assert "'yes': 2 of 2 caught before, 0 now" in said
    assert "catches fewer" in said
    assert "False accepts: 1 before, 0 now" in said
    assert "No longer heard: go." in said


def test_a_damaged_model_does_not_stop_the_learning_of_its_successor(tmp_path):
    (tmp_path / "mine.kws").write_text("not a model")
    assert Previous.at(tmp_path / "mine.kws") is None
