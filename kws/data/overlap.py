"""Recognizing the folder that a model was trained on, without keeping any name or audio."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from kws.data.corpus import TEST, TRAIN, VALIDATION, Clip, hashed_split
from kws.window_model import WindowModel

_PER_SPLIT = 32


def training_digests(clips: Sequence[Clip]) -> list[str]:
    """Of a sample of the clips. With few speakers, training draws on every hashed split."""
    digests = []
    for split in (TRAIN, VALIDATION, TEST):
        own = [clip for clip in clips if hashed_split(clip.speaker) == split]
        digests += [_digest(clip.path) for clip in own[:: len(own) // _PER_SPLIT + 1]]
    return sorted(digests)


def was_trained_on(model: WindowModel, clips: Sequence[Clip]) -> bool:
    digests = set(model.provenance.get("training_digests", ()))
    return bool(digests) and any(
        clip.path.is_file() and _digest(clip.path) in digests
        for clip in clips
        if clip.word in model.keywords
    )


def _digest(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()[:16]
