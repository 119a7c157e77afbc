"""Figures with their counts and 95% confidence intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, median

import numpy as np

_TAIL = 0.025
_Z = NormalDist().inv_cdf(1 - _TAIL)


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    count: int
    total: float


def share(count: int, total: int) -> Estimate:
    """Successes out of trials, with Wilson's interval."""
    centre = (count + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(count * (total - count) / total + _Z**2 / 4) / (total + _Z**2)
    value = count / total
    low, high = np.clip([centre - half, centre + half], [0, value], [value, 1]).tolist()
    return Estimate(value, low, high, count, total)


def rate(count: int, exposure: float) -> Estimate:
    """Events per hour or per word, with the exact Poisson interval, which holds at zero too."""
    low = _poisson_mean(count - 1, 1 - _TAIL) if count else 0.0
    high = _poisson_mean(count, _TAIL)
    return Estimate(count / exposure, low / exposure, high / exposure, count, exposure)


def middle(values: Sequence[float], total: int) -> Estimate:
    """The median, between the order statistics that bracket it."""
    ordered, count = sorted(values), len(values)
    rank = max(0, math.floor((count - _Z * math.sqrt(count)) / 2) - 1)
    return Estimate(median(ordered), ordered[rank], ordered[-1 - rank], count, total)


def _poisson_mean(count: int, chance: float) -> float:
    """The mean at which `count` events or fewer have this chance."""
    events = np.arange(count + 1)
    log_factorials = np.log(events.clip(1)).cumsum()
    low, high = 0.0, 2.0 * count + 10
    for _ in range(50):
        mean = (low + high) / 2
        likelier = np.exp(events * math.log(mean) - mean - log_factorials).sum() > chance
        low, high = (mean, high) if likelier else (low, mean)
    return high
