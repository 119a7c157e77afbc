"""Push days of audio through one Spotter. Fails if memory grows or any detection changes.

The audio is one minute played over and over, so every lap must give the first one's words, with
the same scores, at the same sample. Seven days is past 2**33 samples.
"""

import argparse
import mmap
import sys
import time
from pathlib import Path

import numpy as np

import kws
from kws.audio.files import DEMO
from kws.frontend import RATE_HZ

LAP_SAMPLES = 60 * RATE_HZ
LAPS_PER_DAY = 24 * 60
CHUNK_SAMPLES = 1280
MOST_GROWTH_MIB = 1.0


def one_minute() -> np.ndarray:
    audio = np.random.default_rng(0).normal(0, 0.001, LAP_SAMPLES)
    words = kws.read_file(DEMO)
    audio[5 * RATE_HZ :][: len(words)] += words
    return (audio * 32767).astype(np.int16)


def resident_mib() -> float:
    """Now, since the peak of the set-up would hide a slow leak."""
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=7)
    laps = max(2, round(parser.parse_args().days * LAPS_PER_DAY))
    chunks = np.split(one_minute(), LAP_SAMPLES // CHUNK_SAMPLES)
    spotter = kws.Spotter(sensitivity=1)

    def lap(number: int) -> list[tuple[str, float, int]]:
        found = [detection for chunk in chunks for detection in spotter.feed(chunk)]
        return [(d.label, d.score, round(d.time * RATE_HZ) - number * LAP_SAMPLES) for d in found]

    if not (first := lap(0)):
        sys.exit("nothing was heard in the first minute")
    start_mib, start_s = resident_mib(), time.process_time()
    for number in range(1, laps):
        if (found := lap(number)) != first:
            sys.exit(f"minute {number} gave {found}, not {first}")
        if number % LAPS_PER_DAY == 0:
            print(f"day {number // LAPS_PER_DAY}: {resident_mib():.1f} MiB", file=sys.stderr)
    cpu_s, growth_mib = time.process_time() - start_s, resident_mib() - start_mib
    print(
        f"{laps / LAPS_PER_DAY:.2f} days in {cpu_s:.0f} s of CPU; "
        f"{laps * len(first)} detections, each at its exact sample with its first score; "
        f"memory grew by {growth_mib:.2f} MiB"
    )
    if growth_mib > MOST_GROWTH_MIB:
        sys.exit("memory grew")


if __name__ == "__main__":
    main()
