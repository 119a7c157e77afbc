from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, say, spaced

from kws.calibration.thresholds import QUIET_THRESHOLD, fit_thresholds, scan_speech
from kws.data.acoustics import at_speed
from kws.data.segments import Segment
from kws.detectors.smoother import Candidate
from kws.evaluation.replay import ScoreTrace, trace_scores
from kws.model import load_window
from kws.smoothing import Smoothing

MODEL = replace(load_window("tiny"), keywords=("often", "seldom"), smoothing=Smoothing((0.5, 0.5)))
SLOPE = 0.8


def speech(hours, seed, in_speech=False):
    """Made-up near misses, 100 an hour, that thin out exponentially in log-odds."""
    rng, candidates = np.random.default_rng(seed), []
    for event in range(round(100 * hours)):
        score = int(255 / (1 + np.exp(1 - rng.exponential(SLOPE))))
        scores = (score, 0) if rng.random() < 0.9 else (0, score)
        candidates += [Candidate(100 * event + tick, 0, scores, in_speech) for tick in range(6)]
    return ScoreTrace(candidates, round(hours * 3600 * RATE_HZ))


def per_hour(smoothing):
    return len(speech(60, seed=1).detections(MODEL.keywords, smoothing)) / 60


@pytest.mark.parametrize("asked", [1, 5])
def test_the_rate_holds_on_other_audio(asked):
    smoothing = fit_thresholds(MODEL, [speech(20, seed=0)], asked)
    assert asked / 1.6 < per_hour(smoothing) < asked * 1.6
    assert smoothing.thresholds[0] > smoothing.thresholds[1]


def test_sensitivity_moves_the_rate_about_tenfold():
    smoothing = fit_thresholds(MODEL, [speech(20, seed=0)], 3)
    assert 6 < per_hour(smoothing.at_sensitivity(1)) / per_hour(smoothing) < 16


def test_short_audio_without_events_does_not_license_low_thresholds():
    short, long = (fit_thresholds(MODEL, [ScoreTrace([], s * RATE_HZ)], 1) for s in (60, 36_000))
    assert min(short.thresholds) > 0.8
    assert max(long.thresholds) < 0.51


def test_the_quiet_threshold_is_low_only_if_the_false_accepts_were_in_speech():
    in_speech, in_quiet = (
        fit_thresholds(MODEL, [speech(20, 0, covered)], 1) for covered in (True, False)
    )
    assert in_speech.thresholds == in_quiet.thresholds
    assert in_speech.quiet_threshold == pytest.approx(QUIET_THRESHOLD, abs=0.01)
    assert in_quiet.quiet_threshold == pytest.approx(max(in_quiet.thresholds), abs=0.01)


def test_a_stricter_rate_raises_the_quiet_threshold_too():
    assert fit_thresholds(MODEL, [speech(20, 0, in_speech=True)], 0.1).quiet_threshold > 0.9


def test_a_spare_event_keeps_one_real_keyword_from_raising_the_quiet_threshold():
    talk = speech(20, 0, in_speech=True)
    said_alone = [Candidate(10**6 + tick, 0, (210, 0)) for tick in range(6)]
    trace = replace(talk, candidates=talk.candidates + said_alone)
    strict, spared = (fit_thresholds(MODEL, [trace], 1, spare).quiet_threshold for spare in (0, 1))
    assert strict > 0.8 > spared


def test_speeds_scanned_side_by_side_score_as_each_does_alone(tmp_path, caplog):
    model, speeds = load_window("tiny"), (1, 0.9, 1.1)
    pieces = [spaced([say(word)]) for word in ("yes", "stop", "left")]
    paths = [tmp_path / f"{number}.wav" for number in range(len(pieces))]
    for path, piece in zip(paths, pieces, strict=True):
        soundfile.write(path, piece, RATE_HZ, "FLOAT")
    traces = scan_speech(model, [*map(Segment, [tmp_path / "gone.wav", *paths])], speeds)
    for trace, speed in zip(traces, speeds, strict=True):
        audio = pieces if speed == 1 else [at_speed(piece, speed) for piece in pieces]
        assert trace.candidates
        assert trace == trace_scores(model, audio, 0.1)
    assert caplog.text.count("gone.wav") == 1
