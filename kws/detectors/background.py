"""Whether a sound may belong to background speech, such as a conversation or the television.

A word out of silence, or one far louder than the speech, is probably meant for the device. A word
at the level of speech that has been going on is probably part of it, and needs a higher score.
"""

from kws.arrays import Features
from kws.frontend import SILENT_FEATURE, STEPS_PER_DB
from kws.windows import Grid

SPEECH_SCORE = 128  # of `unknown`, out of 256
MARGIN_STEPS = 12 * STEPS_PER_DB  # a word this much above the speech stands out from it
TICKS_PER_STEP = 4  # the speech's level is forgotten at 1.25 dB a second


def least_speech_ticks(grid: Grid, window_frames: int) -> int:
    """A word on its own has left the window by then."""
    return -(-3 * window_frames // (2 * grid.tick_frames))


class BackgroundSpeech:
    def __init__(self, grid: Grid, window_frames: int) -> None:
        self._least_ticks = least_speech_ticks(grid, window_frames)
        self._since_tick = 0  # 0 while the windows hold no speech
        self._forgotten_tick = 0  # when the speech's level, with the margin, has faded to silence

    def hear(self, tick: int, window: Features, unknown_score: int) -> None:
        if unknown_score < SPEECH_SCORE:
            self._since_tick = 0
        elif not self._since_tick:
            self._since_tick = tick
        elif tick - self._since_tick >= self._least_ticks:
            # The newer half may hold the start of a keyword, which would then drown itself.
            faded_tick = _fades_at(tick, window[: len(window) // 2]) + MARGIN_STEPS * TICKS_PER_STEP
            self._forgotten_tick = max(self._forgotten_tick, faded_tick)

    def covers(self, tick: int, window: Features) -> bool:
        return tick < self._forgotten_tick and _fades_at(tick, window) < self._forgotten_tick


def _fades_at(tick: int, features: Features) -> int:
    loudest = features.item(features.argmax())  # takes half the time of max()
    return tick + (loudest - SILENT_FEATURE) * TICKS_PER_STEP
