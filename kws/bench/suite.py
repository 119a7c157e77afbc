"""Every measurement, for each back end and hop."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from kws.arrays import Floats
from kws.bench.latency import Percentiles, time_steps, time_windows
from kws.bench.load import cpu_share
from kws.bench.machine import Machine, describe_machine
from kws.bench.startup import Startup, measure_startup
from kws.errors import KwsError
from kws.evaluation.settings import Settings
from kws.frontend import RATE_HZ

log = logging.getLogger(__name__)

AUDIO_S = 60
LONGEST_PACED_S = 600
_WINDOWS = 1000  # enough for a 99th percentile
_NOISE_LEVEL = 0.01


@dataclass(frozen=True)
class Case:
    backend: str
    hop_s: float | None  # None for learned and typed keywords alone
    latency_ms: dict[str, Percentiles]  # by stage
    cpu_flat_out: float  # shares of one core
    cpu_real_time: float


@dataclass(frozen=True)
class BenchReport:
    machine: Machine
    model: str  # the names, joined by commas
    keywords: list[str]
    audio: str
    cases: list[Case]
    startup: dict[str, Startup]  # by back end

    def as_json(self) -> dict[str, Any]:
        """Without what does not apply."""
        report = {name: value for name, value in asdict(self).items() if value}
        for case in report["cases"]:
            if case["hop_s"] is None:
                del case["hop_s"]
        return report


def installed_backends() -> list[str]:
    return ["litert", "onnx"] if find_spec("onnxruntime") else ["litert"]


def run_suite(
    spotting: Mapping[str, Any],
    backends: Sequence[str],
    hops_s: Sequence[float],
    paced_s: float,
    recording: Path | None = None,
) -> BenchReport:
    """`spotting` holds `Spotter`'s arguments. Without a recording, the audio is quiet noise."""
    if paced_s > LONGEST_PACED_S:
        raise KwsError(f"{paced_s:g} seconds is too long a run: use at most {LONGEST_PACED_S}")
    spotting = {**spotting, "hop": None}
    settings = Settings.load(**spotting)
    audio = _opening_of(recording) if recording else _noise()
    # Made first, so that a wrong hop or a missing back end is refused before any waiting.
    spotters = {
        (backend, hop_s): replace(settings, hop_s=hop_s, backend=backend).spotter
        for backend in backends
        for hop_s in (hops_s if settings.windows else [None])
    }
    cases = []
    for (backend, hop_s), spotter in spotters.items():
        log.info("measuring %s%s", backend, f" at a hop of {hop_s:g} s" if hop_s else "")
        if hop_s and (model := settings.only_window):
            spans_ns = time_windows(model, backend, hop_s, audio, _WINDOWS)
        else:
            spans_ns = time_steps(spotter, audio, _WINDOWS)
        latency_ms = {stage: Percentiles.of(spans, 1e-6) for stage, spans in spans_ns.items()}
        flat_out = cpu_share(spotter, audio, AUDIO_S, paced=False)
        real_time = cpu_share(spotter, audio, paced_s, paced=True)
        cases.append(Case(backend, hop_s, latency_ms, flat_out, real_time))
    startup = {
        backend: measure_startup({**spotting, "backend": backend}, audio) for backend in backends
    }
    names = ", ".join(spotting["model"] or ["default"]) if settings.models else ""
    heard = str(recording or "noise")
    return BenchReport(describe_machine(), names, list(settings.keywords), heard, cases, startup)


def _noise() -> Floats:
    return np.random.default_rng(0).standard_normal(AUDIO_S * RATE_HZ, np.float32) * _NOISE_LEVEL


def _opening_of(recording: Path) -> Floats:
    from kws.audio.files import stream_file

    audio = np.empty(0, np.float32)
    for block in stream_file(recording):
        audio = np.append(audio, block)
        if len(audio) >= AUDIO_S * RATE_HZ:
            break
    if not len(audio):
        raise KwsError(f"{recording} holds no audio: give another recording")
    return np.resize(audio, AUDIO_S * RATE_HZ)
