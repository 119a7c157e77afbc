"""The `.kws` file: a ZIP of JSON and plain arrays, so that loading it runs no code."""

import json
import math
import re
import zipfile
import zlib
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from kws.atomic import replacing
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd
from kws.labels import SILENCE, UNKNOWN
from kws.smoothing import Smoothing
from kws.windows import DEFAULT_HOP_S, LONGEST_HOP_S, SHORTEST_HOP_S

FORMAT_VERSION = 1
LARGEST_BYTES = 64 << 20  # on disk, and unpacked
SHIPPED = Path(__file__).parent / "models"

_MANIFEST, _FILTERS = "model.json", "mel_filters.f32"
_BLOBS = {"tflite": "network.tflite", "onnx": "network.onnx", "weights": "float_weights.f32"}
_STORED_AS = {"quiet_threshold": "calm_threshold"}  # format 1's keys
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError)
_NONSENSE = (KeyError, TypeError, ValueError, ArithmeticError)
# The parts of the provenance that kws reads back. Each may be absent or empty.
_PROVENANCE = {
    "size": dict.fromkeys(("weight_bytes", "macs"), float),
    "validation": dict.fromkeys(("clips", "float_accuracy", "int8_accuracy"), float),
    "thresholds": dict.fromkeys(("false_accepts_per_hour", "hours", "events"), float),
    "credits": [str],
    "training_digests": [str],
}


@dataclass(frozen=True, eq=False)
class Model:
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

    @classmethod
    def load(cls, source: str | PathLike[str] = "default") -> "Model":
        """Open a `.kws` file, or a shipped model by name."""
        path = _locate(source)
        with path.open("rb") as stream:
            try:
                _check_size(path.stat().st_size)
                with zipfile.ZipFile(stream) as archive:
                    return _read(archive)
            except KwsError as error:
                raise KwsError(f"{source}: {error}") from None
            except _DAMAGE + _NONSENSE as error:
                raise KwsError(
                    f"{source} is damaged or is not a .kws model ({error}): copy or train it again"
                ) from error

    def save(self, path: str | PathLike[str], *, keep_previous: bool = False) -> None:
        """With `keep_previous`, a file already there stays beside it as `NAME.previous-N.kws`."""
        manifest = {
            "format": FORMAT_VERSION,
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
            _MANIFEST: json.dumps(manifest, indent=1).encode(),
            _FILTERS: self.frontend.filters.astype("<f4").tobytes(),
        } | {name: getattr(self, attribute) for attribute, name in _BLOBS.items()}
        with (
            replacing(Path(path), keep_previous) as stream,
            zipfile.ZipFile(stream, "w") as archive,
        ):
            for name, content in members.items():
                # Stored, not deflated: weights hardly shrink, and start-up would pay for it.
                archive.writestr(zipfile.ZipInfo(name), content)


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in SHIPPED.glob("*.kws")}


def _locate(source: str | PathLike[str]) -> Path:
    shipped = shipped_models()
    path = shipped.get(str(source), Path(source))
    if not path.is_file():
        names = " or ".join(sorted(shipped))
        raise KwsError(f"there is no model file {source}: give a .kws file, or {names}")
    return path


def _check_size(size_bytes: int) -> None:
    if size_bytes > LARGEST_BYTES:
        raise KwsError(f"larger than the {LARGEST_BYTES >> 20} MiB that a model may hold")


def _read(archive: zipfile.ZipFile) -> Model:
    _check_size(sum(member.file_size for member in archive.infolist()))

    def read(name: str) -> bytes:
        member = archive.getinfo(name)
        _require(member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED), "compression")
        with archive.open(member) as stream:
            return stream.read(member.file_size)  # bounded, whatever the data inflates to

    manifest = json.loads(read(_MANIFEST))
    if manifest["format"] > FORMAT_VERSION:
        raise KwsError(f"model format {manifest['format']} is newer than this kws: upgrade kws")
    _require(_has_shape(manifest["keywords"], [str]), "labels")
    shape = dict(manifest["frontend"])
    _require(shape.pop("rate_hz") == RATE_HZ, "sample rate")
    filters = np.frombuffer(read(_FILTERS), "<f4").reshape(-1, shape["frame_samples"] // 2 + 1)
    names = {key: name for name, key in _STORED_AS.items()}
    smoothing = {names.get(key, key): value for key, value in dict(manifest["smoothing"]).items()}
    model = Model(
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


def _validate(model: Model) -> None:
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
        _require(type(count) is int and 1 <= count <= most, name)
    _require(bool(((frontend.filters >= 0) & (frontend.filters <= 1)).all()), "mel filters")
    _require(SHORTEST_HOP_S <= model.hop_s <= LONGEST_HOP_S, "hop")
    _require(all(model.keywords), "labels")
    _require(len(set(model.labels)) == len(model.labels), "labels")
    _require(len(smoothing.thresholds) == len(model.keywords) > 0, "thresholds")
    scores = (*smoothing.thresholds, smoothing.quiet_threshold, smoothing.gate, smoothing.release)
    _require(all(_has_shape(score, float) and 0 < score <= 1 for score in scores), "thresholds")
    _require(0 <= smoothing.log_odds_per_decade <= 20, "sensitivity scale")
    for name, shape in _PROVENANCE.items():
        value = model.provenance.get(name, {})
        _require(value == {} or _has_shape(value, shape), f"{name} in its provenance")


def _has_shape(value: object, shape: object) -> bool:
    """`shape` is `str`, `float` for any finite number, a list of one shape, or a dict of them."""
    if isinstance(shape, dict):
        return isinstance(value, dict) and all(_has_shape(value.get(k), shape[k]) for k in shape)
    if isinstance(shape, list):
        return isinstance(value, list) and all(_has_shape(item, shape[0]) for item in value)
    if shape is str:
        # The only lone surrogates that can be printed stand for bytes of a folder's name.
        return isinstance(value, str) and not re.search("[\ud800-\udc7f\udd00-\udfff]", value)
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _require(holds: bool, subject: str) -> None:
    if not holds:
        raise ValueError(f"impossible {subject}")
