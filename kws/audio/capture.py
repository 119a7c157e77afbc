"""A thread that keeps a PortAudio stream open through unplugging and sound-server failures.

Any call into PortAudio can hang while a sound server is frozen, so they are all made here, and the
thread that reads the audio stays free to stop.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from kws.audio import devices
from kws.audio.convert import check_channel
from kws.audio.devices import Device, Unavailable
from kws.frontend import RATE_HZ
from kws.native_stderr import native_stderr_hidden

log = logging.getLogger(__name__)

BLOCK_S = 0.1  # one tick of the window grid; shorter blocks only add wake-ups
BACKLOG_S = 3.0
_BACKLOG_BLOCKS = round(BACKLOG_S / BLOCK_S)
# Room, not delay. PortAudio splits this plus a block into four periods: with a period per block
# it wakes least, and it does not lose the overflow flag between the parts of a block.
_DRIVER_BUFFER_S = 3 * BLOCK_S
_STALL_S = 1.5
_FIRST_RETRY_S, _LONGEST_RETRY_S = 0.25, 2.0
_CLOSE_S = 0.25
# Ctrl-C does not end a wait if another thread receives it. Longer than a spotter lets us sleep.
_SIGNAL_CHECK_S = 0.9

_stream_list = threading.Lock()  # PortAudio does not guard its own


class StreamFormat(NamedTuple):
    """What a device agreed to."""

    name: str
    rate_hz: int
    channels: int

    def __str__(self) -> str:
        layout = {1: "mono", 2: "stereo"}.get(self.channels, f"{self.channels} channels")
        return f"{self.name} ({self.rate_hz} Hz, {layout})"


class Block(NamedTuple):
    format: StreamFormat
    data: bytes  # interleaved float32
    muted: bool


class Capture:
    def __init__(self, device: str | None, wait: bool, channel: int | None) -> None:
        self.format: StreamFormat | None = None
        self.mutes: set[object] = set()  # one for each reason to be muted
        self.dropouts = 0
        self._device, self._wait, self._channel = device, wait, channel
        self._blocks: deque[Block] = deque(maxlen=_BACKLOG_BLOCKS)
        self._wanted = 1
        self._was_muted = self._flowing = False
        self._error: Exception | None = None
        self._lock = threading.Lock()
        # In place of a Condition, whose Python is slow when the caches have gone cold.
        self._alarm: SimpleQueue[None] = SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="kws capture", daemon=True)

    @property
    def closed(self) -> bool:
        return self._closing.is_set()

    def start(self) -> None:
        with self._lock:
            if not (self._thread.ident or self.closed):
                self._thread.start()

    def opened(self, timeout_s: float = math.inf) -> bool:
        """Wait for the first stream."""
        deadline = time.monotonic() + timeout_s
        while not (self.format or self.closed) and time.monotonic() < deadline:
            self._sleep()
        if self._error:
            raise self._error
        return self.format is not None

    def take(self, at_least: int) -> list[Block]:
        """Every waiting block, once there are `at_least` or it is closed."""
        self._wanted = min(at_least, _BACKLOG_BLOCKS // 2)
        while len(self._blocks) < self._wanted:
            if self.closed:
                if self._error:
                    raise self._error
                break
            self._sleep()
        with self._lock:
            blocks = [*self._blocks]
            self._blocks.clear()
        return blocks

    def close(self) -> None:
        self._closing.set()
        self._wake_reader()
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(_CLOSE_S)
            if self._thread.is_alive():
                devices.abandon()

    def _sleep(self) -> None:
        with suppress(Empty):
            self._alarm.get(timeout=_SIGNAL_CHECK_S)

    def _wake_reader(self) -> None:
        if self._alarm.empty():
            self._alarm.put(None)

    def _run(self) -> None:
        try:
            self._keep_open()
        except Exception as error:
            self._fail(error)

    def _keep_open(self, problem: str = "") -> None:
        retry_s = _FIRST_RETRY_S
        while True:
            try:
                stream = self._open()
            except Unavailable as error:
                if not self._wait:
                    raise
                if problem != (problem := str(error)):
                    log.warning("waiting, because %s", problem)
            else:
                retry_s, problem = _FIRST_RETRY_S, ""
                self._watch()
                with _stream_list:
                    stream.close()
            if self._closing.wait(retry_s):
                return
            retry_s = min(2 * retry_s, _LONGEST_RETRY_S)
            if not devices.rescan():
                self._relay(problem)
                return

    def _relay(self, problem: str) -> None:
        """Carry on in a process that has PortAudio to itself."""
        from kws.audio import relay

        job = partial(_Relayed.serve, self._device, self._channel, self.format, problem)
        relay.run(job, lambda message: self._add(*message), self._closing)

    def _open(self) -> Any:
        device = devices.choose(devices.microphones(), self._device)
        check_channel(self._channel, device.channels)
        sounddevice = devices.portaudio()
        for rate_hz in dict.fromkeys((RATE_HZ, device.rate_hz, 48_000)):
            try:
                return self._start(device, rate_hz)
            except sounddevice.PortAudioError as error:
                reason = error.args[0]
        raise Unavailable(
            f"{device.name!r} cannot be opened ({reason}): close any program that keeps it busy, "
            "or choose another from `kws devices`"
        )

    def _start(self, device: Device, rate_hz: int) -> Any:
        # Asked for one channel, a stereo device gives its left, which may be the dead one.
        channels = min(max(2, self._channel or 0), device.channels)
        stream_format = StreamFormat(device.name, rate_hz, channels)
        with _stream_list, native_stderr_hidden():
            stream = devices.portaudio().RawInputStream(
                device=device.index,
                samplerate=rate_hz,
                channels=stream_format.channels,
                dtype="float32",
                blocksize=round(BLOCK_S * rate_hz),
                latency=_DRIVER_BUFFER_S,
                callback=partial(self._copy, stream_format),
            )
        reopened = self.format is not None
        stream.start()
        if reopened:
            log.info("reopened %s", stream_format)
        self.format = stream_format
        self._wake_reader()
        return stream

    def _copy(self, layout: StreamFormat, data: Any, _frames: int, _time: Any, status: Any) -> None:
        """On PortAudio's thread."""
        self._add(Block(layout, data[:], False), status.input_overflow)

    def _add(self, block: Block, overflowed: bool) -> None:
        # The block in which muting ends began while it was on.
        muted = bool(self.mutes)
        if muted or self._was_muted:
            block = block._replace(data=bytes(len(block.data)), muted=True)
        self._was_muted = muted
        blocks = self._blocks
        with self._lock:
            if overflowed or (len(blocks) == _BACKLOG_BLOCKS and not blocks[0].muted):
                self.dropouts += 1
            blocks.append(block)
        self.format, self._flowing = block.format, True
        if len(blocks) >= self._wanted:
            self._wake_reader()

    def _watch(self) -> None:
        """Until the audio stops or we close. A frozen server's stream still says it is active."""
        self._flowing = True  # a device may be slow to start
        while not self._closing.wait(_STALL_S):
            if not self._flowing:
                problem = f"{self.format} stopped sending audio"
                if self._wait:
                    log.warning("%s; reopening it", problem)
                else:
                    self._fail(Unavailable(f"{problem}: check its cable and the sound server"))
                return
            self._flowing = False

    def _fail(self, error: Exception) -> None:
        """Have it raised in the reader, which must not go deaf unawares."""
        self._error = error
        self._closing.set()
        self._wake_reader()


class _Relayed(Capture):
    """The child's side of `Capture._relay`."""

    _send: Callable[[object], None]

    @classmethod
    def serve(
        cls,
        device: str | None,
        channel: int | None,
        last_format: StreamFormat | None,
        problem: str,
        send: Callable[[object], None],
    ) -> None:
        devices.claim()
        capture = cls(device, True, channel)
        capture.format, capture._send = last_format, send
        capture._keep_open(problem)

    def _add(self, block: Block, overflowed: bool) -> None:
        self._send((block, overflowed))
        self._flowing = True
