"""Recordings to a finished model file."""

import logging
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from kws import __version__
from kws.calibration.calibrate import Targets, quantized, with_thresholds
from kws.calibration.thresholds import UNCALIBRATED
from kws.frontend import RATE_HZ
from kws.model import Model
from kws.smoothing import UNKNOWN, Smoothing
from kws.training import networks
from kws.training.architectures import Architecture, Layer, architecture
from kws.training.fit import Schedule, fit
from kws.training.material import Material, Sources, prepare
from kws.training.overlap import training_digests
from kws.training.tape import fingerprint

log = logging.getLogger(__name__)

VERSIONS = 6  # of each recording in the cache: itself, and five at other speeds and in other rooms
UNKNOWN_HANDICAP = 1.5  # in log-odds


def train(
    sources: Sources,
    out: Path,
    *,
    arch: str = "default",
    words: Sequence[str] | None = None,
    schedule: Schedule,
    targets: Targets,
    cache: Path | None = None,
) -> Model:
    """Train, calibrate and save. The same call after an interruption carries on where it was.

    Features and checkpoints go in `cache`, or else in a folder beside `out` that success removes.
    """
    work = cache or out.with_name(f".{out.name}.work")
    design = architecture(arch)
    material = prepare(sources, words, design.frontend(), work, VERSIONS)
    model = train_on(material, design, schedule, targets, work)
    read = (material.clips[source] for source in material.words.sources[material.words.originals()])
    digests = training_digests([clip for clip in read if clip.word in material.keywords])
    model = replace(model, provenance=model.provenance | {"training_digests": digests})
    model.save(out, keep_previous=True)
    if cache is None:
        shutil.rmtree(work)
    return model


def train_on(
    material: Material, design: Architecture, schedule: Schedule, targets: Targets, work: Path
) -> Model:
    log.info("learning %s from %d clips", ", ".join(material.keywords), len(material.clips))
    checkpoint = work / f"checkpoint-{fingerprint([], material.key, design, schedule)}.npz"
    network, history = fit(design.layers, material, schedule, checkpoint)
    # `unknown` gets a lead from filling nearly half of every batch.
    networks.favour(network, [material.labels.index(UNKNOWN)], -UNKNOWN_HANDICAP)
    model = float_model(network, design.layers, material, {**asdict(schedule), "history": history})
    model = quantized(model, material, targets.most_loss_points)
    return with_thresholds(
        model, material, material.validation_speech, targets.false_accepts_per_hour
    )


def float_model(
    network: networks.KerasModel,
    layers: list[Layer],
    material: Material,
    training: dict[str, object],
) -> Model:
    """A model that has yet to be calibrated. It records amounts of data, never file names."""
    frames = int(material.speech.lengths.sum()) / VERSIONS
    data = {
        "clips": dict(Counter(clip.label(material.keywords) for clip in material.clips)),
        "speech_hours": round(frames * material.frontend.step_samples / RATE_HZ / 3600, 1),
    }
    return Model(
        keywords=material.keywords,
        frontend=material.frontend,
        smoothing=Smoothing((UNCALIBRATED,) * len(material.keywords)),
        layers=layers,
        weights=networks.pack_weights(network),
        tflite=b"",
        onnx=b"",
        provenance={"kws_version": __version__, "data": data, "training": training},
    )
