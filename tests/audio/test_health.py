import numpy as np
import pytest
from rigs.speech import speech
from support import RATE_HZ

from kws.audio.health import examine


@pytest.mark.parametrize(
    ("gains", "offset", "expected"),
    [
        ((1, 1), 0, []),
        ((0, 0), 0, [("FAIL", "only zeros")]),
        ((0.001,), 0, [("FAIL", "raise the capture gain")]),
        ((9,), 0, [("FAIL", "lower the capture gain")]),
        ((1,), 0.05, [("note", "DC offset: 5.0%")]),
        ((0, 1), 0, [("note", "the left is dead")]),
    ],
)
def test_each_fault_is_named_and_no_other(gains, offset, expected):
    frames = (np.outer(speech(), gains) + offset).clip(-1, 1).astype(np.float32)
    faults = [finding for finding in examine(frames, RATE_HZ) if finding.status != "ok"]
    for fault, (status, phrase) in zip(faults, expected, strict=True):
        assert fault.status == status
        assert phrase in fault.text


def test_a_channel_that_only_hisses_is_the_dead_one_however_loud():
    hiss = np.random.default_rng(0).normal(0, 0.5, len(speech()))
    frames = np.column_stack([speech() / 10, hiss]).clip(-1, 1).astype(np.float32)
    (fault,) = (finding for finding in examine(frames, RATE_HZ) if finding.status != "ok")
    assert "the right is dead" in fault.text
