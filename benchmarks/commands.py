"""Time and peak memory of the commands: python benchmarks/commands.py DATA [NAME...]

Each runs on a small input and on one far larger than usual, both made from DATA's speech_commands/
and speech/train. It prints a Markdown table, and needs 5 GB of temporary space.
"""

import argparse
import itertools
import os
import random
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import soundfile

from kws.data import corpus
from kws.frontend import RATE_HZ
from kws.phones.lexicon import Lexicon

PROGRAM = """
import kws
keywords, wake = open("keywords.txt").read().splitlines(), "hey computer"
spotter = kws.Spotter{}
"""
FEED = """
for block in kws.stream_file("speech.wav"):
    for start in range(0, len(block), 1280):
        spotter.feed(block[start : start + 1280])
"""
PROGRAMS = {
    "Spotter.feed": PROGRAM.format("()") + FEED,
    "Spotter typed": PROGRAM.format("(keywords=keywords)"),
    "Spotter.feed typed": PROGRAM.format("(keywords=keywords)") + FEED,
    "Spotter.feed wake": PROGRAM.format('("default", keywords=keywords, wake=wake)') + FEED,
}
FIXED = {
    "--help": "--help",
    "info": "info",
    "export": "export --target c --out c --force",
    "bench": "bench",
}
WAKE = "--model default {keywords} --wake 'hey computer'"
GROWING = {
    "listen": "listen --input speech.wav",
    "listen typed": "listen --input speech.wav {keywords}",
    "listen wake": f"listen --input speech.wav {WAKE}",
    "firmware": "firmware c --input speech.wav",
    "classify": "classify clips",
    "evaluate": "evaluate clips --speech speech",
    "evaluate typed": "evaluate takes --speech speech {taken}",
    "compare": "compare clips --models logistic --protocols holdout --folds 1",
    "calibrate": "calibrate default clips --speech speech --out calibrated.kws",
    "train": "train clips --words {words} --speech speech --epochs 1 --max-loss 100 --out new.kws",
    "learn": "learn takes --out learned.kws",
    "learn fine-tuned": "learn takes --fine-tune --speech speech --out tuned.kws",
    "listen learned": "listen --input speech.wav --model learned.kws",
    "export typed": f"export --target c --out typed --force {WAKE}",
    "export esphome": f"export --target esphome --out esphome --force {WAKE}",
    "export web": f"export --target web --out web --force {WAKE}",
}
MAKES_INPUT = {"firmware": "export", "listen learned": "learn"}


@dataclass(frozen=True)
class Size:
    hours: float
    clips: int
    words: int  # to train
    learned_words: int
    takes: int  # of each
    keywords: int  # typed


SMALL, LARGE = Size(0.1, 1000, 10, 1, 10, 3), Size(10, 100_000, 35, 35, 100, 200)


def lay_out(data: Path, size: Size, folder: Path) -> dict[str, str]:
    """Returns what GROWING lacks. Clips are repeated under other speakers' names to make enough."""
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

    dictionary, draw = [*filter(str.isalpha, Lexicon().words())], random.Random(0)
    keywords = [" ".join(draw.sample(dictionary, 2)) for _ in range(size.keywords)]
    (folder / "keywords.txt").write_text("\n".join(keywords))
    return {
        "words": ",".join(words[: size.words]),
        "keywords": shlex.join(f"--keyword={text}" for text in keywords),
        "taken": shlex.join(f"--keyword={word}" for word in words[: size.learned_words]),
    }


def python_arguments(name: str, blanks: dict[str, str]) -> list[str]:
    if name in PROGRAMS:
        return ["-c", PROGRAMS[name]]
    return ["-m", "kws", *shlex.split((FIXED | GROWING)[name].format(**blanks))]


def cost(arguments: list[str], folder: Path) -> list[str]:
    # GNU time starts it, because a child's peak memory would begin at this process's.
    command = ["time", "-f", "%e %U %S %M", "-o", "peak", sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(f"{' '.join(arguments)[:200]} failed: {done.stderr.decode()}")
    wall_s, user_s, system_s, peak_kib = map(float, (folder / "peak").read_text().split())
    times = (f"{took:.{2 if took < 10 else 0}f} s" for took in (wall_s, user_s + system_s))
    return [*times, f"{peak_kib * 1024 / 1e6:,.0f} MB"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", help="the commands to run; default: all")
    parser.add_argument("--small", action="store_true", help="leave out the large input")
    args = parser.parse_intermixed_args()
    known = [*FIXED, *GROWING, *PROGRAMS]
    if unknown := set(args.names) - set(known):
        parser.error(f"there is no {unknown.pop()!r}: use {', '.join(known)}")
    wanted = {*args.names, *map(MAKES_INPUT.get, args.names)} or known
    sizes = {"small": SMALL} if args.small else {"small": SMALL, "large": LARGE}
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"

    def row(*cells: str) -> None:
        print("|", " | ".join(cells), "|", flush=True)

    row("command", *(cell for size in sizes for cell in (size, "CPU", "memory")))
    row("---", *["---:"] * 3 * len(sizes))
    with tempfile.TemporaryDirectory(prefix="kws-") as scratch:
        folders = [Path(scratch, name) for name in sizes]
        blanks = [*map(lay_out, itertools.repeat(args.data), sizes.values(), folders)]
        for name in filter(wanted.__contains__, known):
            cells = []
            for folder, filling in zip(folders, blanks, strict=True):
                repeated = cells and name in FIXED and name not in MAKES_INPUT.values()
                cells += [""] * 3 if repeated else cost(python_arguments(name, filling), folder)
            row(f"`{name}`", *cells)


if __name__ == "__main__":
    main()
