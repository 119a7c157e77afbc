"""A clip to a row of numbers. A new feature is one entry in `KINDS`."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

import librosa
import numpy as np
import scipy.signal

from kws.arrays import Features, Floats
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd
from kws.windows import fit_clip

BANDS, FRAME_SAMPLES, STEP_SAMPLES = 40, 512, 160
_STACKED_FRAMES = 16
_GRID_HZ = np.linspace(0, RATE_HZ / 2, 256, endpoint=False)


@cache
def _mel_filters() -> Floats:
    # librosa.feature.melspectrogram makes these anew for each clip, which is most of its time.
    return librosa.filters.mel(sr=RATE_HZ, n_fft=FRAME_SAMPLES, n_mels=BANDS)


def _mel_power(samples: Floats) -> Floats:
    samples = np.pad(samples, (0, max(0, FRAME_SAMPLES - len(samples))))
    spectrum = librosa.stft(samples, n_fft=FRAME_SAMPLES, hop_length=STEP_SAMPLES)
    power: Floats = _mel_filters() @ np.abs(spectrum) ** 2
    return power


def _averaged(values: Floats, count: int) -> Floats:
    """The means of `count` equal parts of a row, whether it is longer than that or shorter."""
    totals = np.append(0, np.cumsum(values, dtype=np.float64))
    at_edges = np.interp(np.linspace(0, len(values), count + 1), np.arange(len(totals)), totals)
    means: Floats = (np.diff(at_edges) * count / len(values)).astype(np.float32)
    return means


def _stretched(samples: Floats) -> Floats:
    """The whole clip in a fixed number of frames, from its peak to 50 dB below."""
    power = np.stack([_averaged(band, _STACKED_FRAMES) for band in _mel_power(samples)])
    relative: Floats = power / np.maximum(power.max(), 1e-10)
    return relative.clip(1e-5)


def _periodogram(samples: Floats) -> Floats:
    """On one grid for all files, though each one's own resolution depends on its length."""
    _, density = scipy.signal.periodogram(samples, RATE_HZ)
    return RATE_HZ * _averaged(density, len(_GRID_HZ))[:, None]


def _log_pitch(samples: Floats) -> float:
    """The median over the louder frames, since YIN gives pauses and hiss a pitch too."""
    frame = 2 * FRAME_SAMPLES  # YIN needs two periods of the lowest voice
    pitch_hz = librosa.yin(samples, fmin=60, fmax=500, sr=RATE_HZ, frame_length=frame)
    levels = librosa.feature.rms(y=samples, frame_length=frame, hop_length=frame // 4)[0]
    return float(np.log2(np.median(pitch_hz[levels >= levels.max() / 4])))


@dataclass(frozen=True)
class Kind:
    power: Callable[[Floats], Floats]  # samples to [bands, frames]
    rows: Sequence[str]  # the names of the bands, or of the cepstral coefficients kept
    statistics: Sequence[str] = ()  # numpy reductions over time; with none, frames are stacked
    cepstral: bool = False


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name} {number}" for number in range(count)]


KINDS = {
    "mfcc20": Kind(_mel_power, _numbered("MFCC", 20), ("mean", "std"), cepstral=True),
    "mfcc13": Kind(_mel_power, _numbered("MFCC", 13), ("mean",), cepstral=True),
    "spectrogram": Kind(_stretched, _numbered("band", BANDS)),
    "periodogram": Kind(_periodogram, [f"{hz:.0f} Hz" for hz in _GRID_HZ], ("mean",)),
}
_OPTION = re.compile(r"deltas|delta-deltas|normalized|pitch|pca([1-9]\d*|0\.\d*[1-9]\d*)")


@dataclass(frozen=True)
class ClipFeature:
    name: str = field(repr=False)  # what the repr shows is the key of the cache
    kind: str
    deltas: int = 0
    normalized: bool = False
    pitch: bool = False
    pca: float | None = field(default=None, repr=False)  # components, or the variance to explain

    @classmethod
    def parse(cls, name: str) -> ClipFeature:
        """From a name such as mfcc13+deltas+normalized or periodogram+pca0.95."""
        kind, *options = name.split("+")
        if kind not in KINDS or not all(map(_OPTION.fullmatch, options)):
            raise KwsError(
                f"there is no feature {name!r}: use {', '.join(KINDS)}, with any of +deltas, "
                "+delta-deltas, +normalized, +pitch, +pca20 or +pca0.95"
            )
        deltas = 2 if "delta-deltas" in options else int("deltas" in options)
        if deltas and kind == "periodogram":
            raise KwsError("a periodogram has no frames to take deltas of: leave them out")
        pca = next((float(option[3:]) for option in options if option.startswith("pca")), None)
        return cls(name, kind, deltas, "normalized" in options, "pitch" in options, pca)

    def __call__(self, samples: Floats) -> Floats:
        kind = KINDS[self.kind]
        frames = librosa.power_to_db(kind.power(samples))
        if self.normalized:
            # Over the whole clip: row by row, every clip's means would be 0 and its deviations 1.
            frames = (frames - frames.mean()) / np.maximum(frames.std(), 1e-3)
        if kind.cepstral:
            frames = librosa.feature.mfcc(S=frames, n_mfcc=len(kind.rows))
        orders = range(1, self.deltas + 1)
        frames = np.vstack(
            [frames, *(librosa.feature.delta(frames, order=n, mode="nearest") for n in orders)]
        )
        parts = [getattr(frames, statistic)(axis=1) for statistic in kind.statistics]
        pitch = [_log_pitch(samples)] if self.pitch else []
        return np.append(parts or frames.T, pitch).astype(np.float32)

    def columns(self) -> list[str]:
        kind = KINDS[self.kind]
        parts = kind.statistics or _numbered("frame", _STACKED_FRAMES)
        rows = [f"{'Δ' * order}{row}" for order in range(self.deltas + 1) for row in kind.rows]
        pitch = ["log pitch, median"] if self.pitch else []
        return [f"{row}, {part}" for part in parts for row in rows] + pitch


@dataclass(frozen=True)
class LogMel:
    """The window that a network would be given on the device."""

    frontend: FrontEnd
    window_frames: int
    name: str = "log-mel"

    def __call__(self, samples: Floats) -> Features:
        return self.frontend.features(
            fit_clip(samples, self.frontend.span_samples(self.window_frames))
        )
