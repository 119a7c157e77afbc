"""A model to the files of one target."""

import io
import stat
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kws.backends import open_network
from kws.errors import KwsError
from kws.export.arena import Arena
from kws.export.blob import BLOB_FILE
from kws.export.bundle import RUNTIME, TEMPLATES, Bundle, Files, Footprint, Job, copied
from kws.export.description import described, earlier_sources
from kws.export.folder import write_folder
from kws.export.known_answers import reference_network
from kws.export.layers_section import layers_section
from kws.export.linked_model import LinkedModel
from kws.export.tflm import flatbuffer_array, micro_network, resolver, tflm_section


def export(job: Job, target: str, out: Path, overwrite: bool = False) -> Footprint:
    if target not in _TARGETS:
        raise KwsError(f"there is no target {target!r}: use {', '.join(_TARGETS)}")
    open_network(job.model)  # refuses a damaged network
    bundle = _TARGETS[target](job)
    files, earlier = described(job, target, bundle), earlier_sources(out, job.prefix)
    write_folder(files, out, overwrite)
    if earlier & files.keys():  # builds take all of src/, where a leftover would break them
        for name in earlier - files.keys():
            (out / name).unlink(missing_ok=True)
    return bundle.footprint


def _tflite(job: Job) -> Bundle:
    return _network_alone(job, {"model.tflite": job.model.tflite}, len(job.model.tflite))


def _onnx(job: Job) -> Bundle:
    from kws.export.audio_onnx import with_front_end

    network = job.model.onnx
    files = {"model.onnx": network, "model_audio.onnx": with_front_end(network, job)}
    return _network_alone(job, files, len(network))


def _network_alone(job: Job, files: Files, flash_bytes: int) -> Bundle:
    footprint = Footprint(flash_bytes, Arena.plan(job.graph).size_bytes, job.graph.macs)
    return Bundle(files | copied(TEMPLATES / "network", job.prefix), footprint)


def _c(job: Job) -> Bundle:
    model = LinkedModel.of(job, layers_section(job.graph), reference_network(job.model.tflite))
    files = model.sources({}, []) | {BLOB_FILE: model.blob}
    footprint = Footprint(len(model.blob), model.ram_bytes, job.graph.macs)
    return _wrapped(job, Bundle(files | _runtime(job, "kernels"), footprint), "layers")


def _tflm(job: Job) -> Bundle:
    network, macros = tflm_section(job)
    model = LinkedModel.of(job, network, micro_network(job.model.tflite))
    files = model.sources(macros, [flatbuffer_array(job)]) | _runtime(job, "tflm")
    name = f"src/{job.prefix}_resolver.h"
    files[name] = resolver(files[name], job)
    footprint = Footprint(len(model.blob) + len(job.model.tflite), model.ram_bytes, job.graph.macs)
    return _wrapped(job, Bundle(files, footprint), "tflm")


def _runtime(job: Job, network: str) -> Files:
    return (
        copied(RUNTIME / "spotter", job.prefix, "src/")
        | copied(RUNTIME / network, job.prefix, "src/")
        | copied(TEMPLATES / "c", job.prefix)
    )


def _wrapped(job: Job, bundle: Bundle, template: str) -> Bundle:
    """The template's files join the bundle's, and its README goes on from the bundle's."""
    added = copied(TEMPLATES / template, job.prefix)
    added["README.md"] = bundle.files["README.md"] + b"\n" + added["README.md"]
    return replace(bundle, files=bundle.files | added)


def _arduino(job: Job) -> Bundle:
    bundle = _wrapped(job, _c(job), "arduino")
    library, archive = f"{job.prefix}_spotter", io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in described(job, "arduino", bundle).items():
            if name not in ("CMakeLists.txt", "examples/stdin.c"):
                entry = zipfile.ZipInfo(f"{library}/{name}")
                entry.external_attr = (stat.S_IFREG | 0o644) << 16
                zipped.writestr(entry, content, zipfile.ZIP_DEFLATED)
    beside = {name: bundle.files[name] for name in ("README.md", BLOB_FILE)}
    return replace(bundle, files={f"{library}.zip": archive.getvalue()} | beside)


_TARGETS: dict[str, Callable[[Job], Bundle]] = {
    "tflite": _tflite,
    "onnx": _onnx,
    "c": _c,
    "tflm": _tflm,
    "arduino": _arduino,
    "esp-idf": lambda job: _wrapped(job, _c(job), "esp-idf"),
    "pico": lambda job: _wrapped(job, _c(job), "pico"),
}
