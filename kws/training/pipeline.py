"""Recordings to a finished model file."""

import logging
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from kws import __version__
from kws.calibration.calibrate import Targets, quantized, with_thresholds
from kws.calibration.thresholds import UNCALIBRATED
from kws.frontend import RATE_HZ
from kws.model import Model
from kws.smoothing import Smoothing
from kws.training import networks
from kws.training.architectures import Layer, architecture
from kws.training.fit import Schedule, fit
from kws.training.material import Material, Sources, prepare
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
    finish: Schedule | None = None,
    cache: Path | None = None,
) -> Model:
    """Train, calibrate and save. The same call after an interruption carries on where it was.

    `finish` is a second stage, which starts from the weights of the first. Features and checkpoints
    go in `cache`, or else in a folder beside `out` that success removes.
    """
    design = architecture(arch)
    work = cache or out.with_name(f".{out.name}.work")
    material = prepare(sources, words, design.frontend(), work, VERSIONS)
    log.info("learning %s from %d clips", ", ".join(material.keywords), len(material.clips))

    def checkpoint(*stages: Schedule) -> Path:
        return work / f"checkpoint-{fingerprint([], material.key, design, *stages)}.npz"

    network, history = fit(design.layers, material, schedule, checkpoint(schedule))
    training: dict[str, object] = {"architecture": arch, **asdict(schedule)}
    if finish:
        weights = network.get_weights()
        network, more = fit(
            design.layers,
            material,
            finish,
            checkpoint(schedule, finish),
            lambda new: new.set_weights(weights),
        )
        history += more
        training["finish"] = asdict(finish)
    training["history"] = history
    _favour_keywords(network)
    model = float_model(network, design.layers, material, training)
    model = quantized(model, material, targets.most_loss_points)
    model = with_thresholds(
        model, material, material.validation_speech, targets.false_accepts_per_hour
    )
    model.save(out)
    if cache is None:
        shutil.rmtree(work)
    return model


def _favour_keywords(network: networks.KerasModel) -> None:
    """Undo most of the lead that `unknown` gets from filling nearly half of every batch."""
    kernel, bias = network.layers[-1].get_weights()
    bias[-2] -= UNKNOWN_HANDICAP
    network.layers[-1].set_weights([kernel, bias])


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
