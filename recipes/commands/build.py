"""Rebuild the shipped models: python -m recipes.commands.build DATA WORK [MODEL...]

DATA holds speech_commands/, speech/, noise/ and rooms/ (see docs/model-card.md). WORK keeps what is
derived from it, so the same command carries on after an interruption. Needs the `train` and
`recipe` extras and espeak-ng, and downloads two Piper voices.
"""

import argparse
import logging
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from kws.calibration.calibrate import Targets
from kws.data.corpus import audio_files
from kws.data.dataset import VERSIONS, Dataset, prepare
from kws.model import Model
from kws.shipped import SHIPPED
from kws.training.architectures import architecture
from kws.training.batches import Mix
from kws.training.fit import Schedule
from kws.workflows.train import train_on
from recipes.commands.amounts import FULL, MINIATURE, Amounts
from recipes.commands.gather import gather
from recipes.commands.phones import with_phones

SCHEDULES = {
    "default": Schedule(
        epochs=310,
        phone_loss=1.0,
        mix=Mix(keywords=0.49, other_words=0.21, speech=0.24, mined=0.25, noise_chance=0.65),
    ),
    "tiny": Schedule(epochs=90, word_loss=0.1),
}
# Under the one an hour that is wanted, since 1.3 hours of validation speech set it only roughly.
FALSE_ACCEPTS_PER_HOUR = {"default": 0.75, "tiny": 3.0}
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


def load_dataset(data: Path, work: Path, amounts: Amounts) -> Dataset:
    sources, design = gather(data, work, amounts), architecture("default")
    frontend, cache = design.frontend(), work / "cache"
    dataset = prepare(sources, None, frontend, design.window_frames, cache, VERSIONS)
    sentences = audio_files(work / "speech/train")
    return with_phones(dataset, sentences, work / "aligned/phones.npz")


def build(name: str, dataset: Dataset, amounts: Amounts, work: Path, out: Path) -> None:
    schedule = SCHEDULES[name]
    if amounts.training_examples:
        schedule = replace(schedule, epochs=1, epoch_examples=amounts.training_examples)
    targets = Targets(FALSE_ACCEPTS_PER_HOUR[name])
    model = train_on(dataset, architecture(name), schedule, targets, work / "cache")
    model = replace(model, provenance=model.provenance | {"credits": CREDITS})
    Model(model).save(out / f"{name}.kws")


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(SCHEDULES)}; without any, all")
    parser.add_argument("--out", type=Path, help="where to write them; default: kws/models")
    parser.add_argument("--miniature", action="store_true", help="only try each stage; needs --out")
    args = parser.parse_intermixed_args()
    if strangers := [name for name in args.models if name not in SCHEDULES]:
        parser.error(f"there is no model {strangers[0]}: use {', '.join(SCHEDULES)}")
    if args.miniature and not args.out:
        parser.error("--miniature would replace the shipped models: add --out")
    return args


def main() -> None:
    args = parse()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("kws").setLevel(logging.INFO)
    # Stages that are found in WORK are not made again, so a miniature keeps out of their way.
    amounts, work = (MINIATURE, args.work / "miniature") if args.miniature else (FULL, args.work)
    out = args.out or SHIPPED
    out.mkdir(parents=True, exist_ok=True)
    dataset = load_dataset(args.data, work, amounts)
    for name in args.models:
        build(name, dataset, amounts, work, out)
    if not args.models:
        command = [sys.executable, "-m", "recipes.commands.build", *sys.argv[1:]]
        env = os.environ | ONE_CORE | KEEP_MEMORY
        jobs = [subprocess.Popen([*command, name], env=env) for name in SCHEDULES]
        sys.exit(max([abs(job.wait()) for job in jobs]))


if __name__ == "__main__":
    main()
