"""What Python makes of the inputs that the C self-test generates."""

import math
from collections.abc import Callable

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from kws.arrays import Features, Indices, Scores
from kws.backends import Int8Tensors, Network
from kws.detectors.smoother import Candidate, Smoother
from kws.errors import KwsError
from kws.export.integer_network import IntegerNetwork
from kws.export.job import PhonePart, WindowPart
from kws.frontend import INT16_SCALE, FrontEnd
from kws.graph import Graph
from kws.phones.inventory import EMBEDDING, OUTPUTS
from kws.phones.search import LONGEST_FRAMES, SCORE_SCALE
from kws.phones.trellis import FrameCosts, align
from kws.scores import SCORE_STEPS

type Run = Callable[[Int8Tensors], Int8Tensors]  # every input to every output

_SEEDS_TRIED = 16
_RAMP_TICKS = range(1, 300)


def reference_runtime(flatbuffer: bytes) -> Run:
    """TFLite's reference kernels. XNNPACK's, which `kws listen` uses, round a little otherwise."""
    interpreter = Interpreter(
        model_content=flatbuffer, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()
    sources, results = interpreter.get_input_details(), interpreter.get_output_details()

    def run(inputs: Int8Tensors) -> Int8Tensors:
        for source, values in zip(sources, inputs, strict=True):
            interpreter.tensor(source["index"])().flat = values
        interpreter.invoke()
        return [interpreter.get_tensor(result["index"]) for result in results]

    return run


def c_runtime(flatbuffer: bytes) -> Run:
    """What the C kernels give, to the bit."""
    graph = Graph.read(flatbuffer)
    return IntegerNetwork(graph) if graph.states else reference_runtime(flatbuffer)


def reference_network(flatbuffer: bytes) -> Network:
    run = reference_runtime(flatbuffer)
    return lambda window: run([window])[0][0]


def known_features(frontend: FrontEnd) -> Features:
    samples = (_noise(0, frontend.frame_samples) / INT16_SCALE).astype(np.float32)
    features: Features = frontend.features(samples)[0]
    return features


def known_scores(run: Run, shape: tuple[int, ...]) -> tuple[int, Scores]:
    """A seed, and the scores of its noise. The least sure answer shows the smallest errors."""
    answers = [run([_noisy_int8(seed, shape, 8)])[0][0] for seed in range(_SEEDS_TRIED)]
    seed = int(np.max(answers, axis=1).argmin())
    return seed, answers[seed]


def known_events(part: WindowPart) -> tuple[int, int]:
    """How often the first keyword fires while its score climbs, and the sum of those scores."""
    keywords, smoothing = part.model.keywords, part.model.smoothing
    smoother, others = Smoother(keywords, smoothing), keywords[1:]
    smoother.needed = part.threshold_sums
    ramp = (Candidate(tick, 0, [min(tick, 255), *[0] * len(others)]) for tick in _RAMP_TICKS)
    scores = [found.score for found in map(smoother.push, ramp) if found]
    return len(scores), round(sum(scores) * SCORE_STEPS * smoothing.mean_ticks)


def known_checksum(run: Run, part: PhonePart) -> int:
    """Of every output, after two blocks of noise."""
    state, checksum = part.model.silent_state, 0
    for block in _noisy_int8(0, (2, *part.graph.input.shape), 8):
        outputs = run([block, *state])
        state = outputs[1:-1]
    for byte in b"".join(tensor.tobytes() for tensor in outputs):
        checksum = (checksum * 31 + byte) % 2**32
    return checksum


def known_path(part: PhonePart) -> tuple[int, float, float]:
    """The first pronunciation in some frames of faint noise: how many, its cost and its score."""
    template = part.keywords[0].templates[0]
    phones = len(template.filter.biases)
    frames = min(3 * phones, LONGEST_FRAMES)
    outputs = _noisy_int8(0, (frames, OUTPUTS + EMBEDDING), 12).astype(np.float32)
    outputs[:, :OUTPUTS] *= part.model.logit_scale
    outputs[:, OUTPUTS:] *= 8  # or a wrong filter could hide within the tolerance
    if not (alignment := align(template.pronunciation, template.filter, FrameCosts()(outputs))):
        raise KwsError(f"{part.keywords[0].label!r} is too long to be heard: use fewer words")
    cost = sum(alignment.costs)
    return frames, cost, math.exp(-SCORE_SCALE * cost / phones)


def _noisy_int8(seed: int, shape: tuple[int, ...], shift: int) -> Features:
    return (_noise(seed, math.prod(shape)) >> shift).astype(np.int8).reshape(shape)


def _noise(seed: int, count: int) -> Indices:
    """next_noise in kws_selftest.c."""
    states = [seed := (seed * 1664525 + 1013904223) % 2**32 for _ in range(count)]
    return (np.array(states, np.int64) >> 16) - INT16_SCALE
