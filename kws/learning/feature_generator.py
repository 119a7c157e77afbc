"""Generated speech, for people who have no hours of real speech to train against.

A small recurrent network, trained on read speech and single words, predicts the next log-mel frame
as a mixture of Gaussians. Sampling it gives babble with the sounds and rhythm of English, and it
can be asked for any built-in command. The package holds its weights, and no recording.
"""

import numpy as np
from scipy.fft import dct
from scipy.special import expit

from kws.arrays import Features, Floats, Indices
from kws.data.corpus import COMMANDS
from kws.model import SHIPPED

WEIGHTS = SHIPPED / "feature_generator.npz"
RUNNING_SPEECH, OTHER_WORD = "running speech", "other word"
SUBJECTS = (RUNNING_SPEECH, OTHER_WORD, *COMMANDS)
BANDS, MIXTURES = 40, 8
WORD_FRAMES = 49
_MEAN_FEATURE, _STEPS_PER_UNIT = -20, 40
_TEMPERATURE = 0.9  # errors feed on themselves, so the full spread drifts away from speech

# Cepstra are nearly independent of each other, which lets each Gaussian be diagonal.
_COSINES = dct(np.eye(BANDS, dtype=np.float32), norm="ortho")


def to_cepstra(features: Floats) -> Floats:
    cepstra: Floats = (features - _MEAN_FEATURE) / _STEPS_PER_UNIT @ _COSINES
    return cepstra


def cues(subjects: Indices, frames: int) -> Floats:
    """[n, frames, cues]: what is being said and, for a single word, how far along it is."""
    which = np.eye(len(SUBJECTS), dtype=np.float32)[subjects][:, None].repeat(frames, axis=1)
    clock = np.arange(frames, dtype=np.float32) / WORD_FRAMES * (subjects[:, None] > 0)
    first = np.broadcast_to(np.arange(frames) == 0, clock.shape)
    return np.dstack([which, clock, first])


def generate(subject: str, count: int, frames: int, rng: np.random.Generator) -> Features:
    """[count, frames, bands] of made-up `subject`, on the default front end."""
    with np.load(WEIGHTS) as file:
        weights = [file[f"arr_{n}"].astype(np.float32) for n in range(len(file.files))]
    into, into_bias, kernel, recurrent, biases, mixing, mixing_bias, shaping, shaping_bias = weights
    shaping = shaping.reshape(-1, MIXTURES, 2 * BANDS).transpose(1, 0, 2).copy()
    shaping_bias = shaping_bias.reshape(MIXTURES, 2 * BANDS)
    prompts = cues(np.array([SUBJECTS.index(subject)]), frames)[0] @ into[BANDS:] + into_bias
    state = np.zeros((count, len(recurrent)), np.float32)
    frame = np.zeros((count, BANDS), np.float32)
    shape = np.empty((count, 2 * BANDS), np.float32)
    out = np.empty((count, frames, BANDS), np.int8)
    for time, prompt in enumerate(prompts):
        heard = np.maximum(frame @ into[:BANDS] + prompt, 0)
        state = _gru_step(heard @ kernel + biases[0], state @ recurrent + biases[1], state)
        choices = (state @ mixing + mixing_bias + rng.gumbel(size=(count, MIXTURES))).argmax(axis=1)
        for choice in range(MIXTURES):
            rows = choices == choice
            shape[rows] = state[rows] @ shaping[choice] + shaping_bias[choice]
        change, log_spread = np.hsplit(shape, 2)
        wander = np.exp(log_spread) * rng.standard_normal(frame.shape, np.float32)
        frame = frame + change + _TEMPERATURE * wander
        features = (frame @ _COSINES.T * _STEPS_PER_UNIT + _MEAN_FEATURE).clip(-128, 127)
        out[:, time], frame = np.rint(features), to_cepstra(features)
    return out


def _gru_step(from_input: Floats, from_state: Floats, state: Floats) -> Floats:
    """Keras's GRU equations. Stepping it in numpy avoids tracing a graph for a second's work."""
    gates = 2 * state.shape[1]
    keep, reset = np.hsplit(expit(from_input[:, :gates] + from_state[:, :gates]), 2)
    fresh = np.tanh(from_input[:, gates:] + reset * from_state[:, gates:])
    stepped: Floats = fresh + keep * (state - fresh)
    return stepped
