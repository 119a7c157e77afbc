"""How far a word stands out from the sounds just before and after it.

One window cannot tell "stop it" from the start of a sentence, nor a command from a line of a song.
What lies beside the window can: a command is louder than what precedes it, and then it ends.
"""

from kws.arrays import Features
from kws.frontend import STEPS_PER_DB

FULL_STEPS = 12 * STEPS_PER_DB  # so far above one side, a word is clear of it
LEAST_STEPS = 4 * STEPS_PER_DB  # so that a sure word is still heard under an alarm
FULL_PROMINENCE = FULL_STEPS**2
SIDE_TICKS = 2  # each side's length, and the room for a word that is attached before
LEAD_TICKS = 2 * SIDE_TICKS


def first_band(bands: int) -> int:
    """Those below hold bass and hum, which hide no word."""
    return bands // 8


def prominence(recent: Features, tick_frames: int) -> int:
    """Out of FULL_PROMINENCE. `recent` is a window, and the LEAD_TICKS before it."""
    side, heard = SIDE_TICKS * tick_frames, recent[:, first_band(recent.shape[1]) :]
    peak = int(heard[2 * side :].max())
    before, after = (
        min(max(peak - int(part.max()), LEAST_STEPS), FULL_STEPS)
        for part in (heard[:side], heard[-side:])
    )
    return before * after
