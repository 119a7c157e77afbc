"""The float phone network as a streaming int8 one, whose state is among its inputs and outputs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from kws.arrays import Features, Floats
from kws.backends import Runtime
from kws.calibration.onnx_network import to_onnx
from kws.calibration.quantize import int8_flatbuffer
from kws.frontend import SILENT_FEATURE
from kws.graph import Graph
from kws.phones.enrolment import Enrolment
from kws.phones.lexicon import Lexicon
from kws.phones.network import BLOCK_FRAMES, PhoneModel
from kws.training.framework import tf
from kws.training.networks import Tensor, as_input
from recipes.phones.batches import Batches
from recipes.phones.dataset import PhoneDataset
from recipes.phones.embedding import (
    Projection,
    fit_contexts,
    fit_projection,
    named_frames,
)
from recipes.phones.network import PhoneNetwork, zeros_before
from recipes.phones.thresholds import fit_thresholds, trigram_costs

CREDITS = (
    "Common Voice, by Mozilla and its contributors (CC0)",
    "LibriSpeech, by Panayotov, Chen, Povey and Khudanpur (CC BY 4.0)",
    "speechocean762, by Zhang and others (CC BY 4.0)",
    "AN4 and CMUdict, by Carnegie Mellon University (BSD-style)",
    "The voice Kathleen, by the Rhasspy project (CC0)",
    "Speech Commands, by Pete Warden and its volunteer speakers (CC BY 4.0)",
    "ESC-10 and ESC-50, by Karol Piczak, from Freesound recordings (CC0, CC BY)",
    "Household sounds, by OpenVoiceOS and Mycroft contributors (public domain)",
    "The Donate-a-cry corpus (ODbL)",
    "Music by Tanner Helland (CC BY 4.0) and Sparklin Labs (CC0)",
    "Room responses from OpenAIR (public domain, CC BY) and Conner's library (MIT)",
    "Speech synthesized with espeak-ng",
)
_CALIBRATION_FRAMES, _CALIBRATE_EVERY = 14_000, 3
_PHONES_PER_PHRASE = 50  # the embedding's statistics grow with the thresholds' sample
_SETTLING_BLOCKS = 12  # longer than the network remembers


def phone_model(
    network: PhoneNetwork, dataset: PhoneDataset, lexicon: Lexicon, phrase_count: int
) -> tuple[PhoneModel, Enrolment]:
    named = named_frames(network, dataset, phrase_count * _PHONES_PER_PHRASE)
    projection = fit_projection(named)
    batches, rng = Batches(dataset, _CALIBRATION_FRAMES), np.random.default_rng(0)
    tflite = _streaming_int8(network, projection, batches.draw(rng).features)
    graph = Graph.read(tflite)
    for state, following in zip(graph.inputs[1:], graph.outputs[1:-1], strict=True):
        if (state.scale, state.zero_point) != (following.scale, following.zero_point):
            raise RuntimeError("the converter gave a state two scales")
    run, silence = Runtime("litert", tflite).run, np.full(graph.input.shape, SILENT_FEATURE, "i1")
    states = [np.zeros(tensor.shape, np.int8) for tensor in graph.inputs[1:]]
    for _ in range(_SETTLING_BLOCKS):
        _, *states, _ = run([silence, *states])
    networks = {"litert": tflite, "onnx": to_onnx(tflite)}
    model = PhoneModel(dataset.frontend, networks, states, graph.output.scale, 0, CREDITS)

    output = graph.outputs[-1]
    embeddings = (named.hidden @ projection.weights + projection.biases) / output.scale
    named = named._replace(hidden=(embeddings + output.zero_point).astype(np.float32))
    no_weights = np.zeros(0, np.float32)
    unfitted = Enrolment(*fit_contexts(named), 1 / output.scale, trigram_costs(dataset), no_weights)
    weights, nats_per_decade = fit_thresholds(
        model, unfitted, named, dataset, lexicon, phrase_count
    )
    return replace(model, nats_per_decade=nats_per_decade), replace(
        unfitted, threshold_weights=weights
    )


def _streaming_int8(network: PhoneNetwork, projection: Projection, calibration: Features) -> bytes:
    """`calibration` is a stream of features. Input n + 1 takes what output n + 1 last gave."""
    shapes: list[tuple[int, ...]] = [(1, BLOCK_FRAMES, network.bands, 1)]

    def noted(x: Tensor, frames: int) -> Tensor:
        shapes.append((1, frames, *x.shape[2:]))
        return zeros_before(x, frames)

    network(tf.zeros(shapes[0]), past=noted)

    def run(features: Tensor, *states: Tensor) -> list[Tensor]:
        kept: list[Tensor] = []

        def past(x: Tensor, frames: int) -> Tensor:
            joined = tf.concat([states[len(kept)], x], axis=1)
            kept.append(joined[:, -frames:])
            return joined

        logits, hidden = network(features, past=past)
        embedding = tf.nn.conv2d(hidden, projection.weights[None, None], 1, "VALID")
        return [logits, *kept, embedding + projection.biases]

    def samples() -> Iterator[list[Floats]]:
        traced = tf.function(run, autograph=False)
        states = [np.zeros(shape, np.float32) for shape in shapes[1:]]
        blocks = as_input(calibration[: len(calibration) // BLOCK_FRAMES * BLOCK_FRAMES])
        for number, block in enumerate(blocks.reshape(-1, *shapes[0])):
            if number % _CALIBRATE_EVERY == 0:
                yield [block, *states]
            states = [state.numpy() for state in traced(block, *states)[1:-1]]
        # With both ends of the range present, the input's scale is exactly the front end's.
        yield [np.resize(as_input(np.array([-128, 127], np.int8)), shapes[0]), *states]

    return int8_flatbuffer(run, shapes, samples)
