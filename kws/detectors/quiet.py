"""Whether a window holds only faint, steady noise, so that no network need score it."""

import numpy as np

from kws.arrays import Features
from kws.frontend import FEATURE_AT_0_DB, STEPS_PER_DB

CELL = 4  # frames by as many bands, over which noise averages out
LOUDEST_FEATURE = FEATURE_AT_0_DB - 27 * STEPS_PER_DB  # hiss peaks there at about -43 dBFS
RISE_STEPS = 3 * STEPS_PER_DB  # hiss rises less, and a word as loud as the hiss rises more


def is_quiet(window: Features) -> bool:
    """No two cells in a row rise far above the mean of their bands."""
    if window.item(window.argmax()) > LOUDEST_FEATURE:
        return False
    rows, columns = len(window) // CELL, window.shape[1] // CELL
    if rows < 2 or not columns:
        return False
    newest = window[-rows * CELL :, : columns * CELL].reshape(rows, CELL, columns, CELL)
    cells = newest.sum(axis=1, dtype=np.int32).sum(axis=2)
    rises = rows * (cells[1:] + cells[:-1]).max(axis=0) - 2 * cells.sum(axis=0)
    return bool(rises.max() < rows * 2 * CELL**2 * RISE_STEPS)
