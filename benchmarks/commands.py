"""Time and peak memory of the commands: python benchmarks/commands.py DATA [NAME...]

Each runs on a small input and on one far larger than usual, both made from DATA's speech_commands/
and speech/train. It prints a Markdown table, and needs 5 GB of temporary space.
"""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import soundfile

from kws.data import corpus
from kws.frontend import RATE_HZ

FEED = """
import kws
spotter = kws.Spotter()
for block in kws.stream_file("speech.wav"):
    for start in range(0, len(block), 1280):
        spotter.feed(block[start : start + 1280])
"""
FIXED = {
    "--help": "--help",
    "info": "info",
    "export": "export --target c --out c --force",
    "bench": "bench",
}
GROWING = {
    "listen": "listen --input speech.wav",
    "Spotter.feed": None,
    "firmware": "firmware c --input speech.wav",
    "classify": "classify clips",
    "evaluate": "evaluate clips --speech speech",
    "compare": "compare clips --models logistic --protocols holdout --folds 1",
    "calibrate": "calibrate default clips --speech speech --out calibrated.kws",
    "train": "train clips --words {words} --speech speech --epochs 1 --max-loss 100 --out new.kws",
    "learn": "learn takes --out learned.kws",
}


@dataclass(frozen=True)
class Size:
    hours: float
    clips: int
    words: int  # to train
    learned_words: int
    takes: int  # of each


SMALL, LARGE = Size(0.1, 1000, 10, 1, 10), Size(10, 100_000, 35, 35, 100)


def lay_out(data: Path, size: Size, folder: Path) -> str:
    """Returns the words to train. Clips are repeated under other speakers' names to make enough."""
    (folder / "speech").mkdir(parents=True)
    with soundfile.SoundFile(folder / "speech.wav", "w", RATE_HZ, 1) as speech:
        for _, samples in corpus.readable(
            itertools.cycle(corpus.audio_files(data / "speech/train"))
        ):
            speech.write(samples)
            if speech.tell() >= size.hours * 3600 * RATE_HZ:
                break
    (folder / "speech/speech.wav").symlink_to(folder / "speech.wav")

    clips = corpus.find_clips(data / "speech_commands")
    clips = [clip for clip in clips if clip.split == corpus.TRAIN]
    words = list(dict.fromkeys([*corpus.COMMANDS, *(clip.word for clip in clips)]))
    for number, word in enumerate(words):
        paths = [clip.path.resolve() for clip in clips if clip.word == word]
        wanted = {
            "clips": (itertools.cycle(paths), size.clips // len(words)),
            "takes": (paths, size.takes * (number < size.learned_words)),
        }
        for name, (sources, count) in wanted.items():
            for index, path in enumerate(itertools.islice(sources, count)):
                (folder / name / word).mkdir(parents=True, exist_ok=True)
                (folder / name / word / f"{index // len(paths)}{path.name}").symlink_to(path)
    return ",".join(words[: size.words])


def cost(arguments: list[str], folder: Path) -> list[str]:
    # GNU time starts it, because a child's peak memory would begin at this process's.
    command = ["time", "-f", "%M", "-o", "peak", sys.executable, *arguments]
    started = time.monotonic()
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    took_s = time.monotonic() - started
    if done.returncode:
        sys.exit(f"{' '.join(arguments)} failed: {done.stderr.decode()}")
    peak_mb = int((folder / "peak").read_text()) * 1024 / 1e6
    return [f"{took_s:.{2 if took_s < 10 else 0}f} s", f"{peak_mb:,.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="the commands to run; default: all")
    args = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"

    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    row("command", "small", "memory", "large", "memory")
    row("---", *["---:"] * 4)
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        folders = [Path(scratch, "small"), Path(scratch, "large")]
        words = [*map(lay_out, [args.data] * 2, (SMALL, LARGE), folders)]
        for folder in folders:
            cost(["-m", "kws", *FIXED["export"].split()], folder)  # for `firmware` to run
        for name, line in (FIXED | GROWING).items():
            if args.names and name not in args.names:
                continue
            cells = []
            for folder, chosen in list(zip(folders, words, strict=True))[: 1 + (name in GROWING)]:
                given = ["-m", "kws", *line.format(words=chosen).split()] if line else ["-c", FEED]
                cells += cost(given, folder)
            row(f"`{name}`", *[*cells, "", ""][:4])


if __name__ == "__main__":
    main()
