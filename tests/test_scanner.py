"""Several detectors on one stream of features."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from released.frozen import MODELS, SPEECH
from support import RATE_HZ, say, spaced

from kws import Detection, read_file
from kws.backends import open_network
from kws.detectors.window import WindowDetector
from kws.events import Sighting
from kws.frontend import SILENT_FEATURE, BlockEncoder
from kws.model import load_window
from kws.scanner import Scanner

SHORT, LONG = (load_window(MODELS[name]) for name in ("trained", "learned"))
FRONTEND = SHORT.frontend


def detector(model, hop_s):
    return WindowDetector(model, open_network(model), hop_s)


def scan(detectors, audio, cuts=()):
    scanner = Scanner(detectors)
    return [one for chunk in np.split(audio, cuts) for one in scanner.feed(chunk)] + scanner.flush()


def features_of(audio):
    """As a stream makes them: its first frame reaches back into silence."""
    return FRONTEND.features(np.pad(audio, (FRONTEND.frame_samples - FRONTEND.step_samples, 0)))


class Collector:
    """A detector with no windows: it keeps every frame, and reports every step."""

    frontend = FRONTEND

    def __init__(self, every, history_frames=None, tail_samples=0):
        self.every, self.tail_samples = every, tail_samples
        self.history_frames = history_frames or every
        self.blocks = []

    def reset(self):
        self.due_frame = self.every

    def step(self, stream):
        assert stream.frames == self.due_frame
        self.blocks.append(stream.read(self.history_frames))
        self.due_frame += self.every
        return [Sighting(Detection(f"every {self.every}", stream.position / RATE_HZ, 1), 0, 0)]


@pytest.mark.parametrize("hops_s", [(0.5, 0.5), (0.3, 0.5), (0.5, 0.1)])
def test_windows_of_two_lengths_hear_together_what_each_hears_alone(hops_s):
    assert SHORT.window_frames < LONG.window_frames
    audio, both = read_file(SPEECH), [*map(detector, (SHORT, LONG), hops_s, strict=True)]
    alone = [scan([one], audio) for one in both]
    assert all(alone)
    assert scan(both, audio) == sorted(alone[0] + alone[1], key=lambda found: found.time)


@given(st.lists(st.integers(0, 40_000), max_size=20).map(sorted))
def test_chunking_changes_no_feature(cuts):
    audio, whole, chunked = spaced([say("yes")]), Collector(10), Collector(10)
    assert scan([chunked, Collector(7)], audio, cuts) == scan([whole, Collector(7)], audio)
    assert np.array_equal(chunked.blocks, whole.blocks)
    assert np.abs(np.concatenate(whole.blocks) - features_of(audio)[:120].astype(int)).max() <= 1


def test_each_frame_is_computed_once(monkeypatch):
    blocks, encode = [], BlockEncoder.encode
    monkeypatch.setattr(BlockEncoder, "encode", lambda *x: blocks.append(encode(*x)) or blocks[-1])
    scan([Collector(10), Collector(25)], np.zeros(RATE_HZ, np.int16))
    assert [*map(len, blocks)] == [10, 10, 5, 5, 10, 10]


def test_history_starts_as_silence_and_may_be_shorter_than_a_step():
    audio = np.random.default_rng(0).normal(0, 0.1, 20 * 320).astype(np.float32)
    long, short = Collector(20, history_frames=50), Collector(20, history_frames=3)
    scan([long], audio), scan([short], audio)
    assert (long.blocks[0][:30] == SILENT_FEATURE).all()
    assert np.array_equal(long.blocks[0][30:], features_of(audio))
    assert np.array_equal(short.blocks[0], features_of(audio)[-3:])


def test_a_flush_gives_each_its_own_tail_and_no_time_beyond_the_audio():
    brief, patient = Collector(10, tail_samples=3200), Collector(7, tail_samples=RATE_HZ)
    found = scan([patient, brief], np.zeros(1600, np.int16))
    assert (len(brief.blocks), len(patient.blocks)) == (1, 7)
    assert {one.time for one in found} == {0.1}


def test_a_short_run_can_fall_between_hops():
    def heard(hop_s):
        def network(window):
            peak = 6 <= one.due_frame // 5 <= 9
            return np.int8([127 if peak else -128, -128, -128, -128])

        eager = replace(SHORT, smoothing=replace(SHORT.smoothing, quiet_threshold=0.75))
        one = WindowDetector(eager, network, hop_s)
        return len(scan([one], np.random.default_rng(0).normal(0, 0.1, 2 * RATE_HZ)))

    assert (heard(0.1), heard(0.5)) == (1, 0)


def test_each_front_end_gets_its_own_features():
    audio = spaced([say("yes")])
    alone, together = ([Collector(10), Collector(7)] for _ in range(2))
    for _, other in (alone, together):
        other.frontend = replace(FRONTEND, step_samples=250, filters=FRONTEND.filters[:20])
    found = scan(alone[:1], audio) + scan(alone[1:], audio)
    assert scan(together, audio, [1, 5000]) == sorted(found, key=lambda one: one.time)
    for one, other in zip(alone, together, strict=True):
        assert np.array_equal(one.blocks, other.blocks)
