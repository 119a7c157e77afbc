"""The phone that is spoken in each frame of a feature store, as the phone network hears it."""

from dataclasses import replace

import numpy as np

from kws.arrays import Features, Phones
from kws.data.feature_store import NO_PHONE, FeatureStore
from kws.frontend import SILENT_FEATURE
from kws.phones.inventory import BLANK
from kws.phones.network import BLOCK_FRAMES, STRIDE, PhoneStream

# From a phone's start to the frame that names it. The first after a pause may take longer still.
_LAG_FRAMES, _FIRST_LAG_FRAMES = 10, 16
# A phone is taken to last until the next, but after a while it may have ended, and then it has.
_SURELY_LASTS_FRAMES, _SURELY_ENDED_FRAMES = 7, 20


def with_phones(store: FeatureStore, network: PhoneStream) -> FeatureStore:
    """Only the originals are listened to. Their versions get the same phones, at their speed."""
    phones = np.full(len(store.features), NO_PHONE, np.int8)
    originals = set(store.originals().tolist())
    for entry, (start, length) in enumerate(zip(store.starts, store.lengths, strict=True)):
        if entry in originals:
            heard, end = _heard(store.features[start:][:length], network), store.word_ends[entry]
        speed = end / max(store.word_ends[entry], 1)
        frames = np.rint(np.arange(length) * speed).astype(np.int64)
        phones[start : start + length] = heard.take(frames, mode="clip")
    return replace(store, phones=phones)


def _heard(features: Features, network: PhoneStream) -> Phones:
    """With one frame more than `features`. Silence is BLANK."""
    after = _FIRST_LAG_FRAMES + 1
    after += -(len(features) + after) % BLOCK_FRAMES
    padded = np.pad(features, ((0, after), (0, 0)), constant_values=SILENT_FEATURE)
    network.reset()
    blocks = padded.reshape(-1, BLOCK_FRAMES, padded.shape[1])
    logits = np.concatenate([network(block)[:, : BLANK + 1] for block in blocks])
    named, frames = logits.argmax(axis=1).repeat(STRIDE), np.arange(len(padded))
    latest = np.maximum.accumulate(np.where(named == BLANK, -_SURELY_ENDED_FRAMES, frames))
    now, soon = (np.arange(len(features) + 1) + lag for lag in (_LAG_FRAMES, _FIRST_LAG_FRAMES))
    ages = frames - latest
    cases = [
        ages[now] < _SURELY_LASTS_FRAMES,
        np.minimum(ages[now], ages[soon]) < _SURELY_ENDED_FRAMES,
    ]
    return np.select(cases, [named[latest[now].clip(0)], NO_PHONE], BLANK).astype(np.int8)
