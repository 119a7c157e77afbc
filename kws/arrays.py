"""Names for the kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float32]
type Reals = NDArray[np.floating[Any]]  # where the precision does not matter
type Features = NDArray[np.int8]  # log-mel levels in half decibels: see kws.frontend
type Scores = NDArray[np.int8]  # an int8 softmax: see kws.scores
type Indices = NDArray[np.int64]
type Samples = NDArray[np.int16] | NDArray[np.float32] | NDArray[np.float64]
