"""Ways to divide examples into those to learn from and those to be scored on."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from sklearn import model_selection

from kws.arrays import Indices
from kws.errors import KwsError

type Split = tuple[Indices, Indices]

_FEW_EXAMPLES = 1000


def _holdout(
    labels: Indices, groups: Indices, folds: int, seed: int, share: float = 0.2
) -> list[Split]:
    splitter = model_selection.GroupShuffleSplit(folds, test_size=share, random_state=seed)
    return list(splitter.split(labels, labels, groups))


def _kfold(labels: Indices, groups: Indices, folds: int, seed: int) -> list[Split]:
    most = min(len(set(groups)), int(np.bincount(labels).max()))
    if not 2 <= folds <= most:
        raise KwsError(
            f"these speakers and clips allow 2 to {most} folds, not {folds}: change --folds, "
            "or use --protocols holdout"
        )
    splitter = model_selection.StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")  # it just misses some folds
        return [split for split in splitter.split(labels, labels, groups) if len(split[1])]


def _each(labels: Indices, groups: Indices, folds: int, seed: int) -> list[Split]:
    return list(model_selection.LeaveOneGroupOut().split(labels, labels, groups))


class SplitProtocol(NamedTuple):
    divide: Callable[[Indices, Indices, int, int], list[Split]]
    by_speaker: bool = True

    def splits(self, labels: Indices, speakers: Indices, folds: int, seed: int) -> list[Split]:
        groups = self._groups(speakers)
        if len(set(groups)) < 2:
            raise KwsError(
                "all clips have one speaker: use --protocols random-kfold, or add others"
            )
        splits = self.divide(labels, groups, folds, seed)
        if any(len(set(labels[train])) < 2 for train, _ in splits):
            raise KwsError(
                "a fold leaves only one class to learn from: add speakers and clips, "
                "or use --protocols random-kfold"
            )
        return splits

    def validation(self, labels: Indices, speakers: Indices, seed: int) -> list[Split]:
        """Splits of a training fold, on which to choose settings and when to stop."""
        groups = self._groups(speakers) if len(set(speakers)) > 1 else np.arange(len(labels))
        repeats, share = (3, 0.2) if len(labels) < _FEW_EXAMPLES else (1, 0.1)
        return _holdout(labels, groups, repeats, seed, share)

    def _groups(self, speakers: Indices) -> Indices:
        return speakers if self.by_speaker else np.arange(len(speakers))


PROTOCOLS = {
    "kfold": SplitProtocol(_kfold),
    "holdout": SplitProtocol(_holdout),
    "leave-one-speaker-out": SplitProtocol(_each),
    "random-kfold": SplitProtocol(_kfold, by_speaker=False),
    "random-holdout": SplitProtocol(_holdout, by_speaker=False),
}
