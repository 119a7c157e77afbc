"""Quantize a model's float network, check what that cost, and set its thresholds."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from kws.backends import open_network
from kws.calibration.onnx_network import to_onnx
from kws.calibration.quantize import to_tflite
from kws.calibration.selection import calibration_set
from kws.calibration.thresholds import set_thresholds
from kws.data.dataset import Dataset
from kws.data.segments import Segment
from kws.errors import KwsError
from kws.graph import Graph
from kws.scores import SCORE_STEPS, decode
from kws.training import networks
from kws.window_model import WindowModel

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Targets:
    false_accepts_per_hour: float = 1.0
    most_loss_points: float = 1.0


def quantized(model: WindowModel, dataset: Dataset, most_loss_points: float) -> WindowModel:
    network = networks.float_network(model)
    windows, record = calibration_set(dataset)
    tflite = to_tflite(network, windows)
    model = replace(model, tflite=tflite, onnx=to_onnx(tflite))

    run_float, run_int8 = networks.predictor(network), open_network(model)
    float_guesses, int8_guesses = [], []
    for batch in dataset.validation_batches():
        float_guesses += run_float(batch).argmax(axis=1).tolist()
        int8_guesses += [run_int8(window).argmax() for window in batch]
    truth = dataset.validation_labels
    before, after = (float(np.mean(truth == guesses)) for guesses in (float_guesses, int8_guesses))
    log.info(
        "validation accuracy on %d clips: float %.2f%%, int8 %.2f%%",
        len(truth),
        100 * before,
        100 * after,
    )
    # Among few clips, a few borderline ones that fall either way can make up a point by chance.
    changed = np.sum((truth == float_guesses) != (truth == int8_guesses))
    beyond_chance = (before - after) * len(truth) > 2 * np.sqrt(changed)
    if 100 * (before - after) > most_loss_points and beyond_chance:
        raise KwsError(
            f"int8 loses {100 * (before - after):.2f} points of accuracy, more than "
            f"{most_loss_points:g}: calibrate on more varied audio, or accept it with --max-loss"
        )
    scores = {
        "clips": len(truth),
        "float_accuracy": round(before, 4),
        "int8_accuracy": round(after, 4),
    }
    graph = Graph.read(tflite)
    size = {"weight_bytes": graph.weight_bytes, "macs": graph.macs}
    facts = {"calibration_set": record, "validation": scores, "size": size}
    return replace(model, provenance=model.provenance | facts)


def with_thresholds(
    model: WindowModel,
    dataset: Dataset,
    speech: list[Segment],
    per_hour: float,
    again: bool = False,
) -> WindowModel:
    smoothing, record = set_thresholds(model, speech, per_hour, again)
    pairs = zip(model.keywords, smoothing.thresholds, strict=True)
    log.info(
        "thresholds in background speech: %s",
        ", ".join(f"{word} {score:.2f}" for word, score in pairs),
    )
    log.info("threshold in quiet: %.2f at most", smoothing.quiet_threshold)
    quiet = tuple(min(smoothing.quiet_threshold, score) for score in smoothing.thresholds)
    reached = _share_reaching(model, dataset, quiet)
    remedy = "; for more, raise --false-accepts-per-hour or train longer" if reached < 0.9 else ""
    log.info("%.0f%% of validation keywords reach their threshold%s", 100 * reached, remedy)
    return replace(model, smoothing=smoothing, provenance=model.provenance | {"thresholds": record})


def _share_reaching(model: WindowModel, dataset: Dataset, thresholds: tuple[float, ...]) -> float:
    """What the thresholds cost: roughly the recall to expect."""
    network = open_network(model)
    windows = (window for batch in dataset.validation_batches() for window in batch)
    reached = [
        decode(network(window))[label] >= thresholds[label] * SCORE_STEPS
        for window, label in zip(windows, dataset.validation_labels, strict=True)
        if label < len(thresholds)
    ]
    return sum(reached) / max(1, len(reached))
