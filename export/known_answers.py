"""What Python makes of the inputs that the C self-test generates."""

import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from kws.arrays import Features, Indices, Scores
from kws.backends import Network
from kws.detectors.smoother import Candidate, Smoother
from kws.export.bundle import Job
from kws.frontend import INT16_SCALE, FrontEnd
from kws.scores import SCORE_STEPS

_SEEDS_TRIED = 16
_RAMP_TICKS = range(1, 300)


def reference_network(flatbuffer: bytes) -> Network:
    """TFLite's reference kernels. XNNPACK's, which `kws listen` uses, round a little otherwise."""
    interpreter = Interpreter(
        model_content=flatbuffer, experimental_op_resolver_type=OpResolverType.BUILTIN_REF
    )
    interpreter.allocate_tensors()

    def run(window: Features) -> Scores:
        interpreter.tensor(interpreter.get_input_details()[0]["index"])().flat = window
        interpreter.invoke()
        scores: Scores = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])[0]
        return scores

    return run


def known_features(frontend: FrontEnd) -> Features:
    samples = (_noise(0, frontend.frame_samples) / INT16_SCALE).astype(np.float32)
    features: Features = frontend.features(samples)[0]
    return features


def known_scores(network: Network, inputs: int) -> tuple[int, Scores]:
    """A seed, and the scores of its noise. The least sure answer shows the smallest errors."""
    answers = [network((_noise(seed, inputs) >> 8).astype(np.int8)) for seed in range(_SEEDS_TRIED)]
    seed = int(np.max(answers, axis=1).argmin())
    return seed, answers[seed]


def known_events(job: Job) -> tuple[int, int]:
    """How often the first keyword fires while its score climbs, and the sum of those scores."""
    smoother, others = Smoother(job.model.keywords, job.smoothing), job.model.keywords[1:]
    ramp = (Candidate(tick, 0, [min(tick, 255), *[0] * len(others)]) for tick in _RAMP_TICKS)
    scores = [found.score for found in map(smoother.push, ramp) if found]
    return len(scores), round(sum(scores) * SCORE_STEPS * job.smoothing.mean_ticks)


def _noise(seed: int, count: int) -> Indices:
    """next_noise in kws_selftest.c."""
    states = [seed := (seed * 1664525 + 1013904223) % 2**32 for _ in range(count)]
    return (np.array(states, np.int64) >> 16) - INT16_SCALE
