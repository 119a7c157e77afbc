"""Names for the kinds of array that pass between modules."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
Reals: TypeAlias = NDArray[np.floating[Any]]  # where the precision does not matter
Features: TypeAlias = NDArray[np.int8]  # log-mel levels in half decibels: see kws.frontend
Scores: TypeAlias = NDArray[np.int8]  # an int8 softmax: see kws.scores
Indices: TypeAlias = NDArray[np.int64]
Samples: TypeAlias = NDArray[np.int16] | NDArray[np.float32] | NDArray[np.float64]
