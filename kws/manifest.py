"""What the parts of a model file share: checks of its JSON, and a front end's stored form."""

import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from kws.frontend import RATE_HZ, FrontEnd

type Manifest = dict[str, Any]  # a part's JSON
type Members = dict[str, bytes]  # its files in the archive, by name
type Reader = Callable[[str], bytes]


def has_shape(value: object, shape: object) -> bool:
    """`shape` is `str`, `float` for any finite number, a list of one shape, or a dict of them."""
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(has_shape(value.get(k), shape[k]) for k in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(has_shape(item, shape[0]) for item in value)
    if shape is str:
        # The only lone surrogates that can be printed stand for bytes of a folder's name.
        return isinstance(value, str) and not re.search("[\ud800-\udc7f\udd00-\udfff]", value)
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def require(holds: bool, subject: str) -> None:
    if not holds:
        raise ValueError(f"impossible {subject}")


def require_count(count: object, most: int, subject: str) -> None:
    require(type(count) is int and 1 <= count <= most, subject)


def stored_frontend(frontend: FrontEnd) -> tuple[Manifest, bytes]:
    """Its framing, and its mel filters."""
    framing = {
        "rate_hz": RATE_HZ,
        "frame_samples": frontend.frame_samples,
        "step_samples": frontend.step_samples,
    }
    return framing, frontend.filters.astype("<f4").tobytes()


def read_frontend(framing: Manifest, stored_filters: bytes) -> FrontEnd:
    framing = dict(framing)
    require(framing.pop("rate_hz") == RATE_HZ, "sample rate")
    frame_samples = framing["frame_samples"]
    require_count(frame_samples, 4096, "frame length")
    require_count(framing["step_samples"], min(frame_samples, RATE_HZ // 10), "frame step")
    filters = np.frombuffer(stored_filters, "<f4").reshape(-1, frame_samples // 2 + 1)
    require_count(len(filters), 256, "mel filters")
    require(bool(((filters >= 0) & (filters <= 1)).all()), "mel filters")
    return FrontEnd(filters=filters, **framing)
