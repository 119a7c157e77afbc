"""Real-time Wyoming streams into one `kws serve` that is held to one core. Linux only."""

import argparse
import asyncio
import io
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from wyoming.audio import AudioChunk, AudioStart
from wyoming.event import async_read_event, async_write_event, write_event
from wyoming.ping import Ping
from wyoming.wake import Detection

import kws
from kws.audio.files import DEMO
from kws.bench.startup import peak_memory_mb
from kws.frontend import RATE_HZ

LONGEST_LAG_S = 1.0
HOP_S = 0.5

Heard = list[tuple[str | None, int | None]]  # label, and milliseconds into the stream


def framing(chunk_bytes: int) -> list[bytes]:
    """The header and the data that wyoming writes before each chunk, in a segment each.

    Encoding them afresh, one client process could not keep 300 streams in real time.
    """
    write_event(AudioChunk(RATE_HZ, 2, 1, bytes(chunk_bytes)).event(), written := io.BytesIO())
    return written.getvalue()[:-chunk_bytes].splitlines(keepends=True)


async def stream(port: int, chunks: np.ndarray, offset_s: float, lags_s: list[float]) -> Heard:
    await asyncio.sleep(offset_s)
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    await async_write_event(AudioStart(RATE_HZ, 2, 1).event(), writer)
    before, start_s = framing(chunks[0].nbytes), time.monotonic()

    async def send() -> None:
        for count, chunk in enumerate(chunks, 1):
            await asyncio.sleep(start_s + count * len(chunk) / RATE_HZ - time.monotonic())
            for segment in (*before, chunk.tobytes()):
                writer.write(segment)
        await async_write_event(Ping().event(), writer)

    sending, heard = asyncio.create_task(send()), Heard()
    while (event := await async_read_event(reader)) and Detection.is_type(event.type):
        heard.append((event.data["name"], event.data["timestamp"]))
        lags_s.append(time.monotonic() - start_s - event.data["timestamp"] / 1000)
    await sending
    writer.close()
    return heard


def cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--chunk-ms", type=int, default=10)
    parser.add_argument("--keyword", action="append", default=[], help="in place of `default`")
    args = parser.parse_args()
    chunk = args.chunk_ms * RATE_HZ // 1000
    shape = args.seconds * RATE_HZ // chunk, chunk
    words = (kws.read_file(DEMO) * 32767).astype("<i2")
    recordings = [np.resize(np.roll(words, 997 * n), shape) for n in range(args.streams)]
    command = [sys.executable, "-m", "kws", "serve", "--port=0", "--sensitivity=1"]
    command.append(f"--max-connections={args.streams}")
    command += [f"--keyword={text}" for text in args.keyword]
    cores = sorted(os.sched_getaffinity(0))
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            os.sched_setaffinity(server.pid, cores[-1:])
            os.sched_setaffinity(0, cores[:-1] or cores)
            assert server.stderr
            serving = next(line for line in server.stderr if "serving on" in line)
            port, lags_s, idle_s = int(serving.rpartition(":")[2]), [], cpu_s(server.pid)
            # Satellites are not in step with one another.
            offsets_s = np.linspace(0, HOP_S, args.streams, endpoint=False)
            heard = await asyncio.gather(
                *(stream(port, *each, lags_s) for each in zip(recordings, offsets_s, strict=True))
            )
            share = (cpu_s(server.pid) - idle_s) / args.seconds
            memory_mb = peak_memory_mb(server.pid)
        finally:
            server.terminate()

    if not lags_s:
        sys.exit("no word was heard: the streams say yes, left, down and stop")
    spotter, same = kws.Spotter(keywords=args.keyword, sensitivity=1), 0
    for audio, served in zip(recordings, heard, strict=True):
        spotter.reset()
        same += served == [(d.label, round(1000 * d.time)) for d in spotter.feed(audio.ravel())]
    lag_s = np.quantile(lags_s, 0.99)
    print(
        f"{args.streams} streams in {args.chunk_ms} ms chunks: {share:.0%} of one core and "
        f"{memory_mb:.0f} MB; "
        f"{len(lags_s)} detections, 99% within {lag_s:.2f} s of their audio; "
        f"{same} streams the same as alone"
    )
    if same < args.streams or lag_s > LONGEST_LAG_S:
        sys.exit(1)


if __name__ == "__main__":
    asyncio.run(main())
