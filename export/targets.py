"""A model to the files of one target."""

from collections.abc import Callable
from pathlib import Path

from kws.export.arena import Arena
from kws.export.bundle import TEMPLATES, Bundle, Files, Footprint, Job, copied
from kws.export.description import described
from kws.export.folder import write_folder

from kws.backends import open_network
from kws.errors import KwsError


def export(job: Job, target: str, out: Path, overwrite: bool = False) -> Footprint:
    if target not in _TARGETS:
        raise KwsError(f"there is no target {target!r}: use {', '.join(_TARGETS)}")
    open_network(job.model)  # refuses a damaged network
    bundle = _TARGETS[target](job)
    write_folder(described(job, target, bundle), out, overwrite)
    return bundle.footprint


def _tflite(job: Job) -> Bundle:
    return _network_alone(job, {"model.tflite": job.model.tflite}, len(job.model.tflite))


def _onnx(job: Job) -> Bundle:
    from kws.export.audio_onnx import with_front_end

    files = {"model.onnx": job.model.onnx, "model_audio.onnx": with_front_end(job)}
    return _network_alone(job, files, len(job.model.onnx))


def _network_alone(job: Job, files: Files, flash_bytes: int) -> Bundle:
    footprint = Footprint(flash_bytes, Arena.plan(job.graph).size_bytes, job.graph.macs)
    return Bundle(files | copied(TEMPLATES / "network", job.prefix), footprint)


_TARGETS: dict[str, Callable[[Job], Bundle]] = {"tflite": _tflite, "onnx": _onnx}
