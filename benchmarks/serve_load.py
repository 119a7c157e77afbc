"""Real-time Wyoming streams into one `kws serve` that is held to one core. Linux only."""

import argparse
import asyncio
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from wyoming.audio import AudioChunk, AudioStart
from wyoming.client import AsyncTcpClient
from wyoming.ping import Ping
from wyoming.wake import Detection

import kws
from kws.audio.files import DEMO
from kws.frontend import RATE_HZ

LONGEST_LAG_S = 1.0

Heard = list[tuple[str | None, int | None]]  # label, and milliseconds into the stream


async def stream(port: int, audio: np.ndarray, chunk: int, lags_s: list[float]) -> Heard:
    async with AsyncTcpClient("127.0.0.1", port) as client:
        await client.write_event(AudioStart(RATE_HZ, 2, 1).event())
        start_s = time.monotonic()

        async def send() -> None:
            for at in range(0, len(audio), chunk):
                await asyncio.sleep(start_s + (at + chunk) / RATE_HZ - time.monotonic())
                piece = AudioChunk(RATE_HZ, 2, 1, audio[at : at + chunk].tobytes())
                await client.write_event(piece.event())
            await client.write_event(Ping().event())

        sending, heard = asyncio.create_task(send()), Heard()
        while (event := await client.read_event()) and Detection.is_type(event.type):
            heard.append((event.data["name"], event.data["timestamp"]))
            lags_s.append(time.monotonic() - start_s - event.data["timestamp"] / 1000)
        await sending
    return heard


def cpu_s(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=100)
    parser.add_argument("--seconds", type=int, default=15)
    parser.add_argument("--chunk-ms", type=int, default=10)
    args = parser.parse_args()
    words = (kws.read_file(DEMO) * 32767).astype("<i2")
    recordings = [
        np.resize(np.roll(words, 997 * n), args.seconds * RATE_HZ) for n in range(args.streams)
    ]
    command = [sys.executable, "-m", "kws", "serve", "--port=0", "--sensitivity=1"]
    command.append(f"--max-connections={args.streams}")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            os.sched_setaffinity(server.pid, {max(os.sched_getaffinity(0))})
            assert server.stderr
            port = int(server.stderr.readline().rpartition(":")[2])
            chunk, lags_s, idle_s = args.chunk_ms * RATE_HZ // 1000, [], cpu_s(server.pid)
            heard = await asyncio.gather(*(stream(port, a, chunk, lags_s) for a in recordings))
            share = (cpu_s(server.pid) - idle_s) / args.seconds
        finally:
            server.terminate()

    spotter, same = kws.Spotter(sensitivity=1), 0
    for audio, served in zip(recordings, heard, strict=True):
        spotter.reset()
        same += served == [(d.label, round(1000 * d.time)) for d in spotter.feed(audio)]
    lag_s = np.quantile(lags_s, 0.99)
    print(
        f"{args.streams} streams in {args.chunk_ms} ms chunks: {share:.0%} of one core; "
        f"{len(lags_s)} detections, 99% within {lag_s:.2f} s of their audio; "
        f"{same} streams the same as alone"
    )
    if same < args.streams or lag_s > LONGEST_LAG_S:
        sys.exit(1)


if __name__ == "__main__":
    asyncio.run(main())
