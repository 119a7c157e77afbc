"""What the int8 output of a softmax means."""

from kws.arrays import Scores

SCORE_STEPS = 256  # an int8 softmax gives 0 to 255 out of 256
_ZERO_POINT = -128
_DECODED = bytes((byte - _ZERO_POINT) % SCORE_STEPS for byte in range(256))  # by an int8's byte


def decode(scores: Scores) -> list[int]:
    """Each label's probability, out of SCORE_STEPS."""
    return list(scores.tobytes().translate(_DECODED))
