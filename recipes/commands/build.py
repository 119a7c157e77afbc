"""Rebuild the shipped models: python benchmarks/recipe/build.py DATA WORK [MODEL...]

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

from gather import gather
from phones import with_phones

from kws.calibration.calibrate import Targets
from kws.data.corpus import audio_files
from kws.data.dataset import VERSIONS, Sources, prepare
from kws.learning import backbone
from kws.model import SHIPPED
from kws.training.architectures import architecture
from kws.training.batches import Mix
from kws.training.fit import Schedule, fit
from kws.workflows.train import train_on

SCHEDULES = {
    "default": Schedule(
        epochs=310,
        phone_loss=1.0,
        mix=Mix(keywords=0.49, other_words=0.21, speech=0.24, mined=0.25, noise_chance=0.65),
    ),
    "tiny": Schedule(epochs=90, word_loss=0.1),
    "backbone": Schedule(
        epochs=90,
        phone_loss=4.0,
        mix=Mix(
            keywords=0.14,
            other_words=0.2,
            speech=0.62,
            mined=0,
            noise_chance=0.75,
            lowest_snr_db=-3,
        ),
    ),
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


def build(name: str, sources: Sources, work: Path) -> None:
    dataset = prepare(sources, None, architecture("default").frontend(), work / "cache", VERSIONS)
    sentences = audio_files(work / "speech/train")
    dataset = with_phones(dataset, sentences, work / "aligned/phones.npz")
    if name == "feature_generator":
        from feature_generator import train_feature_generator

        train_feature_generator(dataset, sentences)
    elif name == "backbone":
        network, _ = fit(backbone.LAYERS, dataset, SCHEDULES[name], work / "backbone.npz")
        backbone.save(network)
    elif name != "features":
        targets = Targets(FALSE_ACCEPTS_PER_HOUR[name])
        model = train_on(dataset, architecture(name), SCHEDULES[name], targets, work / "cache")
        model = replace(model, provenance=model.provenance | {"credits": CREDITS})
        model.save(SHIPPED / f"{name}.kws")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument(
        "models", nargs="*", help="default, tiny, backbone or feature_generator; without any, all"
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
            for names in (["default"], ["backbone", "tiny", "feature_generator"])
        ]
        sys.exit(max([abs(job.wait()) for job in jobs]))


if __name__ == "__main__":
    main()
