"""Push days of audio through a Spotter. Fails if memory grows or any detection changes.

The audio is one minute played over and over, so every lap must give the first one's words, with
the same scores, and its changes of arming, at the same sample. Seven days is past 2**33 samples.
"""

import argparse
import mmap
import sys
import time
from pathlib import Path

import numpy as np
from running_speech import synthesized

import kws
from kws.audio.files import DEMO
from kws.events import ArmingChange
from kws.frontend import RATE_HZ

LAP_SAMPLES = 60 * RATE_HZ
LAPS_PER_DAY = 24 * 60
CHUNK_SAMPLES = 1280
MOST_GROWTH_MIB = 1.0

WAKE, COMMAND = "hey computer", "turn on the lights"
LINEUPS = {
    "default": {},
    "typed wake word": {"model": "default", "keywords": [COMMAND], "wake": WAKE},
    "trained wake word": {"model": "default", "keywords": [COMMAND], "wake": "yes"},
}


def one_minute() -> np.ndarray:
    audio = np.random.default_rng(0).normal(0, 0.001, LAP_SAMPLES)
    wake, command, words = synthesized(WAKE), synthesized(COMMAND), kws.read_file(DEMO)
    # The last command comes when nothing has armed it.
    for start_s, sound in (5, wake), (6.5, command), (9, words), (18, command), (45, command):
        audio[round(start_s * RATE_HZ) :][: len(sound)] += sound / 2
    return (audio * 32767).astype(np.int16)


def allocated_mib() -> float:
    """Now, since the peak of the set-up would hide a slow leak.

    So would the pages of mapped files, which Linux takes back when it likes: they are left out.
    """
    _, resident, shared, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - shared) * mmap.PAGESIZE / 2**20


def soak(name: str, laps: int) -> None:
    chunks = np.split(one_minute(), LAP_SAMPLES // CHUNK_SAMPLES)
    spotter, changes = kws.Spotter(sensitivity=1, **LINEUPS[name]), list[ArmingChange]()
    spotter.watch_arming(changes.append)

    def lap(number: int) -> list[tuple[str, float, int]]:
        changes.clear()
        events = [(d.label, d.score, d.time) for chunk in chunks for d in spotter.feed(chunk)]
        events += [("@armed", armed.armed, armed.time) for armed in changes]
        return [(*what, round(at * RATE_HZ) - number * LAP_SAMPLES) for *what, at in events]

    first = lap(0)
    expected = {*spotter.wake_words, COMMAND, "@armed"} if spotter.wake_words else {"yes"}
    if missing := expected - {label for label, *_ in first}:
        sys.exit(f"{name}: the first minute gave {first}, without {missing}")
    start_mib, start_s = allocated_mib(), time.process_time()
    for number in range(1, laps):
        if (found := lap(number)) != first:
            sys.exit(f"{name}: minute {number} gave {found}, not {first}")
        if number % LAPS_PER_DAY == 0:
            print(f"day {number // LAPS_PER_DAY}: {allocated_mib():.1f} MiB", file=sys.stderr)
    cpu_s, growth_mib = time.process_time() - start_s, allocated_mib() - start_mib
    print(
        f"{name}: {laps / LAPS_PER_DAY:.2f} days in {cpu_s:.0f} s of CPU; "
        f"{laps * len(first)} events, each at its exact sample with its first score; "
        f"memory grew by {growth_mib:.2f} MiB",
        flush=True,
    )
    if growth_mib > MOST_GROWTH_MIB:
        sys.exit("memory grew")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=float, default=7)
    parser.add_argument("--lineups", nargs="+", choices=LINEUPS, default=list(LINEUPS))
    args = parser.parse_args()
    for name in args.lineups:
        soak(name, max(2, round(args.days * LAPS_PER_DAY)))


if __name__ == "__main__":
    main()
