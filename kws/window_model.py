"""A classifier of fixed windows, and the members of a `.kws` file that hold one."""

from dataclasses import asdict, dataclass, field
from typing import Any

from kws.frontend import FrontEnd
from kws.labels import SILENCE, UNKNOWN
from kws.manifest import (
    Manifest,
    Members,
    Reader,
    has_shape,
    read_frontend,
    require,
    require_count,
    stored_frontend,
)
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
    needs_prominence: bool = False  # its thresholds rise for a word that does not stand out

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

    def stored(self) -> tuple[Manifest, Members]:
        framing, filters = stored_frontend(self.frontend)
        manifest = {
            "keywords": self.keywords,
            "frontend": framing | {"window_frames": self.window_frames},
            "hop_s": self.hop_s,
            "smoothing": {
                _STORED_AS.get(name, name): value for name, value in asdict(self.smoothing).items()
            },
            "layers": self.layers,
            "provenance": self.provenance,
        }
        if self.needs_prominence:
            manifest["needs_prominence"] = True
        members = {name: getattr(self, attribute) for attribute, name in _BLOBS.items()}
        return manifest, {_FILTERS: filters} | members


def read_window(manifest: Manifest, read: Reader) -> WindowModel:
    require(has_shape(manifest["keywords"], [str]), "labels")
    shape = dict(manifest["frontend"])
    names = {key: name for name, key in _STORED_AS.items()}
    smoothing = {names.get(key, key): value for key, value in dict(manifest["smoothing"]).items()}
    model = WindowModel(
        keywords=tuple(manifest["keywords"]),
        window_frames=shape.pop("window_frames"),
        frontend=read_frontend(shape, read(_FILTERS)),
        smoothing=Smoothing(tuple(smoothing.pop("thresholds")), **smoothing),
        layers=list(manifest["layers"]),
        provenance=dict(manifest["provenance"]),
        hop_s=manifest["hop_s"],
        needs_prominence=manifest.get("needs_prominence", False),
        **{attribute: read(name) for attribute, name in _BLOBS.items()},
    )
    _validate(model)
    return model


def _validate(model: WindowModel) -> None:
    smoothing = model.smoothing
    require_count(model.window_frames, 1024, "window length")
    require_count(smoothing.mean_ticks, 16, "smoothing length")
    require_count(smoothing.hold_ticks, 600, "hold time")
    require_count(smoothing.refractory_ticks, 600, "refractory time")
    require(SHORTEST_HOP_S <= model.hop_s <= LONGEST_HOP_S, "hop")
    require(isinstance(model.needs_prominence, bool), "need of prominence")
    require(all(model.keywords), "labels")
    require(len(set(model.labels)) == len(model.labels), "labels")
    require(len(smoothing.thresholds) == len(model.keywords) > 0, "thresholds")
    scores = (*smoothing.thresholds, smoothing.quiet_threshold, smoothing.gate, smoothing.release)
    require(all(has_shape(score, float) and 0 < score <= 1 for score in scores), "thresholds")
    require(0 <= smoothing.log_odds_per_decade <= 20, "sensitivity scale")
    for name, shape in _PROVENANCE.items():
        value = model.provenance.get(name, {})
        require(value == {} or has_shape(value, shape), f"{name} in its provenance")
