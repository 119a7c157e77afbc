import os
import subprocess
import sys
import time
from types import SimpleNamespace

import numpy as np
import pytest

from kws.bench import latency
from kws.bench.load import cpu_share
from kws.bench.machine import describe_machine
from kws.bench.startup import peak_memory_mb
from kws.bench.tables import table
from kws.detectors.background import BackgroundSpeech
from kws.feature_stream import FeatureStream
from kws.model import load_window

QUIET = np.zeros(100, np.float32)
HISS = np.random.default_rng(0).normal(0, 0.05, 16_000).astype(np.float32)  # quiet is not scored


@pytest.mark.parametrize(("hop_s", "frames"), [(0.5, 25), (0.1, 5)])
def test_each_stage_is_charged_for_its_own_work(hop_s, frames, monkeypatch):
    model, work = load_window("tiny"), []

    def charging(function, cost):
        return lambda *arguments: work.append(cost(*arguments)) or function(*arguments)

    network = charging(latency.open_network(model), lambda _: 1000)
    monkeypatch.setattr(latency, "open_network", lambda *_: network)
    advance = charging(FeatureStream.advance, lambda stream, frame: frame - stream.frames)
    monkeypatch.setattr(FeatureStream, "advance", advance)
    monkeypatch.setattr(BackgroundSpeech, "hear", charging(BackgroundSpeech.hear, lambda *_: 100))

    spans = latency.time_windows(model, "litert", hop_s, HISS, 3, clock=lambda: sum(work))

    assert {stage: list(values) for stage, values in spans.items()} == {
        "front end": [frames] * 3,
        "network": [1000] * 3,
        "smoothing": [100] * 3,
        "whole window": [frames + 1100] * 3,
    }


def test_percentiles():
    assert latency.Percentiles.of(np.arange(101), 2) == latency.Percentiles(100, 190, 198, 200)


def test_cpu_share_is_per_second_of_audio_and_pacing_waits_for_it(monkeypatch):
    fed = []
    spotter = SimpleNamespace(reset=lambda: None, feed=lambda chunk: fed.append(len(chunk)))
    monkeypatch.setattr(time, "process_time", lambda: 0.02 * len(fed))
    began = time.monotonic()

    assert cpu_share(spotter, QUIET, 0.24, paced=True) == pytest.approx(0.25)
    assert fed == [1280] * 3
    assert time.monotonic() - began >= 0.239


def test_peak_memory_is_the_childs_own_and_remembers_what_was_freed():
    script = "for size in 0, 200_000_000: b'x' * size; print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    peaks = []
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as child:
        while child.stdout.readline():
            peaks.append(peak_memory_mb(child.pid))
            os.write(child.stdin.fileno(), b"\n")

    assert peaks[0] < 30
    assert peaks[1] - peaks[0] == pytest.approx(200, abs=5)
    assert peak_memory_mb(child.pid) is None


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("answer", "throttling"),
    [
        ("throttled=0x0", "none"),
        ("throttled=0x50005", "under-voltage now, throttled now"),
        ("throttled=0xa0000", "frequency capped since boot, soft temperature limit since boot"),
        ("VCHI initialization failed", None),
    ],
)
def test_a_raspberry_pi_is_described(answer, throttling, tmp_path, monkeypatch):
    write(
        tmp_path / "proc/cpuinfo",
        "model name\t: ARMv7\n\nModel\t\t: Raspberry Pi 3 Model B\n",
    )
    write(tmp_path / "sys/devices/system/cpu/cpu0/cpufreq/scaling_governor", "ondemand\n")
    write(tmp_path / "vcgencmd", f"#!/bin/sh\necho {answer}\n").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    machine = describe_machine(tmp_path)

    assert (machine.cpu, machine.governor) == ("Raspberry Pi 3 Model B", "ondemand")
    assert machine.throttling == throttling


def test_a_pc_reports_only_what_it_knows(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "governor: not reported; throttling: not reported" in str(describe_machine(tmp_path))
    write(tmp_path / "sys/devices/system/cpu/cpu0/thermal_throttle/core_throttle_count", "7\n")
    assert describe_machine(tmp_path).throttling.startswith("7 times")


def test_a_table_is_aligned_markdown():
    assert table(["engine", "CPU"], [["kws", "0.25%"]]).splitlines() == [
        "| engine |   CPU |",
        "| ------ | ----: |",
        "| kws    | 0.25% |",
    ]
