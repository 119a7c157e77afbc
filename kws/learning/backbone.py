"""The network that `kws learn` starts from.

Its lower layers were trained to name the phones of running speech, in any voice, room and noise.
They are held still, so that a few takes only have to show which sounds make up the word.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kws.data.corpus import COMMANDS
from kws.labels import SILENCE, UNKNOWN
from kws.model import SHIPPED
from kws.training import networks
from kws.training.architectures import AVERAGE, STEM, block, conv

WEIGHTS = SHIPPED / "backbone.f16"
LAYERS = [
    *STEM,
    conv(80, (1, 1)),
    block(80, 5, 2),
    block(96, 5, 1),
    block(96, 3, 1),
    block(96, 5, 2),
    AVERAGE,
]
_LABELS = (*COMMANDS, UNKNOWN, SILENCE)
_FROZEN_CONVOLUTIONS = 10  # all but the last two blocks


def save(network: networks.KerasModel, folder: Path) -> None:
    np.frombuffer(networks.pack_weights(network), "<f4").astype("<f2").tofile(folder / WEIGHTS.name)


def inherit(network: networks.KerasModel, labels: Sequence[str]) -> None:
    """Give `network` the backbone's weights, and hold still what a few takes could only spoil."""
    backbone = networks.build(LAYERS, network.input_shape[1:3], len(_LABELS))
    networks.unpack_weights(backbone, np.fromfile(WEIGHTS, "<f2").astype("<f4").tobytes())
    *layers, last = networks.weighted_layers(network)
    *sources, last_source = networks.weighted_layers(backbone)
    for number, (layer, source) in enumerate(zip(layers, sources, strict=True)):
        layer.set_weights(source.get_weights())
        is_normalization = number % 2
        layer.trainable = not is_normalization and number // 2 >= _FROZEN_CONVOLUTIONS
    kernel, bias = last.get_weights()
    old_kernel, old_bias = last_source.get_weights()
    for index, label in enumerate(labels):
        if label in _LABELS:
            old = _LABELS.index(label)
            kernel[:, index], bias[index] = old_kernel[:, old], old_bias[old]
        else:
            kernel[:, index] *= 0.1
    last.set_weights([kernel, bias])
