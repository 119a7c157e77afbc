import numpy as np
import pytest
from support import RATE_HZ, say, spaced

from kws.evaluation.replay import trace_scores
from kws.model import load_window

MODEL = load_window()
SENTENCE = "the weather will remain rather unsettled throughout the weekend"


def in_speech(before, pause_s, hop):
    """Whether the detector takes a command that follows `before` to be background speech."""
    audio = np.concatenate([before, spaced([say("left")], lead_s=pause_s)])
    heard = [
        c for c in trace_scores(MODEL, [audio], hop).candidates if c.heard_samples > len(before)
    ]
    left = MODEL.keywords.index("left")
    return next(candidate.in_speech for candidate in heard if candidate.scores[left] > 128)


@pytest.mark.parametrize("hop", [0.1, 0.3, 0.5])
class TestACommand:
    def test_just_after_a_sentence_is_in_speech(self, hop):
        assert in_speech(say(SENTENCE), 1, hop)

    def test_long_after_a_sentence_is_not(self, hop):
        assert not in_speech(say(SENTENCE), 20, hop)

    def test_far_louder_than_the_sentence_is_not(self, hop):
        assert not in_speech(0.05 * say(SENTENCE), 1, hop)

    def test_after_other_commands_is_not(self, hop):
        assert not in_speech(spaced([say("yes"), say("stop"), say("down")], 1.5), 1, hop)

    def test_after_loud_hiss_is_not(self, hop):
        hiss = np.random.default_rng(0).normal(0, 0.1, 5 * RATE_HZ).astype(np.float32)
        assert not in_speech(hiss, 1, hop)
