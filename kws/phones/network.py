"""A phone network: the shipped one's file, and a stream of features through it."""

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import numpy as np

from kws.arrays import Features, Floats
from kws.atomic import replacing
from kws.backends import BACKENDS, Int8Tensors, Runtime, checked_backend, refusing_damage
from kws.frontend import SILENT_FEATURE, FrontEnd
from kws.phones.inventory import EMBEDDING, OUTPUTS
from kws.shipped import SHIPPED

SHIPPED_NETWORK = SHIPPED / "phones.npz"
STRIDE = 2  # frames of features to a frame of logits
BLOCK_FRAMES = 10  # of features in the shortest run: 0.2 s
LONGEST_RUN_FRAMES = 20 * BLOCK_FRAMES  # bounds the runtime's memory


@dataclass(frozen=True, eq=False)
class PhoneModel:
    """Features and state go in. Logits, the next state and the embedding come out."""

    frontend: FrontEnd
    networks: dict[str, bytes] = field(repr=False)  # by back end
    silent_state: Int8Tensors = field(repr=False)  # after a long silence
    logit_scale: float  # nats to a step of the int8 output
    nats_per_decade: float  # this much more cost allowed: ten times the false accepts
    credits: tuple[str, ...] = ()

    @classmethod
    def load(cls, backend: str = "litert", path: Path | None = None) -> PhoneModel:
        """With the network of that back end alone."""
        with np.load(path or SHIPPED_NETWORK) as file:
            frame_samples, step_samples = file["framing"].tolist()
            return cls(
                FrontEnd(frame_samples, step_samples, file["filters"]),
                {backend: file[checked_backend(backend)].tobytes()},
                [file[name] for name in file.files if name.startswith("state")],
                float(file["logit_scale"]),
                float(file["nats_per_decade"]),
                tuple(file["credits"].tolist()),
            )

    @classmethod
    def load_whole(cls, path: Path | None = None) -> PhoneModel:
        """With the networks of all back ends, as a `.kws` file needs."""
        models = [cls.load(backend, path) for backend in BACKENDS]
        networks = {name: data for model in models for name, data in model.networks.items()}
        return replace(models[0], networks=networks)

    def matches(self, other: PhoneModel, backend: str) -> bool:
        """Whether a keyword is heard alike through both."""
        one, two = (
            (
                model.networks[checked_backend(backend)],
                [(state.shape, state.tobytes()) for state in model.silent_state],
                model.logit_scale,
                model.nats_per_decade,
            )
            for model in (self, other)
        )
        return one == two and self.frontend.matches(other.frontend)

    def save(self, path: Path) -> None:
        with replacing(path) as stream:
            np.savez(
                stream,
                allow_pickle=False,
                framing=[self.frontend.frame_samples, self.frontend.step_samples],
                filters=self.frontend.filters,
                logit_scale=self.logit_scale,
                nats_per_decade=self.nats_per_decade,
                credits=self.credits,
                **{name: np.frombuffer(data, np.uint8) for name, data in self.networks.items()},
                **{f"state{number}": state for number, state in enumerate(self.silent_state)},
            )


class PhoneStream:
    def __init__(self, model: PhoneModel, backend: str) -> None:
        self._model, self._runtime = model, _open(model, backend)
        self.reset()

    def reset(self) -> None:
        self._state = self._model.silent_state

    def __call__(self, features: Features) -> Floats:
        """The next whole blocks of features to rows of logits, less a constant, and embeddings."""
        if len(features) > LONGEST_RUN_FRAMES:
            runs = np.split(features, range(LONGEST_RUN_FRAMES, len(features), LONGEST_RUN_FRAMES))
            return np.concatenate([*map(self, runs)])
        inputs = [features[None, :, :, None], *self._state]
        logits, *self._state, embedding = self._runtime.run(inputs)
        outputs: Floats = np.concatenate((logits, embedding), axis=3)[0, :, 0].astype(np.float32)
        outputs *= _scales(self._model.logit_scale)[: len(outputs)]
        return outputs


@cache
def _scales(logit_scale: float) -> Floats:
    """Multiplying arrays of one shape is quicker than broadcasting."""
    row = np.repeat(np.array([logit_scale, 1], np.float32), [OUTPUTS, EMBEDDING])
    return np.tile(row, (LONGEST_RUN_FRAMES // STRIDE, 1))


def _open(model: PhoneModel, backend: str) -> Runtime:
    """Run the network on two blocks, so that a broken one fails now, not at the first word."""
    content = model.networks[checked_backend(backend)]
    silence = np.full((1, 2 * BLOCK_FRAMES, model.frontend.bands, 1), SILENT_FEATURE, np.int8)
    frames = 1, silence.shape[1] // STRIDE, 1
    shapes = [(*frames, OUTPUTS), *(one.shape for one in model.silent_state), (*frames, EMBEDDING)]
    with refusing_damage("phone network"):
        runtime = Runtime(backend, content)
        outputs = runtime.run([silence, *model.silent_state])
        int8 = all(one.dtype == np.int8 for one in outputs)
        if not int8 or [one.shape for one in outputs] != shapes:
            raise ValueError("it has other outputs")
    return runtime
