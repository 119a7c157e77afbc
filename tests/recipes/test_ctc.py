import numpy as np
import pytest

from kws.phones.inventory import BLANK, OUTPUTS, POSITIONS
from kws.training.framework import tf
from recipes.phones.ctc import NEIGHBOURS, ctc


def probabilities(logits):
    parts = logits[:, : BLANK + 1], logits[:, BLANK + 1 :]
    return tf.concat([*map(tf.nn.softmax, parts)], axis=1)


def with_neighbours(probabilities):
    return np.pad(probabilities.numpy(), ((0, 0), (0, len(NEIGHBOURS) * (BLANK + 1))))


def test_the_loss_and_its_gradient_are_tensorflows():
    rng = np.random.default_rng(0)
    logits = tf.constant(rng.normal(0, 2, (30, OUTPUTS)), tf.float32)
    labels = np.array([[3, 1], [7, 0], [7, 0], [20, 2], [0, 3]])
    with tf.GradientTape() as tape:
        tape.watch(logits)
        logs = tf.math.log(probabilities(logits))[4:25]
        pairs = tf.reshape(logs[:, :BLANK, None] + logs[:, None, BLANK + 1 :], (21, -1))
        joint = tf.concat([pairs, logs[:, BLANK : BLANK + 1]], axis=1)[:, None]
        classes = (labels @ [POSITIONS, 1])[None].astype(np.int32)
        expected = tf.nn.ctc_loss(classes, joint, [5], [21], blank_index=-1)[0] / len(labels)
    loss, gradient = ctc(with_neighbours(probabilities(logits)), np.array([[4, 25, 0, 5]]), labels)
    assert loss == pytest.approx(float(expected), rel=1e-4)
    np.testing.assert_allclose(gradient[:, :OUTPUTS], tape.gradient(expected, logits), atol=1e-4)
    following = gradient[:, -(BLANK + 1) :].sum(axis=0)
    assert set(np.flatnonzero(following < 0)) == {*labels[1:, 0], BLANK}


def test_text_too_long_for_its_audio_teaches_nothing():
    even = with_neighbours(probabilities(tf.zeros((3, OUTPUTS))))
    loss, gradient = ctc(even, np.array([[0, 3, 0, 4]]), np.array([[n, 0] for n in range(4)]))
    assert loss == 0
    assert not gradient.any()
