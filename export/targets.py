"""A job to the files of one target."""

import io
import logging
import stat
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kws.errors import KwsError
from kws.export import tflm
from kws.export.arena import Arena
from kws.export.blob import BLOB_FILE
from kws.export.bundle import RUNTIME, TEMPLATES, Bundle, Footprint, copied
from kws.export.cores import clocks_mhz
from kws.export.description import described, earlier_sources, is_source
from kws.export.esphome import esphome_bundle
from kws.export.folder import write_folder
from kws.export.job import Job
from kws.export.known_answers import c_runtime
from kws.export.layers_section import layers_section
from kws.export.linked_model import LinkedModel
from kws.export.web import web_bundle

log = logging.getLogger(__name__)


def export(job: Job, target: str, out: Path, overwrite: bool = False) -> Footprint:
    if target not in _TARGETS:
        raise KwsError(f"there is no target {target!r}: use {', '.join(_TARGETS)}")
    job.check_networks()
    bundle = _TARGETS[target](job)
    files, earlier = described(job, target, bundle), earlier_sources(out, job.prefix)
    write_folder(files, out, overwrite)
    if earlier & files.keys():  # builds take all of src/, where a leftover would break them
        for name in earlier - files.keys():
            (out / name).unlink(missing_ok=True)
    return bundle.footprint


def _footprint(job: Job, flash_bytes: int, ram_bytes: int) -> Footprint:
    macs = sum(part.graph.macs for part in job.windows)
    return Footprint(flash_bytes, ram_bytes, macs, sum(part.macs_per_s for part in job.phones))


def _tflite(job: Job) -> Bundle:
    return _networks_alone(job, "tflite", [part.tflite for part in job.parts])


def _onnx(job: Job) -> Bundle:
    from kws.export.audio_onnx import with_front_end

    networks = [part.model.onnx for part in job.windows]
    networks += [part.model.networks["onnx"] for part in job.phones]
    bundle = _networks_alone(job, "onnx", networks)
    whole = {"model_audio.onnx": with_front_end(job.windows[0])} if job.windows else {}
    return replace(bundle, files=bundle.files | whole)


def _networks_alone(job: Job, suffix: str, contents: list[bytes]) -> Bundle:
    if len(job.windows) > 1 or len(job.phones) > 1:
        raise KwsError(
            "this target holds one window network and one phone network: "
            "export the models separately, or use --target c"
        )
    names = [f"model.{suffix}"] * len(job.windows) + [f"phones.{suffix}"] * len(job.phones)
    networks = dict(zip(names, contents, strict=True))
    arenas = sum(Arena.plan(part.graph).size_bytes for part in job.parts)
    footprint = _footprint(job, sum(map(len, networks.values())), arenas)
    bundle = Bundle(networks | copied(TEMPLATES / "network", job.prefix), footprint)
    parts = {"network_window": job.windows, "network_phones": job.phones}
    chosen = [name for name, present in parts.items() if present]
    return _wrapped(job, bundle, *chosen, *["network_decider"] * job.needs_decider)


def _c(job: Job) -> Bundle:
    model = LinkedModel.of(job, [layers_section(one.graph) for one in job.parts], c_runtime)
    files = model.sources({}, []) | {BLOB_FILE: model.blob}
    bundle = Bundle(files, _footprint(job, len(model.blob), model.ram_bytes))
    return _with_runtime(job, bundle, ["kernels", *["streaming"] * bool(job.phones)], "layers")


def _firmware(job: Job) -> Bundle:
    """The C, with the clock that each core needs for it."""
    bundle = _c(job)
    return replace(bundle, footprint=replace(bundle.footprint, clocks_mhz=clocks_mhz(job)))


def _for_board(job: Job, target: str, board: str, core: str, mhz: int) -> Bundle:
    """With an example for that board, whose section of the README comes first."""
    bundle, own = _firmware(job), copied(TEMPLATES / target, job.prefix)
    opening, sections = bundle.files["README.md"].split(b"\n## ", 1)
    own["README.md"] = b"%s\n%s\n## %s" % (opening, own["README.md"], sections)
    bundle = replace(bundle, files=bundle.files | own)
    if (needed := bundle.footprint.clocks_mhz[core]) > mhz:
        warning = "%s may lose audio: this needs about %d MHz of its %d; --model tiny needs least"
        log.warning(warning, board, needed, mhz)
    return bundle


def _pico(job: Job) -> Bundle:
    """Its example chooses between the RP2040 and the Pico 2."""
    bundle = _for_board(job, "pico", "a Pico 2", "cortex-m33", 150)
    name = "examples/adc/CMakeLists.txt"
    mhz = b"%d" % bundle.footprint.clocks_mhz["cortex-m0plus"]
    return replace(bundle, files=bundle.files | {name: bundle.files[name].replace(b"@MHZ@", mhz)})


def _tflm(job: Job) -> Bundle:
    linked = [tflm.Flatbuffer.of(part.tflite) for part in job.parts]
    model = LinkedModel.of(job, [one.section for one in linked], tflm.micro_runtime)
    macros = tflm.memory_macros(linked, job.prefix)
    files = model.sources(macros, tflm.flatbuffer_definitions(linked, job.prefix), ["esp_nn"])
    flash_bytes = len(model.blob) + sum(len(one.content) for one in linked)
    bundle = Bundle(files, _footprint(job, flash_bytes, model.ram_bytes))
    bundle, name = _with_runtime(job, bundle, ["tflm"], "tflm"), f"src/{job.prefix}_resolver.h"
    return replace(bundle, files=bundle.files | {name: tflm.resolver(bundle.files[name], job)})


def _with_runtime(job: Job, bundle: Bundle, network: list[str], template: str) -> Bundle:
    """With those parts of the runtime that the job needs, and no others."""
    optional = [*["decider"] * job.needs_decider, *["phones"] * bool(job.phones)]
    files = bundle.files | copied(TEMPLATES / "c", job.prefix)
    for folder in ["spotter", *(optional or ["plain"]), *network]:
        files |= copied(RUNTIME / folder, job.prefix, "src/")
    files = _wrapped(job, replace(bundle, files=files), *optional, template).files
    sources = "\n    ".join(sorted(filter(is_source, files))).encode()
    files["CMakeLists.txt"] = files["CMakeLists.txt"].replace(b"@SOURCES@", sources)
    return replace(bundle, files=files)


def _wrapped(job: Job, bundle: Bundle, *templates: str) -> Bundle:
    """Each template's files join the bundle's, and its README goes on from the bundle's."""
    files = bundle.files
    for template in templates:
        added = copied(TEMPLATES / template, job.prefix)
        files = files | added | {"README.md": files["README.md"] + b"\n" + added["README.md"]}
    return replace(bundle, files=files)


def _arduino(job: Job) -> Bundle:
    bundle = _for_board(job, "arduino", "a Nano 33 BLE", "cortex-m4", 64)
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
    "c": _firmware,
    "tflm": _tflm,
    "arduino": _arduino,
    "esp-idf": lambda job: _for_board(job, "esp-idf", "an ESP32-C3", "rv32imc", 160),
    "pico": _pico,
    "esphome": lambda job: esphome_bundle(job, _firmware),
    "web": lambda job: web_bundle(job, _c),
}
