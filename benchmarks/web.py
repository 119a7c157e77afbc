"""The web export in Chromium: its size, its CPU time, and its events beside Python's."""

import argparse
import gzip
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import soxr
from agreement import BLOCK_S, Agreement

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from rigs.browser import chromium, served

from kws import Spotter
from kws.data.corpus import find_clips
from kws.evaluation.streams import WordStream, listen, sample
from kws.events import Detection
from kws.export.job import Job
from kws.export.targets import export
from kws.firmware_host.firmware import as_16_bit
from kws.frontend import RATE_HZ
from kws.lineup import line_up
from kws.model import load_window

RATES_HZ = (16000, 44100, 48000)
TYPED = ["alexa", "computer", "smart mirror", "hey toaster", "lights on"]
LOAD = """async () => {
    window.spotter = await (await import("./spotter.js")).Spotter.load();
    window.audio = new Float32Array(await (await fetch("audio.f32")).arrayBuffer());
}"""
HEAR = """(rate) => {
    const found = [], block = 0.04 * rate;
    for (let at = 0; at < audio.length; at += block) {
        found.push(...spotter.feed(audio.subarray(at, at + block), rate));
    }
    return [...found, ...spotter.flush()];
}"""


def hear(page, folder, audio, rate):
    """The module's events, and the share of a core that it takes."""
    audio.astype("<f4").tofile(folder / "audio.f32")
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    session.send("Network.setCacheDisabled", {"cacheDisabled": True})
    page.evaluate(LOAD)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu_s():
        metrics = session.send("Performance.getMetrics")["metrics"]
        return next(one["value"] for one in metrics if one["name"] == "ThreadTime")

    before = cpu_s()
    found = [Detection(**one) for one in page.evaluate(HEAR, rate)]
    return found, (cpu_s() - before) * rate / len(audio)


def row(name, model, keywords, clips, page):
    audio = as_16_bit(np.concatenate([*WordStream(clips)]))
    with tempfile.TemporaryDirectory() as temporary, served(temporary) as address:
        folder, began = Path(temporary), sum(os.times()[:4])  # with the compiler's CPU time
        export(Job(line_up(model, keywords)), "web", folder)
        cells = [name, f"{sum(os.times()[:4]) - began:.1f} s"]
        wasm = (folder / "spotter.wasm").read_bytes()
        cells += [f"{len(wasm) / 1024:.0f} KB ({len(gzip.compress(wasm)) / 1024:.0f})"]
        page.goto(address)
        for rate in RATES_HZ:
            recording = soxr.resample(audio, RATE_HZ, rate)
            found, share = hear(page, folder, recording, rate)
            spotter = Spotter(model, keywords=keywords)
            pythons, _ = listen(spotter, [soxr.resample(recording, rate, RATE_HZ)])
            near = Agreement.of(found, pythons, tolerance_s=BLOCK_S)
            cells += [f"{near.shared} of {near.events}"]
        cells += [f"{share:.1%}"]  # at the last rate
    print("|", " | ".join(cells), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds speech_commands_test and wake_words")
    parser.add_argument("--clips", type=int, default=150)
    args = parser.parse_args()
    words = load_window("default").keywords
    commands = [one for one in find_clips(args.data / "speech_commands_test") if one.word in words]
    takes = find_clips(args.data / "wake_words/test")
    shared = "events shared at 16 kHz | 44.1 kHz | 48 kHz"
    print(f"| model | export | `spotter.wasm` (gzipped) | {shared} | CPU at 48 kHz |")
    print("|---" * 7 + "|")
    with chromium() as page:
        for name in ("tiny", "default"):
            row(f"`{name}`", name, [], sample(commands, args.clips), page)
        row("Five typed keywords", None, TYPED, sample(takes, args.clips), page)
        print("Chromium", page.context.browser.version)


if __name__ == "__main__":
    main()
