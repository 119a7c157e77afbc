"""Rebuild the shipped models: python benchmarks/recipe/build.py DATA WORK [MODEL...]

DATA holds speech_commands/, speech/, noise/ and rooms/ (see docs/model-card.md). WORK keeps what is
derived from it, so the same command carries on after an interruption. Needs the `train` and
`recipe` extras and espeak-ng, and downloads two Piper voices.
"""

import argparse
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from kws.calibration.calibrate import Targets
from kws.model import SHIPPED
from kws.training.architectures import architecture
from kws.training.batches import Mix
from kws.training.corpus import COMMANDS, audio_files, word_folders
from kws.training.fit import Schedule
from kws.training.material import Sources, prepare
from kws.training.pipeline import VERSIONS, train

SCHEDULES = {"default": Schedule(epochs=210), "tiny": Schedule(epochs=90, word_loss=0.1)}
# More speech, and more noise, once the words have been learned.
FINISH_MIX = Mix(
    keywords=0.5,
    other_words=0.14,
    cut_off=0.03,
    run_together=0.09,
    speech=0.22,
    silence=0.02,
    fragments=0.4,
    noise_chance=0.7,
    lowest_snr_db=-3,
)
FINISHES = {"default": Schedule(epochs=24, learning_rate=0.0015, seed=1, mix=FINISH_MIX)}
# Read speech has a "yes" or "no" said on its own about twice an hour. A rate below that can be had
# only by missing commands.
FALSE_ACCEPTS_PER_HOUR = {"default": 3.5, "tiny": 5.0}
CREDITS = [
    "Speech Commands, by Pete Warden and its volunteer speakers (CC BY 4.0)",
    "LibriSpeech, by Panayotov, Chen, Povey and Khudanpur (CC BY 4.0)",
    "ESC-10, by Karol Piczak, from Freesound recordings (CC BY 3.0)",
    "OpenAIR room responses (public domain; Spokane Woman's Club CC BY)",
    "Speech synthesized with espeak-ng, and with the Piper voices john and ljspeech",
]
# One thread each trains more in all than two shared. glibc would hand every activation back to the
# kernel and fault it in again.
ONE_CORE = dict.fromkeys(
    ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"
)
KEEP_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**30))


def once(folder: Path, make: Callable[[Path], None]) -> Path:
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        make(partial)
        partial.rename(folder)
    return folder


def link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.symlink_to(source.resolve())


def gather(data: Path, work: Path) -> Sources:
    """Everything that training reads. No test split is among it."""
    commands = data / "speech_commands"

    def extra_words(out: Path) -> None:
        from align import cut_words
        from synthesize import synthesize

        cut_words(data / "speech/train", data / "speech/transcripts.tsv", COMMANDS, out)
        others = sorted(set(word_folders(commands).values()) - set(COMMANDS))
        synthesize(COMMANDS, others, work / "voices", out)

    def words(out: Path) -> None:
        for root in (commands, once(work / "extra", extra_words)):
            for path in root.rglob("*.*"):
                link(path, out / path.relative_to(root))

    def noise(out: Path) -> None:
        for path in audio_files(data / "noise/train"):  # names begin with the fold
            link(path, out / ("validation" if path.name[0] == "4" else "train") / path.name)

    def rooms(out: Path) -> None:
        from rooms import simulate_rooms, simulate_test_rooms

        simulate_rooms(100, (0.2, 0.8), 0, out / "train")
        simulate_test_rooms(out)
        for path in audio_files(data / "rooms"):
            link(path, out / "train" / path.name)

    return Sources(
        once(work / "data", words),
        data / "speech",
        once(work / "noise", noise),
        once(work / "rooms", rooms),
    )


def build(name: str, sources: Sources, work: Path) -> None:
    if name in ("features", "babbler"):
        material = prepare(
            sources, None, architecture("default").frontend(), work / "cache", VERSIONS
        )
        if name == "babbler":
            from babbler import train_babbler

            train_babbler(material)
        return
    out = work / f"{name}.kws"
    model = train(
        sources,
        out,
        arch=name,
        schedule=SCHEDULES[name],
        finish=FINISHES.get(name),
        targets=Targets(FALSE_ACCEPTS_PER_HOUR[name]),
        cache=work / "cache",
    )
    replace(model, provenance=model.provenance | {"credits": CREDITS}).save(SHIPPED / out.name)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "models", nargs="*", help="default, tiny or babbler; without any, all three"
    )
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("kws").setLevel(logging.INFO)
    sources = gather(args.data, args.work)
    for name in args.models or ["features"]:
        build(name, sources, args.work)
    if not args.models:
        command, env = (
            [sys.executable, __file__, args.data, args.work],
            os.environ | ONE_CORE | KEEP_MEMORY,
        )
        jobs = [
            subprocess.Popen([*command, *names], env=env)
            for names in (["default"], ["tiny", "babbler"])
        ]
        sys.exit(max([abs(job.wait()) for job in jobs]))


if __name__ == "__main__":
    main()
