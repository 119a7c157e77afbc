"""The shipped models on the test splits. The bounds sit just under docs/model-card.md's figures."""

import json

import pytest
from support import run_kws

from kws.graph import Graph
from kws.model import load_window


@pytest.mark.parametrize(
    ("name", "weight_bytes", "macs"), [("default", 256_000, 6e6), ("tiny", 32_000, 1e6)]
)
def test_size(name, weight_bytes, macs):
    graph = Graph.read(load_window(name).tflite)
    assert 0 < graph.weight_bytes <= weight_bytes
    assert 0 < graph.macs <= macs


DEFAULT_LEAST = {
    "clip_accuracy": 0.966,
    "recall": 0.947,
    "recall_noisy": 0.845,
    "recall_low_gain": 0.943,
    "recall_over_talk": 0.66,
}
DEFAULT_MOST = {"false_accepts_per_hour": 2.3, "extras": 0.0055, "median_delay_s": 0.3}
IN_CONTEXT_LEAST = {"recall_word_attached": 0.49, "recall_after_sentence": 0.62}
OTHER_AUDIO_MOST = {"other_words": 0.015, "sound_events_per_hour": 10}  # one event is 9 an hour


@pytest.mark.parametrize(
    ("name", "hop", "least", "most"),
    [
        ("default", 0.5, DEFAULT_LEAST | IN_CONTEXT_LEAST, DEFAULT_MOST | OTHER_AUDIO_MOST),
        ("default", 0.1, DEFAULT_LEAST, DEFAULT_MOST),
        ("tiny", 0.5, {"clip_accuracy": 0.945, "recall": 0.918}, {"false_accepts_per_hour": 5}),
    ],
)
def test_scores(data, name, hop, least, most):
    folders = [
        data / "speech_commands_test",
        "--speech",
        data / "speech",
        "--noise",
        data / "noise",
    ]
    scores = json.loads(
        run_kws("evaluate", *folders, "--model", name, "--hop", hop, "--json").stdout
    )
    for measure, bound in least.items():
        assert scores[measure]["value"] >= bound, measure
    for measure, bound in most.items():
        assert scores[measure]["value"] <= bound, measure
