"""A fitted network as a `WindowModel`, ready for calibration."""

from collections import Counter

from kws import __version__
from kws.data.dataset import Dataset
from kws.frontend import RATE_HZ
from kws.smoothing import UNCALIBRATED, Smoothing
from kws.training import networks
from kws.training.architectures import Layer
from kws.window_model import WindowModel


def float_model(
    network: networks.KerasModel,
    layers: list[Layer],
    dataset: Dataset,
    training: dict[str, object],
) -> WindowModel:
    """A model that has yet to be calibrated. It records amounts of data, never file names."""
    frames = int(dataset.speech.lengths[dataset.speech.originals()].sum())
    data = {
        "clips": dict(Counter(clip.label(dataset.keywords) for clip in dataset.clips)),
        "speech_hours": round(frames * dataset.frontend.step_samples / RATE_HZ / 3600, 1),
    }
    return WindowModel(
        keywords=dataset.keywords,
        frontend=dataset.frontend,
        window_frames=dataset.window_frames,
        smoothing=Smoothing((UNCALIBRATED,) * len(dataset.keywords)),
        layers=layers,
        weights=networks.pack_weights(network),
        tflite=b"",
        onnx=b"",
        provenance={"kws_version": __version__, "data": data, "training": training},
        needs_prominence=len(dataset.speech) > 0,  # it was then taught words with speech attached
    )
