import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from support import RATE_HZ, assert_refused, run_kws, say

QUICK = ("bench", "--model", "tiny", "--seconds", "0.1")
BASE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["onnxruntime", "matplotlib", "librosa", "scipy", "tensorflow"]))
from kws.cli.main import main
sys.exit(main())
"""


def run_without_extras(*arguments):
    command = [sys.executable, "-c", BASE_INSTALL, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_json_holds_every_measure_for_each_back_end_and_hop():
    report = json.loads(run_kws(*QUICK, "--hop", 0.5, 0.1, "--json").stdout)

    settings = [(case["backend"], case["hop_s"]) for case in report["cases"]]
    assert settings == [("litert", 0.5), ("litert", 0.1), ("onnx", 0.5), ("onnx", 0.1)]
    for case in report["cases"]:
        assert list(case["latency_ms"]) == ["front end", "network", "smoothing", "whole window"]
        for stage in case["latency_ms"].values():
            assert 0 < stage["p50"] <= stage["p95"] <= stage["p99"] <= stage["worst"]
        assert case["cpu_flat_out"] > 0 and case["cpu_real_time"] > 0
    assert list(report["startup"]) == ["litert", "onnx"]
    for cost in report["startup"].values():
        assert cost["cold_start_s"] > 0 and cost["peak_memory_mb"] > 0
    assert {"cpu", "governor", "throttling"} <= set(report["machine"])


def test_typed_keywords_have_steps_and_no_hops(tmp_path):
    typed = ("bench", "--keyword", "hey toaster", "--seconds=0.1", "--backend=litert")
    report = json.loads(run_kws(*typed, "--sensitivity=hey toaster=0.7", "--json").stdout)

    (case,) = report["cases"]
    assert report["keywords"] == ["hey toaster"]
    assert "model" not in report and "hop_s" not in case
    assert list(case["latency_ms"]) == ["whole step"]
    assert report["startup"]["litert"]["cold_start_s"] > 0

    text = run_kws(*typed, "--chart", tmp_path / "latency.png").stdout
    assert "Keywords: hey toaster" in text and "hop" not in text
    assert (tmp_path / "latency.png").read_bytes().startswith(b"\x89PNG")


def test_a_model_and_a_keyword_are_measured_together():
    done = run_kws(*QUICK, "--keyword=hey toaster", "--hop=0.5", "--backend=litert")

    assert "Model: tiny; keywords: hey toaster" in done.stdout
    assert "| 0.5 s | whole step" in done.stdout


def test_the_base_install_prints_tables():
    done = run_without_extras(*QUICK, "--hop", "0.5")

    assert done.returncode == 0, done.stderr
    for phrase in ("governor", "p99", "real-time pace", "cold start", "| litert"):
        assert phrase in done.stdout
    assert "onnx" not in done.stdout


def test_a_chart_without_matplotlib_is_refused_before_measuring():
    assert_refused(run_without_extras(*QUICK, "--chart", "latency.png"), "matplotlib")


def test_a_short_recording_serves_and_a_chart_is_drawn(tmp_path):
    recording, chart = tmp_path / "yes.wav", tmp_path / "new" / "latency.png"
    soundfile.write(recording, say("yes"), RATE_HZ)

    done = run_kws(*QUICK, "--hop=0.5", "--backend=litert", "--input", recording, "--chart", chart)

    assert "yes.wav" in done.stdout
    assert chart.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--hop", "0.5", "2"], "hop of 2 s"),
        (["--seconds", "1e9"], "at most 600"),
        (["--model", "absent.kws"], "absent.kws"),
        (["--keyword", "?!"], "nothing to pronounce"),
        (["--input", "absent.wav"], "absent.wav"),
        (["--input", "empty.wav"], "empty.wav"),
        (["--chart", "latency.txt"], ".png"),
    ],
)
def test_mistakes_are_refused_before_measuring(arguments, cause, tmp_path):
    soundfile.write(tmp_path / "empty.wav", np.empty(0), RATE_HZ)
    assert_refused(run_kws(*QUICK, *arguments, cwd=tmp_path), cause)
