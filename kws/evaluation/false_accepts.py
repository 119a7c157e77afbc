"""Events on speech and on sounds that hold no keyword."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from kws.arrays import Floats
from kws.errors import KwsError
from kws.evaluation import contexts, streams
from kws.evaluation.estimates import Estimate, rate
from kws.evaluation.evaluation_set import EvaluationSet, file_blocks, sampled
from kws.evaluation.streams import Heard
from kws.events import Detection
from kws.frontend import RATE_HZ
from kws.spotter import Spotter

log = logging.getLogger(__name__)

TITLES = {
    "speech": "false accepts an hour",
    "remarks": "false accepts an hour on remarks",
    "noise": "events an hour on noise",
    "music": "events an hour on music",
    "sounds": "events an hour on sounds",
}
_TALK_BLOCKS = 200  # at most, of about 4 s
_BEFORE_SOUND_SAMPLES = 3 * RATE_HZ
_SHORTEST_REMARK_SAMPLES, _LONGEST_REMARK_SAMPLES = RATE_HZ, 5 * RATE_HZ // 2
_PAUSE_SAMPLES = RATE_HZ // 20


@dataclass(frozen=True)
class FalseAccepts:
    events: list[Detection]
    hours: float

    @property
    def per_hour(self) -> Estimate:
        return rate(len(self.events), self.hours)


def on_everything(
    spotters: Sequence[Spotter], audio: EvaluationSet
) -> tuple[list[dict[str, FalseAccepts]], list[Floats]]:
    """Each spotter's, by the keys of `TITLES`, and an even sample of the speech that passed."""
    talk: list[Floats] = []
    heard = {}
    if audio.speech:
        log.info("streaming the running speech")
        blocks = (block for _, block in file_blocks(audio.speech))
        passing = sampled(blocks, talk, lambda: len(talk) == _TALK_BLOCKS)
        heard["speech"] = _checked(streams.listen_all(spotters, passing), "speech")
        log.info("streaming the speech as short remarks")
        heard["remarks"] = streams.listen_apart(spotters, remarks(audio.running_speech()))
    for kind, paths in audio.played_alone.items():
        log.info("streaming the %s alone", kind)
        heard[kind] = _checked(_on_sounds(spotters, paths), kind)
    each = [
        {kind: FalseAccepts(events[index], hours) for kind, (events, hours) in heard.items()}
        for index in range(len(spotters))
    ]
    return each, talk


def _checked(heard: Heard, option: str) -> Heard:
    if not heard[1]:
        raise KwsError(f"no file of --{option} can be read: see the list above")
    return heard


def remarks(speech: Iterable[Floats]) -> Iterator[Floats]:
    """All of it, in pieces of 1 to 2.5 s. Each ends where it is quietest, to keep words whole."""
    held = np.zeros(0, np.float32)
    for block in speech:
        held = np.concatenate([held, block])
        while len(held) >= _LONGEST_REMARK_SAMPLES:
            ends = held[_SHORTEST_REMARK_SAMPLES:_LONGEST_REMARK_SAMPLES]
            quietest = int(ends.reshape(-1, _PAUSE_SAMPLES).var(axis=1).argmin())
            end = _SHORTEST_REMARK_SAMPLES + quietest * _PAUSE_SAMPLES + _PAUSE_SAMPLES // 2
            yield contexts.faded(held[:end])
            held = held[end:]
    if len(held):
        yield contexts.faded(held)


def played(audio: EvaluationSet, kind: str) -> Iterator[tuple[Path | None, Floats]]:
    """The stream in which the events of `kind` were timed, once more."""
    if kind in audio.played_alone:
        return _after_silence(audio.played_alone[kind], logging.DEBUG)
    return file_blocks(audio.speech, logging.DEBUG)


def _after_silence(paths: Iterable[Path], level: int) -> Iterator[tuple[Path | None, Floats]]:
    silence = np.zeros(_BEFORE_SOUND_SAMPLES, np.float32)
    for _, blocks in groupby(file_blocks(paths, level), lambda pair: pair[0]):
        yield None, silence
        yield from blocks


def _on_sounds(spotters: Sequence[Spotter], paths: Sequence[Path]) -> Heard:
    """The silence does not count towards the hours."""
    lengths = []

    def audio() -> Iterator[Floats]:
        for path, block in _after_silence(paths, logging.WARNING):
            if path:
                lengths.append(len(block))
            yield block

    heard, _ = streams.listen_all(spotters, audio())
    return heard, sum(lengths) / RATE_HZ / 3600
