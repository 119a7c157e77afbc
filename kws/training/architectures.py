"""The networks that `kws train` offers, as data. A model file stores its own list of layers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd

Layer = dict[str, Any]


@dataclass(frozen=True)
class Architecture:
    layers: list[Layer]
    frame_samples: int = 512
    step_samples: int = 320
    window_frames: int = 49

    def frontend(self) -> FrontEnd:
        import librosa

        # Hann leaks DC into the first two bins only, so starting at 40 Hz ignores any offset.
        filters = librosa.filters.mel(
            sr=RATE_HZ, n_fft=self.frame_samples, n_mels=40, fmin=40, fmax=7600, dtype=np.float32
        )
        return FrontEnd(self.frame_samples, self.step_samples, filters)

    @property
    def window_samples(self) -> int:
        return self.frontend().span_samples(self.window_frames)


def conv(
    channels: int,
    kernel: tuple[int, int],
    strides: tuple[int, int] = (1, 1),
    padding: str = "same",
    normalize: bool = True,
) -> Layer:
    """Kernel and strides are (time, band)."""
    shape = {"kernel": list(kernel), "strides": list(strides), "padding": padding}
    return {"kind": "conv", "channels": channels, **shape, "normalize": normalize}


def block(channels: int, width: int, stride: int) -> Layer:
    """Two convolutions along time, with a shortcut."""
    return {"kind": "block", "channels": channels, "width": width, "stride": stride}


def dense(units: int) -> Layer:
    return {"kind": "dense", "units": units}


def dropout(rate: float) -> Layer:
    return {"kind": "dropout", "rate": rate}


MAX_POOL: Layer = {"kind": "max_pool"}
FOLD: Layer = {"kind": "fold"}  # bands become channels, and what follows is one-dimensional
AVERAGE: Layer = {"kind": "average"}
FLATTEN: Layer = {"kind": "flatten"}

# First layers are unpadded: a zero is a fairly loud sound, not silence.
STEM = [
    conv(16, (5, 5), (2, 2), "valid"),
    conv(32, (3, 3), (1, 2), "valid"),
    conv(32, (3, 3), (1, 2)),
    FOLD,
]
ARCHITECTURES = {
    "default": Architecture(
        [
            *STEM,
            conv(64, (1, 1)),
            block(64, 5, 2),
            block(64, 3, 1),
            block(96, 5, 2),
            block(96, 3, 1),
            AVERAGE,
        ]
    ),
    "tiny": Architecture(
        [
            conv(8, (5, 5), (2, 2), "valid"),
            conv(16, (3, 3), (1, 2), "valid"),
            FOLD,
            conv(32, (1, 1)),
            block(32, 5, 2),
            block(36, 5, 2),
            AVERAGE,
        ]
    ),
    "cnn": Architecture(
        [
            conv(16, (3, 3), padding="valid", normalize=False),
            MAX_POOL,
            conv(32, (3, 3), padding="valid", normalize=False),
            MAX_POOL,
            conv(64, (3, 3), padding="valid", normalize=False),
            MAX_POOL,
            FLATTEN,
            dense(128),
            dropout(0.3),
        ],
        frame_samples=1024,
        step_samples=256,
        window_frames=64,
    ),
}


def architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise KwsError(f"there is no architecture {name!r}: use {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]
