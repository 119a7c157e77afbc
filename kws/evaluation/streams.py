"""Recall, extras and delay: clips in a row, through the real `Spotter`."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from kws.arrays import Floats
from kws.data.corpus import Clip, readable
from kws.evaluation.conditions import Condition, quiet
from kws.evaluation.contexts import Context, as_recorded
from kws.events import Detection
from kws.frontend import RATE_HZ
from kws.spotter import Spotter

GRACE_S = 1.25  # after a clip's end, within which its label counts as caught
_ENERGY_SAMPLES = RATE_HZ // 100

# Each spotter's detections, and the hours of audio.
type Heard = tuple[list[list[Detection]], float]


@dataclass(frozen=True)
class Spoken:
    clip: Clip
    start_s: float
    end_s: float
    word_end_s: float


@dataclass(frozen=True)
class Outcome:
    spoken: list[Spoken]
    delays_s: list[float | None]  # per spoken word; None if it was missed
    extras: int

    @property
    def caught(self) -> list[float]:
        return [delay for delay in self.delays_s if delay is not None]


@dataclass(frozen=True)
class HeldClip(Clip):
    """Decoded once: for M4A or at 48 kHz, that costs more than listening to it."""

    samples: Floats = field(kw_only=True, compare=False, repr=False)


def recordings(clips: Iterable[Clip]) -> Iterator[tuple[Clip, Floats]]:
    """Those that can be read."""
    for clip in clips:
        if isinstance(clip, HeldClip):
            yield clip, clip.samples
        else:
            yield from ((clip, samples) for _, samples in readable([clip.path]))


class WordStream:
    """Clips with 1 to 1.5 s between them, so 1 s clips start 2 to 2.5 s apart, at any phase."""

    def __init__(
        self,
        clips: Sequence[Clip],
        condition: Condition = quiet,
        seed: int = 0,
        context: Context = as_recorded,
    ) -> None:
        self._clips, self._condition, self._seed, self._context = clips, condition, seed, context
        self.spoken: list[Spoken] = []  # filled as the audio is made

    def __iter__(self) -> Iterator[Floats]:
        timing, chance = (np.random.default_rng([self._seed, use]) for use in range(2))
        clips = [self._clips[index] for index in timing.permutation(len(self._clips))]
        self.spoken, position = [], 0
        for clip, recording in recordings(clips):
            lead, word, trail = self._context(recording, chance)
            samples = np.concatenate([lead, word, trail])
            before = RATE_HZ // 2
            after = int(timing.uniform(0.5, 1) * RATE_HZ) + max(0, RATE_HZ - len(samples))
            marks = position + before + len(lead) + np.array([0, len(word), word_end(word)])
            self.spoken.append(Spoken(clip, *(marks / RATE_HZ).tolist()))
            position += before + len(samples) + after
            yield self._condition(np.pad(samples, (before, after)), chance)


def word_end(samples: Floats) -> int:
    """The sample after the last 10 ms that is within 20 dB of the loudest."""
    padded = np.pad(samples, (0, -len(samples) % _ENERGY_SAMPLES))
    power = padded.reshape(-1, _ENERGY_SAMPLES).var(axis=1)
    return int(np.flatnonzero(power >= power.max() / 100)[-1] + 1) * _ENERGY_SAMPLES


def listen(spotter: Spotter, audio: Iterable[Floats]) -> tuple[list[Detection], float]:
    """Every detection, and the hours of audio."""
    (detections,), hours = listen_all([spotter], audio)
    return detections, hours


def listen_all(spotters: Sequence[Spotter], audio: Iterable[Floats]) -> Heard:
    """The spotters take turns at each block, so the audio is made once and never held."""
    heard: list[list[Detection]] = [[] for _ in spotters]
    samples = 0
    for block in audio:
        for spotter, detections in zip(spotters, heard, strict=True):
            detections += spotter.feed(block)
        samples += len(block)
    for spotter, detections in zip(spotters, heard, strict=True):
        detections += spotter.flush()
    return heard, samples / RATE_HZ / 3600


def listen_apart(spotters: Sequence[Spotter], pieces: Iterable[Floats]) -> Heard:
    """As `listen_all`, with the same times, but each piece is heard afresh, out of silence."""
    heard: list[list[Detection]] = [[] for _ in spotters]
    rng, samples = np.random.default_rng(0), 0
    for piece in pieces:
        lead = RATE_HZ // 2 + int(rng.integers(RATE_HZ // 2))  # at any phase to the hop
        found, _ = listen_all(spotters, [np.pad(piece, (lead, 0))])
        for detections, own in zip(heard, found, strict=True):
            detections += [replace(one, time=one.time + (samples - lead) / RATE_HZ) for one in own]
        samples += len(piece)
    return heard, samples / RATE_HZ / 3600


def match(spoken: list[Spoken], detections: Sequence[Detection]) -> Outcome:
    """Each word takes the first event of its label in its time. Any other event is an extra."""
    delays_s: list[float | None] = [None] * len(spoken)
    starts_s = np.array([word.start_s for word in spoken])
    extras = 0
    for found in detections:
        latest = int(np.searchsorted(starts_s, found.time, "right"))
        for index in range(max(0, latest - 2), latest):
            word = spoken[index]
            in_time = found.time <= word.end_s + GRACE_S
            if in_time and found.label == word.clip.word and delays_s[index] is None:
                delays_s[index] = found.time - word.word_end_s
                break
        else:
            extras += 1
    return Outcome(spoken, delays_s, extras)


def sample(clips: Sequence[Clip], most: int, seed: int = 0) -> list[Clip]:
    chosen = np.random.default_rng(seed).permutation(len(clips))[:most]
    return [clips[index] for index in sorted(chosen)]
