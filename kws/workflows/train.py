"""Recordings to a finished model file."""

import logging
import shutil
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from kws.calibration.calibrate import Targets, quantized, with_thresholds
from kws.data.dataset import VERSIONS, Dataset, Sources, prepare
from kws.data.feature_store import fingerprint
from kws.data.overlap import training_digests
from kws.labels import UNKNOWN
from kws.model import Model
from kws.training import networks
from kws.training.architectures import Architecture, architecture
from kws.training.fit import Schedule, fit
from kws.training.float_model import float_model
from kws.window_model import WindowModel

log = logging.getLogger(__name__)

UNKNOWN_HANDICAP = 1.5  # in log-odds
_FIRST_WEIGHTS_SHARE = 0.25  # an average keeps the recall that training further alone would lose


def train(
    sources: Sources,
    out: Path,
    *,
    arch: str = "default",
    words: Sequence[str] | None = None,
    schedule: Schedule,
    targets: Targets,
    cache: Path | None = None,
) -> WindowModel:
    """Train, calibrate and save. The same call after an interruption carries on where it was.

    Features and checkpoints go in `cache`, or else in a folder beside `out` that success removes.
    """
    work = cache or out.with_name(f".{out.name}.work")
    design = architecture(arch)
    dataset = prepare(sources, words, design.frontend(), design.window_frames, work, VERSIONS)
    model = train_on(dataset, design, schedule, targets, work)
    read = (dataset.clips[source] for source in dataset.words.sources[dataset.words.originals()])
    digests = training_digests([clip for clip in read if clip.word in dataset.keywords])
    model = replace(model, provenance=model.provenance | {"training_digests": digests})
    Model(model).save(out, keep_previous=True)
    if cache is None:
        shutil.rmtree(work)
    return model


def train_on(
    dataset: Dataset,
    design: Architecture,
    schedule: Schedule,
    targets: Targets,
    work: Path,
    first_weights: bytes = b"",
) -> WindowModel:
    log.info("learning %s from %d clips", ", ".join(dataset.keywords), len(dataset.clips))
    key = fingerprint([], dataset.key, design, schedule, first_weights)
    checkpoint = work / f"checkpoint-{key}.npz"
    network, history = fit(design.layers, dataset, schedule, checkpoint, first_weights)
    # `unknown` gets a lead from filling nearly half of every batch.
    networks.favour(network, [dataset.labels.index(UNKNOWN)], -UNKNOWN_HANDICAP)
    if first_weights:
        networks.average_with(network, first_weights, _FIRST_WEIGHTS_SHARE)
    model = float_model(network, design.layers, dataset, {**asdict(schedule), "history": history})
    model = quantized(model, dataset, targets.most_loss_points)
    return with_thresholds(
        model, dataset, dataset.validation_speech, targets.false_accepts_per_hour
    )
