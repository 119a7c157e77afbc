"""The CTC loss over phones and their positions, for utterances that lie end to end in one stream.

TensorFlow's works on padded batches and in the log domain, and would take a quarter of a step.
"""

import numba
import numpy as np

from kws.arrays import Floats, Indices
from kws.phones.inventory import BLANK, OUTPUTS

_FIRST_POSITION = BLANK + 1
_FLOOR = 1e-12
# Where a phone is named, its neighbours at these distances are too, each by a softmax of its own
# whose blank is the utterance's edge. It makes the embedding tell a phone's contexts apart.
NEIGHBOURS, _NEIGHBOUR_WEIGHTS = (-2, -1, 1), (0.2, 0.35, 0.35)


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def _forward(emissions: Floats, skips: Floats) -> tuple[Floats, float]:
    """Each frame's state probabilities before it emits, scaled; and the log-likelihood."""
    frames, states = emissions.shape
    reached = np.empty((frames, states))
    alpha = np.zeros(states + 2)
    alpha[2], total = 1.0, 0.0
    for t in range(frames):
        for s in range(states):
            reached[t, s] = alpha[s + 2] + alpha[s + 1] + alpha[s] * skips[s]
        reached[t, : max(0, states - 2 * (frames - t))] = 0  # too late to finish from there
        scale = 1e-300
        for s in range(states):
            alpha[s + 2] = reached[t, s] * emissions[t, s]
            scale += alpha[s + 2]
        for s in range(2, states + 2):
            alpha[s] = alpha[s] / scale if alpha[s] > 1e-150 * scale else 0.0  # no denormals
        total += np.log(scale)
    return reached, total  # type: ignore[return-value]


@numba.njit(fastmath=True)  # type: ignore[untyped-decorator]
def _utterance(probabilities: Floats, labels: Indices, gradient: Floats) -> float:
    """Even states are blanks, and state 2n + 1 is label n."""
    frames, states = len(probabilities), 2 * len(labels) + 1
    emissions, skips = np.empty((frames, states)), np.zeros(states + 2)
    for n in range(1, len(labels)):
        skips[2 * n + 1] = labels[n, 0] != labels[n - 1, 0]
    for t in range(frames):
        row = probabilities[t]
        emissions[t, ::2] = row[BLANK] + _FLOOR
        for n in range(len(labels)):
            placed = row[labels[n, 0]] * row[_FIRST_POSITION + labels[n, 1]]
            emissions[t, 2 * n + 1] = placed + _FLOOR
    before, likelihood = _forward(emissions, skips)
    after, _ = _forward(emissions[::-1, ::-1].copy(), skips[:1:-1].copy())
    occupancy = before * emissions * after[::-1, ::-1]
    totals = occupancy.sum(axis=1)
    if totals.min() <= 0:  # the text does not fit the audio
        return np.nan
    for t in range(frames):
        blank = occupancy[t, ::2].sum() / totals[t]
        gradient[t, :_FIRST_POSITION] = probabilities[t, :_FIRST_POSITION]
        gradient[t, _FIRST_POSITION:] = probabilities[t, _FIRST_POSITION:] * (1 - blank)
        gradient[t, BLANK] -= blank
        for n in range(len(labels)):
            share = occupancy[t, 2 * n + 1] / totals[t]
            gradient[t, labels[n, 0]] -= share
            gradient[t, _FIRST_POSITION + labels[n, 1]] -= share
            for k in range(len(NEIGHBOURS) * (share > 1e-6)):
                at = n + NEIGHBOURS[k]
                neighbour = labels[at, 0] if 0 <= at < len(labels) else BLANK
                gradient[t, OUTPUTS + k * (BLANK + 1) + neighbour] -= share
    return -float(likelihood)


def ctc(probabilities: Floats, spans: Indices, labels: Indices) -> tuple[Floats, Floats]:
    """The loss per phone, and its gradient by the logits.

    `probabilities` is [frames, outputs], after every softmax. A row of `spans` is an utterance's
    first frame, the one after its last, and the same for its rows of `labels`.
    """
    gradient = np.zeros_like(probabilities)
    losses = [
        _utterance(probabilities[start:stop], labels[first:last], gradient[start:stop])
        for start, stop, first, last in spans
    ]
    gradient /= len(labels)
    gradient[:, OUTPUTS:] *= np.repeat(_NEIGHBOUR_WEIGHTS, BLANK + 1).astype(np.float32)
    return np.array(np.nansum(losses) / len(labels), np.float32), gradient
