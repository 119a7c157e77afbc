"""One client's conversation in the Wyoming protocol: events in, events out."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from wyoming import wake
from wyoming.audio import AudioChunk, AudioStart, AudioStop
from wyoming.event import Event
from wyoming.info import Attribution, Describe, Info, WakeModel, WakeProgram
from wyoming.ping import Ping, Pong

from kws import __version__
from kws.audio.convert import Converter
from kws.errors import KwsError
from kws.events import Detection
from kws.frontend import INT16_SCALE, RATE_HZ
from kws.spotter import Spotter

_MOST_CHANNELS = 8
_SAMPLE_BYTES = 2
_PLAIN = (RATE_HZ, _SAMPLE_BYTES, 1)


def describe(name: str, keywords: Sequence[str], language: str) -> Event:
    """Each keyword is offered as a wake word of its own. Home Assistant shows `name`."""
    by = Attribution("kws", "")
    models = [WakeModel(word, by, True, word, __version__, [language], word) for word in keywords]
    program = WakeProgram(name, by, True, "Offline keyword spotting", __version__, models)
    return Info(wake=[program]).event()


class Session:
    def __init__(self, info: Event, new_spotter: Callable[[], Spotter]) -> None:
        self._info, self._new_spotter = info, new_spotter
        self._request = wake.Detect()
        self.listening = False  # whether the client has asked for wake words, or sent audio
        self._start_stream()

    @cached_property
    def _spotter(self) -> Spotter:
        """Not made for a client that only asks what we offer."""
        return self._new_spotter()

    def spare_s(self) -> float:
        """The time before a word can come. The newest chunk may be as old as it is long."""
        if not self._chunk_bytes or self._convert:  # which may be holding audio back
            return 0
        waiting = (len(self._held) + self._chunk_bytes) // _SAMPLE_BYTES
        return (self._spotter.wanted_samples - waiting) / RATE_HZ

    def answer(self, event: Event) -> list[Event]:
        if AudioChunk.is_type(event.type):
            self.listening = True
            return self._hear(event.data, event.payload or b"")
        if Describe.is_type(event.type):
            return [self._info]
        if Ping.is_type(event.type):
            return [Pong(Ping.from_event(event).text).event()]
        if AudioStop.is_type(event.type):
            answers = self._report(self._feed_held(last=True) + self._spotter.flush())
            if not self._detected:
                answers.append(wake.NotDetected(self._request.context).event())
            self._start_stream()
            return answers
        if wake.Detect.is_type(event.type):
            self._request, self.listening = wake.Detect.from_event(event), True
            keywords = self._spotter.labels
            if self._request.names and not set(self._request.names) & set(keywords):
                raise KwsError(f"no such wake word is served here: use {', '.join(keywords)}")
        elif AudioStart.is_type(event.type):
            self.listening = True
            self._spotter.reset()
            self._start_stream()
        return []

    def _start_stream(self) -> None:
        self._layout = _PLAIN
        self._convert: Converter | None = None
        self._held, self._chunk_bytes = b"", 0
        self._timestamp_ms: int | None = None
        self._detected = False

    def _hear(self, chunk: dict[str, Any], audio: bytes) -> list[Event]:
        """From the event's own fields, which is cheaper than making an `AudioChunk` of each."""
        if (layout := (chunk["rate"], chunk["width"], chunk["channels"])) != self._layout:
            self._change_layout(*layout)
        self._timestamp_ms, self._chunk_bytes = chunk.get("timestamp"), len(audio)
        self._held += audio
        if not self._convert and len(self._held) < _SAMPLE_BYTES * self._spotter.wanted_samples:
            return []  # no word can come yet, and one long feed costs less than many short ones
        return self._report(self._feed_held())

    def _change_layout(self, rate: int, width: int, channels: int) -> None:
        if width != _SAMPLE_BYTES or not 1 <= channels <= _MOST_CHANNELS:
            raise KwsError(f"send 16-bit audio with at most {_MOST_CHANNELS} channels")
        self._feed_held()  # too little to complete a word
        self._layout, self._convert = (rate, width, channels), Converter(rate, channels)

    def _feed_held(self, last: bool = False) -> list[Detection]:
        """Part of a frame stays held. If it is the `last`, the converter gives up its audio too."""
        channels = self._layout[2]
        whole_frames = len(self._held) // (_SAMPLE_BYTES * channels)
        samples = np.frombuffer(self._held, "<i2", whole_frames * channels)
        self._held = self._held[samples.nbytes :]
        if self._convert is None:
            return self._spotter.feed(samples)
        frames = samples.reshape(-1, channels) / np.float32(INT16_SCALE)
        return self._spotter.feed(self._convert(frames, last=last))

    def _report(self, detections: list[Detection]) -> list[Event]:
        names, context = self._request.names, self._request.context
        answers = []
        for found in detections:
            if not names or found.label in names:
                # On the client's clock if it has one: it finds the audio that follows by that.
                at = round(1000 * found.time) if self._timestamp_ms is None else self._timestamp_ms
                answers.append(wake.Detection(found.label, at, context=context).event())
                self._detected = True
        return answers
