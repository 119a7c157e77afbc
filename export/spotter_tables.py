"""The constants of the C front end, scanner and smoother."""

import math

import numpy as np
from numpy.typing import ArrayLike

from kws import talk
from kws.errors import KwsError
from kws.export import ctext
from kws.export.bundle import Job
from kws.frontend import CODE_AT_0_DB, CODES_PER_DB, RATE_HZ

_BACKLOG_S = 1.0  # how far the network may fall behind the microphone
_BOOKKEEPING_BYTES = 128  # the state's counters and flags


def add_spotter(tables: ctext.Tables, job: Job) -> int:
    """Returns the bytes of RAM that these stages take."""
    frontend, grid, smoothing = job.model.frontend, job.grid, job.smoothing
    keywords, hop_ticks = len(job.model.keywords), grid.next_hop(0)
    backlog = math.ceil(_BACKLOG_S * RATE_HZ / frontend.step_samples)
    history = frontend.window_frames + (hop_ticks - 1) * grid.tick_frames + backlog
    tables.define(
        rate_hz=RATE_HZ,
        keywords=keywords,
        labels=len(job.model.labels),
        frame_samples=frontend.frame_samples,
        step_samples=frontend.step_samples,
        bands=frontend.bands,
        window_frames=frontend.window_frames,
        window_samples=frontend.window_samples,
        tick_frames=grid.tick_frames,
        hop_samples=grid.hop_samples,
        hop_ticks=hop_ticks,
        backlog_frames=backlog,
        history_frames=history,
        gate_score=smoothing.gate_steps,
        release_score=smoothing.release_steps,
        mean_ticks=smoothing.mean_ticks,
        hold_ticks=smoothing.hold_ticks,
        refractory_ticks=smoothing.refractory_ticks,
        talk_score=talk.SPEECH_SCORE,
        talk_least_ticks=talk.least_talk_ticks(grid, frontend.window_frames),
        talk_margin_codes=talk.MARGIN_CODES,
        talk_ticks_per_code=talk.TICKS_PER_CODE,
    )
    tables.array("const char *const", "labels", 4, map(ctext.string, job.model.labels))
    for name, sums in zip(("calm_sums", "talk_sums"), smoothing.threshold_sums, strict=True):
        tables.array("const uint16_t", name, 2, sums)
    _add_transform(tables, frontend.frame_samples)
    _add_mel_filters(tables, job)
    return (
        (2 + 4) * frontend.frame_samples  # the samples and their spectrum
        + history * frontend.bands
        + (hop_ticks + smoothing.mean_ticks) * keywords
        + _BOOKKEEPING_BYTES
    )


def _add_transform(tables: ctext.Tables, frame_samples: int) -> None:
    if frame_samples.bit_count() != 1 or frame_samples < 4:
        raise KwsError(f"the C front end has no FFT of {frame_samples} points: use --target onnx")
    points = frame_samples // 2
    turns = np.exp(-2j * np.pi * np.arange(frame_samples) / frame_samples)
    order = (int(f"{n:0{points.bit_length() - 1}b}"[::-1], 2) for n in range(points))
    twiddles = zip(_q31(turns.real[:points]), _q31(turns.imag[:points]), strict=True)
    tables.array("const int32_t", "hann", 4, _q31((1 - turns.real) / 2))
    tables.array("const uint16_t", "bit_reversed", 2, order)
    tables.array(f"const {tables.name('complex_t')}", "twiddles", 8, twiddles)


def _add_mel_filters(tables: ctext.Tables, job: Job) -> None:
    # Full scale is 2^30; the FFT divides by half the frame, and the weighting by two.
    power_gain = (2**30 / job.model.frontend.frame_samples) ** 2
    bands, roots = [], []
    for first_bin, weights in job.mel_bands:
        peak = max(weights, default=1)
        offset = _q16_codes(peak / power_gain) + (CODE_AT_0_DB << 16)
        bands.append((first_bin, len(weights), offset))
        roots += _q31(np.sqrt(np.divide(weights, peak)))
    tables.array(f"const {tables.name('band_t')}", "bands", 8, bands)
    tables.array("const int32_t", "mel_roots", 4, roots)
    tables.array("const int32_t", "octave_codes", 4, (_q16_codes(1 + i / 64) for i in range(65)))


def _q31(fractions: ArrayLike) -> list[int]:
    return [round(value * (2**31 - 1)) for value in np.asarray(fractions).tolist()]


def _q16_codes(power: float) -> int:
    return round(CODES_PER_DB * 10 * math.log10(power) * 2**16)
