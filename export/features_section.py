"""The front end's tables, as a kws_frontend_spec_t."""

import math
import struct

import numpy as np
from numpy.typing import ArrayLike

from kws.errors import KwsError
from kws.export.blob import Packer, Section, SectionKind, buffer_bytes, q16
from kws.export.known_answers import known_features
from kws.frontend import FEATURE_AT_0_DB, RATE_HZ, STEPS_PER_DB, FrontEnd


def backlog_frames(frontend: FrontEnd) -> int:
    """As kws_backlog_frames."""
    return math.ceil(RATE_HZ / frontend.step_samples)


def mel_bands(frontend: FrontEnd) -> list[tuple[int, list[float]]]:
    """Each filter without the zeros around it: its first bin, and its weights from there."""
    return [(int((row > 0).argmax()), np.trim_zeros(row).tolist()) for row in frontend.filters]


def features_section(frontend: FrontEnd, history_frames: int) -> Section:
    length, points = frontend.frame_samples, frontend.frame_samples // 2
    if length.bit_count() != 1 or length < 4:
        raise KwsError(f"the C front end has no FFT of {length} points: use --target onnx")
    turns = np.exp(-2j * np.pi * np.arange(length) / length)
    powers = turns[np.outer(range(points // 4), [4, 2, 6])]
    order = [int(f"{n:0{points.bit_length() - 1}b}"[::-1], 2) for n in range(points)]
    bands, roots = _mel_filters(frontend)

    packer = Packer("3I65i7I")
    content = packer.pack(
        length,
        frontend.step_samples,
        frontend.bands,
        *(_q16_steps(1 + i / 64) for i in range(65)),
        packer.add_array("i4", _q31((1 - turns.real) / 2)),
        packer.add_array("u2", order),
        packer.add_array("i4", np.rint(powers.view(np.float64) * 2**30)),
        packer.add_array("i4", _q31(turns[: points // 2 + 1].view(np.float64))),
        packer.add(bands),
        packer.add_array("i4", roots),
        packer.add_array("i1", known_features(frontend)),
    )
    ring = (history_frames + backlog_frames(frontend)) * frontend.bands
    spectrum, samples = 8 * (points + 1), 2 * length
    return Section(SectionKind.FEATURES, content, buffer_bytes([spectrum, samples, ring]))


def _mel_filters(frontend: FrontEnd) -> tuple[bytes, list[int]]:
    # Full scale is 2^30; the FFT divides by half the frame, and the weighting by two.
    power_gain = (2**30 / frontend.frame_samples) ** 2
    bands, roots = b"", []
    for first_bin, weights in mel_bands(frontend):
        peak = max(weights, default=1)
        offset = _q16_steps(peak / power_gain) + (FEATURE_AT_0_DB << 16)
        bands += struct.pack("<2Hi", first_bin, len(weights), offset)
        roots += _q31(np.sqrt(np.divide(weights, peak)))
    return bands, roots


def _q31(fractions: ArrayLike) -> list[int]:
    return [round(value * (2**31 - 1)) for value in np.asarray(fractions).tolist()]


def _q16_steps(power: float) -> int:
    """A power, in the half decibels of the features."""
    return q16(STEPS_PER_DB * 10 * math.log10(power))
