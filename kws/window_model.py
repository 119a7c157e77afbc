"""A classifier of fixed windows, and the members of a `.kws` file that hold one."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from kws.frontend import RATE_HZ, FrontEnd
from kws.labels import SILENCE, UNKNOWN
from kws.manifest import has_shape, require
from kws.smoothing import Smoothing
from kws.windows import DEFAULT_HOP_S, LONGEST_HOP_S, SHORTEST_HOP_S

_FILTERS = "mel_filters.f32"
_BLOBS = {"tflite": "network.tflite", "onnx": "network.onnx", "weights": "float_weights.f32"}
_STORED_AS = {"quiet_threshold": "calm_threshold"}  # format 1's keys
# The parts of the provenance that kws reads back. Each may be absent or empty.
_PROVENANCE = {
    "size": dict.fromkeys(("weight_bytes", "macs"), float),
    "validation": dict.fromkeys(("clips", "float_accuracy", "int8_accuracy"), float),
    "thresholds": dict.fromkeys(("false_accepts_per_hour", "hours", "events"), float),
    "credits": [str],
    "training_digests": [str],
}


@dataclass(frozen=True, eq=False)
class WindowModel:
    keywords: tuple[str, ...]
    frontend: FrontEnd
    window_frames: int
    smoothing: Smoothing
    layers: list[dict[str, Any]]  # the float network, as kws.training.networks builds it
    weights: bytes = field(repr=False)  # its variables in order, as little-endian float32
    tflite: bytes = field(repr=False)
    onnx: bytes = field(repr=False)
    provenance: dict[str, Any] = field(default_factory=dict, repr=False)
    hop_s: float = DEFAULT_HOP_S

    @property
    def labels(self) -> tuple[str, ...]:
        """In the order of the network's outputs."""
        return (*self.keywords, UNKNOWN, SILENCE)

    @property
    def window_shape(self) -> tuple[int, int]:
        return self.window_frames, self.frontend.bands

    @property
    def window_samples(self) -> int:
        return self.frontend.span_samples(self.window_frames)

    def stored(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        """Its manifest, and its other members by name."""
        manifest = {
            "keywords": self.keywords,
            "frontend": {
                "rate_hz": RATE_HZ,
                "frame_samples": self.frontend.frame_samples,
                "step_samples": self.frontend.step_samples,
                "window_frames": self.window_frames,
            },
            "hop_s": self.hop_s,
            "smoothing": {
                _STORED_AS.get(name, name): value for name, value in asdict(self.smoothing).items()
            },
            "layers": self.layers,
            "provenance": self.provenance,
        }
        members = {
            _FILTERS: self.frontend.filters.astype("<f4").tobytes(),
        } | {name: getattr(self, attribute) for attribute, name in _BLOBS.items()}
        return manifest, members


def read_window(manifest: dict[str, Any], read: Callable[[str], bytes]) -> WindowModel:
    require(has_shape(manifest["keywords"], [str]), "labels")
    shape = dict(manifest["frontend"])
    require(shape.pop("rate_hz") == RATE_HZ, "sample rate")
    filters = np.frombuffer(read(_FILTERS), "<f4").reshape(-1, shape["frame_samples"] // 2 + 1)
    names = {key: name for name, key in _STORED_AS.items()}
    smoothing = {names.get(key, key): value for key, value in dict(manifest["smoothing"]).items()}
    model = WindowModel(
        keywords=tuple(manifest["keywords"]),
        window_frames=shape.pop("window_frames"),
        frontend=FrontEnd(filters=filters, **shape),
        smoothing=Smoothing(tuple(smoothing.pop("thresholds")), **smoothing),
        layers=list(manifest["layers"]),
        provenance=dict(manifest["provenance"]),
        hop_s=manifest["hop_s"],
        **{attribute: read(name) for attribute, name in _BLOBS.items()},
    )
    _validate(model)
    return model


def _validate(model: WindowModel) -> None:
    frontend, smoothing = model.frontend, model.smoothing
    counts = {
        "frame length": (frontend.frame_samples, 4096),
        "frame step": (frontend.step_samples, min(frontend.frame_samples, RATE_HZ // 10)),
        "window length": (model.window_frames, 1024),
        "mel filters": (frontend.bands, 256),
        "smoothing length": (smoothing.mean_ticks, 16),
        "hold time": (smoothing.hold_ticks, 600),
        "refractory time": (smoothing.refractory_ticks, 600),
    }
    for name, (count, most) in counts.items():
        require(type(count) is int and 1 <= count <= most, name)
    require(bool(((frontend.filters >= 0) & (frontend.filters <= 1)).all()), "mel filters")
    require(SHORTEST_HOP_S <= model.hop_s <= LONGEST_HOP_S, "hop")
    require(all(model.keywords), "labels")
    require(len(set(model.labels)) == len(model.labels), "labels")
    require(len(smoothing.thresholds) == len(model.keywords) > 0, "thresholds")
    scores = (*smoothing.thresholds, smoothing.quiet_threshold, smoothing.gate, smoothing.release)
    require(all(has_shape(score, float) and 0 < score <= 1 for score in scores), "thresholds")
    require(0 <= smoothing.log_odds_per_decade <= 20, "sensitivity scale")
    for name, shape in _PROVENANCE.items():
        value = model.provenance.get(name, {})
        require(value == {} or has_shape(value, shape), f"{name} in its provenance")
