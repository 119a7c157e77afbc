"""What a few seconds of a microphone's own samples say about it."""

from typing import NamedTuple

import numpy as np

from kws.arrays import Floats

ONLY_ZEROS = (
    "the microphone gives only zeros: it may be muted (see alsamixer), be the wrong device "
    "(see `kws devices`), or this program may lack permission to record"
)

_QUIET_DB = -60.0  # for the loudest tenth of a second
_DEAD_DB = 30.0  # below the other channel
_STEADY_DB = 6.0
_CLIPPED = 0.999
_CLIPPED_SHARE = 0.001
_LARGE_OFFSET = 0.01


class Finding(NamedTuple):
    status: str  # "ok", "note" (kws copes with it) or "FAIL"
    text: str


def examine(frames: Floats, rate_hz: int) -> list[Finding]:
    """`frames` is [frames, channels], and at least a tenth of a second."""
    if not frames.any():
        return [Finding("FAIL", ONLY_ZEROS)]
    tenth = rate_hz // 10
    tenths = frames[: len(frames) // tenth * tenth].reshape(-1, tenth, frames.shape[1])
    powers_db = 10 * np.log10(tenths.var(axis=1, dtype=np.float64) + 1e-12)
    levels_db = powers_db.max(axis=0)
    # As in listening, a channel that had a sound comes before a louder one that only hisses.
    varied = levels_db - np.quantile(powers_db, 0.1, axis=0) > _STEADY_DB
    voice = np.lexsort((levels_db, varied & (levels_db > _QUIET_DB)))[-1]
    best, level_db = frames[:, voice], levels_db[voice]
    clipped, offset = (np.abs(best) >= _CLIPPED).mean(), best.mean()
    hissing = varied[voice] and not varied.all()
    dead = hissing or levels_db.min() < level_db - _DEAD_DB
    side = "left" if voice else "right"
    return [
        _judge(
            f"level: {level_db:.0f} dB at its loudest",
            level_db < _QUIET_DB,
            Finding("FAIL", "speak closer, or raise the capture gain in alsamixer"),
        ),
        _judge(
            f"clipping: {clipped:.1%} of samples",
            clipped > _CLIPPED_SHARE,
            Finding("FAIL", "lower the capture gain in alsamixer"),
        ),
        _judge(
            f"DC offset: {abs(offset):.1%} of full scale",
            abs(offset) > _LARGE_OFFSET,
            Finding("note", "usual for I2S microphones, and kws ignores it"),
        ),
        _judge(
            f"channels: the {side} is dead" if dead else f"channels: {frames.shape[1]} live",
            dead,
            Finding("note", "kws listens to the other"),
        ),
    ]


def _judge(fact: str, faulty: bool | np.bool_, advice: Finding) -> Finding:
    return Finding(advice.status, f"{fact}; {advice.text}") if faulty else Finding("ok", fact)
