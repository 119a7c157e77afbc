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
from kws.export.bundle import RUNTIME, TEMPLATES, Bundle, Files, Footprint, Job, copied
from kws.export.ctext import Tables
from kws.export.description import described
from kws.export.folder import write_folder
from kws.export.known_answers import add_known_answers, reference_network
from kws.export.layer_tables import add_layers
from kws.export.spotter_tables import add_spotter
from kws.export.tflm_tables import add_flatbuffer, micro_network, resolver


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

    network = job.model.onnx
    files = {"model.onnx": network, "model_audio.onnx": with_front_end(network, job)}
    return _network_alone(job, files, len(network))


def _network_alone(job: Job, files: Files, flash_bytes: int) -> Bundle:
    footprint = Footprint(flash_bytes, Arena.plan(job.graph).size_bytes, job.graph.macs)
    return Bundle(files | copied(TEMPLATES / "network", job.prefix), footprint)


def _c(job: Job) -> Bundle:
    tables = Tables(job.prefix)
    ram_bytes = add_spotter(tables, job) + add_layers(tables, job.graph)
    add_known_answers(tables, job, reference_network(job.model.tflite))
    return _whole_spotter(job, tables, ram_bytes, "kernels", headers=["kernels", "spotter"])


def _tflm(job: Job) -> Bundle:
    tables = Tables(job.prefix)
    ram_bytes = add_spotter(tables, job) + add_flatbuffer(tables, job)
    add_known_answers(tables, job, micro_network(job.model.tflite))
    bundle = _whole_spotter(job, tables, ram_bytes, "tflm", headers=["spotter"])
    name = f"src/{job.prefix}_resolver.h"
    return _wrapped(job, bundle, "tflm", {name: resolver(bundle.files[name], job)})


def _whole_spotter(
    job: Job, tables: Tables, ram_bytes: int, runtime: str, headers: list[str]
) -> Bundle:
    files = {f"src/{name}": text for name, text in tables.files(headers, job.credits).items()}
    for folder in ("spotter", runtime):
        files |= copied(RUNTIME / folder, job.prefix, "src/")
    footprint = Footprint(tables.flash_bytes, ram_bytes, job.graph.macs)
    return Bundle(files | copied(TEMPLATES / "c", job.prefix), footprint)


def _wrapped(job: Job, bundle: Bundle, template: str, changes: Files | None = None) -> Bundle:
    """The template's files join the bundle's, and its README goes on from the bundle's."""
    added = copied(TEMPLATES / template, job.prefix)
    added["README.md"] = bundle.files["README.md"] + b"\n" + added["README.md"]
    return replace(bundle, files=bundle.files | added | (changes or {}))


def _arduino(job: Job) -> Bundle:
    bundle = _wrapped(job, _c(job), "arduino")
    library, archive = f"{job.prefix}_spotter", io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in described(job, "arduino", bundle).items():
            if name not in ("CMakeLists.txt", "examples/stdin.c"):
                entry = zipfile.ZipInfo(f"{library}/{name}")
                entry.external_attr = (stat.S_IFREG | 0o644) << 16
                zipped.writestr(entry, content, zipfile.ZIP_DEFLATED)
    files = {f"{library}.zip": archive.getvalue(), "README.md": bundle.files["README.md"]}
    return replace(bundle, files=files)


_TARGETS: dict[str, Callable[[Job], Bundle]] = {
    "tflite": _tflite,
    "onnx": _onnx,
    "c": _c,
    "tflm": _tflm,
    "arduino": _arduino,
    "esp-idf": lambda job: _wrapped(job, _c(job), "esp-idf"),
    "pico": lambda job: _wrapped(job, _c(job), "pico"),
}
