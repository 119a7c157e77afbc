"""`kws learn` on real wake words, beside pymicro-wakeword: python benchmarks/wake_words.py DATA

DATA holds wake_words/, speech/ and noise/, each with train/ and test/. Prints a Markdown table.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from peer_events import micro_wakeword_hears

from kws import Detection, Spotter
from kws.data import corpus
from kws.evaluation import conditions, streams
from kws.frontend import RATE_HZ

Hear = Callable[[Iterable[np.ndarray]], list[Detection]]


def kws_hears(model: Path, word: str, audio: Iterable[np.ndarray]) -> list[Detection]:
    return [replace(found, label=word) for found in streams.listen(Spotter(model), audio)[0]]


def measure(hear: Hear, word: str, data: Path) -> list[str]:
    def sounds(name: str) -> list[np.ndarray]:
        return [samples for _, samples in corpus.readable(corpus.audio_files(data / name))]

    clips = corpus.find_clips(data / "wake_words/test")
    own, others = (
        [clip for clip in clips if (clip.word == word) == same] for same in (True, False)
    )
    cells = []
    for condition in (conditions.quiet, conditions.noisy(sounds("noise/test"), 10)):
        stream = streams.WordStream(own, condition)
        found = hear(stream)
        cells.append(f"{len(streams.match(stream.spoken, found).caught) / len(own):.1%}")
    speech = sounds("speech/test")
    false_accepts, hours = len(hear(speech)), sum(map(len, speech)) / RATE_HZ / 3600
    confused = len(hear(streams.WordStream(others)))
    return [
        *cells,
        f"{false_accepts / hours:.1f} ({false_accepts})",
        f"{confused / len(others):.1%}",
    ]


def arguments(source: str, word: str, data: Path, folder: Path) -> list[object]:
    if source == "text":
        return ["--say", word.replace("_", " ")]
    takes = corpus.audio_files(data / "wake_words/train" / word)
    (folder / word).mkdir()
    for index in np.random.default_rng(1).permutation(len(takes))[
        : 10 if source == "ten" else None
    ]:
        (folder / word / takes[index].name).symlink_to(takes[index].resolve())
    if source == "ten":
        return [folder]
    return [
        folder,
        "--speech",
        data / "speech",
        "--noise",
        data / "noise",
        "--false-accepts-per-hour",
        0.5,
    ]


def main() -> None:
    sources = {"all": "all takes, speech and noise", "ten": "10 takes", "text": "text alone"}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", nargs="+", choices=[*sources, "peer"], default=[*sources, "peer"])
    args = parser.parse_args()

    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    row("word", "learned from", "quiet", "noisy", "false accepts an hour", "other words", "time")
    row(*["---"] * 7)
    for source in (name for name in args.rows if name in sources):
        for word in corpus.word_folders(args.data / "wake_words/train").values():
            with tempfile.TemporaryDirectory() as name:
                model, started = Path(name, "model.kws"), time.monotonic()
                given = [*arguments(source, word, args.data, Path(name)), "--out", model]
                command = [sys.executable, "-m", "kws", "learn", *map(str, given)]
                subprocess.run(command, check=True, stdout=sys.stderr)
                took = f"{time.monotonic() - started:.0f} s"
                cells = measure(partial(kws_hears, model, word), word, args.data)
            row(word.replace("_", " "), sources[source], *cells, took)
    if "peer" in args.rows:
        cells = measure(micro_wakeword_hears, "alexa", args.data)
        row("alexa", "pymicro-wakeword's own model", *cells, "")


if __name__ == "__main__":
    main()
