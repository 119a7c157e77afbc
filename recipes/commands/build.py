"""Rebuild the shipped models: python -m recipes.commands.build DATA MORE WORK [MODEL...]

docs/model-card.md gives the layout of DATA and MORE. WORK keeps what is derived from them, so the
same command carries on after an interruption; the phone network's recipe can share it. Needs the
`train` and `recipe` extras and espeak-ng, and downloads Whisper and two Piper voices.
"""

import argparse
import logging
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from kws.calibration.calibrate import Targets
from kws.calibration.thresholds import scan_speech
from kws.data.dataset import Dataset
from kws.model import Model, load_window
from kws.phones.lexicon import Lexicon
from kws.shipped import SHIPPED
from kws.training.architectures import architecture
from kws.training.batches import Mix
from kws.training.fit import Schedule
from kws.window_model import WindowModel
from kws.workflows.train import train_on
from recipes.commands.amounts import FULL, MINIATURE, Amounts
from recipes.commands.gather import gather
from recipes.commands.widen import widened
from recipes.phones.convert import CREDITS as SPEECH_CREDITS
from recipes.phones.dataset import Folders, prepare

# So small a network loses clear words if it is shown many hard ones.
_GENTLE = Mix(
    keywords=0.52,
    other_words=0.26,
    beside_speech=0.025,
    speech=0.11,
    songs=0.005,
    syllables=0.005,
    attached_score=0.2,
    noise_chance=0.45,
    talk_chance=0.08,
    lowest_snr_db=3,
    pitch_chance=0.08,
    processing_chance=0.05,
    mask_chance=0,
)
SCHEDULES = {
    "default": Schedule(epochs=600, batch_size=256, learning_rate=0.004),
    "tiny": Schedule(epochs=250, batch_size=256, learning_rate=0.003, word_loss=0, mix=_GENTLE),
}
FURTHER_EPOCHS, FURTHER_RATE = 50, 0.002
# The held-out speech has short sentences that really are commands, so these may not be reached.
FALSE_ACCEPTS_PER_HOUR = {"default": 1.0, "tiny": 4.0}
# Those sentences would also raise this. It is chosen on the validation side of benchmarks/homes.py.
QUIET_THRESHOLDS = {"default": 0.77, "tiny": 0.7}
CREDITS = [*SPEECH_CREDITS, "The Piper voices john and ljspeech"]
# One thread each trains more in all than two shared. glibc would hand every activation back to the
# kernel and fault it in again.
ONE_CORE = dict.fromkeys(
    ("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1"
)
KEEP_MEMORY = dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(2**30))


def load_dataset(folders: Folders, amounts: Amounts) -> Dataset:
    spoken = prepare(folders, Lexicon(), amounts.phrases)
    return widened(gather(folders, amounts), spoken, folders.work / "commands")


def build(name: str, dataset: Dataset, amounts: Amounts, work: Path, further: bool) -> Model:
    schedule = SCHEDULES[name]
    if further:
        schedule = replace(schedule, epochs=FURTHER_EPOCHS, learning_rate=FURTHER_RATE)
    if amounts.training_examples:
        schedule = replace(schedule, epochs=1, epoch_examples=amounts.training_examples)
    targets = Targets(FALSE_ACCEPTS_PER_HOUR[name])
    weights = load_window(name).weights if further else b""
    model = train_on(dataset, architecture(name), schedule, targets, work / "commands", weights)
    return finished(model, dataset, QUIET_THRESHOLDS[name])


def finished(model: WindowModel, dataset: Dataset, quiet_threshold: float) -> Model:
    smoothing = replace(model.smoothing, quiet_threshold=quiet_threshold)
    (trace,) = scan_speech(model, dataset.validation_speech, speeds=[1])
    events = trace.detections(model.keywords, smoothing)
    evidence = model.provenance["thresholds"] | {"events": len(events)}
    provenance = model.provenance | {"thresholds": evidence, "credits": CREDITS}
    return Model(replace(model, smoothing=smoothing, provenance=provenance))


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("data", "more", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("models", nargs="*", help=f"of {', '.join(SCHEDULES)}; without any, all")
    parser.add_argument("--out", type=Path, help="where to write them; default: kws/models")
    parser.add_argument("--further", action="store_true", help="go on from the shipped weights")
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
    dataset = load_dataset(Folders(args.data, args.more, work), amounts)
    for name in args.models:
        build(name, dataset, amounts, work, args.further).save(out / f"{name}.kws")
    if not args.models:
        command = [sys.executable, "-m", "recipes.commands.build", *sys.argv[1:]]
        env = os.environ | ONE_CORE | KEEP_MEMORY
        jobs = [subprocess.Popen([*command, name], env=env) for name in SCHEDULES]
        sys.exit(max([abs(job.wait()) for job in jobs]))


if __name__ == "__main__":
    main()
