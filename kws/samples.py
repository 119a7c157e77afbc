"""The arrays of samples that callers may pass."""

from typing import Any

import numpy as np

from kws.arrays import Floats, Samples
from kws.errors import KwsError
from kws.frontend import FLOAT32, INT16, INT16_SCALE

_FROM_INT16 = np.array(1 / INT16_SCALE, np.float32)
_LOUDEST_MEAN_SQUARE = 16.0  # 12 dB above full scale


def as_floats(samples: Samples) -> Floats:
    """Whatever `Spotter.feed` takes, as mono float32 in which 1.0 is full scale."""
    return full_scale(checked(samples))


def full_scale(samples: Samples) -> Floats:
    """Of samples that have been checked."""
    floats = samples.astype(FLOAT32, copy=False)
    if samples.dtype == INT16:
        floats *= _FROM_INT16
    return floats


def checked(given: Samples) -> Samples:
    """Mono int16, mono float32 in which 1.0 is full scale, or a refusal."""
    samples: np.ndarray[Any, Any] = np.asarray(given)
    if samples.ndim != 1:
        if samples.shape[1:] != (1,):
            raise KwsError(f"samples have shape {samples.shape}: pass a 1-D array of mono audio")
        samples = samples[:, 0]
    dtype = samples.dtype
    if dtype is not FLOAT32:  # most chunks are decided by identity, which is quicker than equality
        if dtype is INT16 or dtype == INT16:
            return samples
        if dtype.kind != "f":
            raise KwsError(f"samples are {dtype}: pass int16, or floats between -1 and 1")
        samples = np.asarray(samples, np.float32)  # a long float64 product wakes BLAS threads
    if not float(samples.dot(samples)) <= _LOUDEST_MEAN_SQUARE * len(samples):
        if not np.isfinite(samples).all():
            raise KwsError("samples contain NaN or infinity: check the audio source")
        raise KwsError("float samples are far outside -1 to 1: divide by 32768, or pass int16")
    return samples
