"""The optional step of `kws learn` that trains its copy of the phone network."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from kws.arrays import Floats
from kws.calibration.onnx_network import to_onnx
from kws.data.acoustics import made_up_noise
from kws.data.segments import Segment
from kws.data.takes import Take
from kws.errors import KwsError
from kws.frontend import RATE_HZ
from kws.phones.network import PhoneModel
from kws.phones.templates import Template
from kws.training.phone_tuning import tuned_flatbuffer

_MOST_PIECES = 600  # of a minute at most
_LEAST_SPEECH_S = 60
_MADE_UP_NOISES = 40


def fine_tune(
    model: PhoneModel,
    words: Sequence[tuple[Template, Sequence[Take]]],
    speech: Sequence[Segment],
    noises: Sequence[Floats],
    seed: int,
) -> PhoneModel:
    rng, frontend = np.random.default_rng(seed), model.frontend
    pieces = (piece for index in rng.permutation(len(speech)) for piece in speech[index].pieces())
    talk = [*map(frontend.features, islice(filter(np.any, pieces), _MOST_PIECES))]
    if sum(map(len, talk)) * frontend.step_samples < _LEAST_SPEECH_S * RATE_HZ:
        raise KwsError(
            "--fine-tune needs other speech, or the network would forget it: "
            "give some minutes of it, or better an hour, with --speech"
        )
    sounds = [*noises, *(made_up_noise(rng) for _ in range(_MADE_UP_NOISES))]
    noise = np.concatenate([*map(frontend.features, sounds)])
    tflite = tuned_flatbuffer(model, words, np.concatenate(talk), noise, rng)
    return replace(model, networks={"litert": tflite, "onnx": to_onnx(tflite)})
