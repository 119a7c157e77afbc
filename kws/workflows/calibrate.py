"""A finished model, calibrated again on other audio."""

import tempfile
from pathlib import Path

from kws.calibration.calibrate import Targets, quantized, with_thresholds
from kws.data import corpus
from kws.data.dataset import Sources, prepare
from kws.data.segments import Segment
from kws.window_model import WindowModel

_CLIPS_PER_WORD = 100  # the calibration set takes fewer than this


def recalibrate(
    model: WindowModel, data: Path, speech: Path | None, targets: Targets
) -> WindowModel:
    """Calibrate on other audio. Without `speech`, the thresholds stay as they are."""
    segments = [*map(Segment, corpus.part_of(speech, corpus.VALIDATION))] if speech else []
    with tempfile.TemporaryDirectory(prefix="kws-") as cache:
        dataset = prepare(
            Sources(data, speech),
            model.keywords,
            model.frontend,
            model.window_frames,
            Path(cache),
            most_per_word=_CLIPS_PER_WORD,
        )
        model = quantized(model, dataset, targets.most_loss_points)
        if speech:
            model = with_thresholds(
                model, dataset, segments, targets.false_accepts_per_hour, again=True
            )
    return model
