"""The shipped phone network: its file, and a stream of features through it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kws.arrays import Features, Floats
from kws.atomic import replacing
from kws.backends import Int8Tensors, Runtime, checked_backend
from kws.frontend import FrontEnd
from kws.model import SHIPPED
from kws.phones.thresholds import ThresholdModel

SHIPPED_NETWORK = SHIPPED / "phones.npz"
STRIDE = 2  # frames of features to a frame of logits
BLOCK_FRAMES = 10  # of features in one run: 0.2 s


@dataclass(frozen=True, eq=False)
class PhoneModel:
    """Inputs and outputs after the first are state: each input takes what its output last gave."""

    frontend: FrontEnd
    networks: dict[str, bytes] = field(repr=False)  # by back end
    silent_state: Int8Tensors = field(repr=False)  # after a long silence
    logit_scale: float  # nats to a step of the int8 output
    thresholds: ThresholdModel = field(repr=False)
    credits: tuple[str, ...] = ()

    @classmethod
    def load(cls, backend: str = "litert", path: Path | None = None) -> "PhoneModel":
        """With the network of that back end alone."""
        with np.load(path or SHIPPED_NETWORK) as file:
            frame_samples, step_samples = file["framing"].tolist()
            return cls(
                FrontEnd(frame_samples, step_samples, file["filters"]),
                {backend: file[checked_backend(backend)].tobytes()},
                [file[name] for name in file.files if name.startswith("state")],
                float(file["logit_scale"]),
                ThresholdModel(
                    file["threshold_weights"], file["trigram_costs"], float(file["nats_per_decade"])
                ),
                tuple(file["credits"].tolist()),
            )

    def save(self, path: Path) -> None:
        with replacing(path) as stream:
            np.savez(
                stream,
                allow_pickle=False,
                framing=[self.frontend.frame_samples, self.frontend.step_samples],
                filters=self.frontend.filters,
                logit_scale=self.logit_scale,
                threshold_weights=self.thresholds.weights,
                trigram_costs=self.thresholds.trigram_costs.astype(np.float16),
                nats_per_decade=self.thresholds.nats_per_decade,
                credits=self.credits,
                **{name: np.frombuffer(data, np.uint8) for name, data in self.networks.items()},
                **{f"state{number}": state for number, state in enumerate(self.silent_state)},
            )


class PhoneStream:
    def __init__(self, model: PhoneModel, backend: str) -> None:
        self._model, self._runtime = model, Runtime(backend, model.networks[backend])
        self.reset()

    def reset(self) -> None:
        self._state = self._model.silent_state

    def __call__(self, block: Features) -> Floats:
        """The next [BLOCK_FRAMES, bands] to logits, less a constant."""
        logits, *self._state = self._runtime.run([block[None, :, :, None], *self._state])
        scaled: Floats = logits[0, :, 0] * np.float32(self._model.logit_scale)
        return scaled
