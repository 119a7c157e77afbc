"""`kws classify`"""

import argparse
import json
import logging
from pathlib import Path

from kws.cli import options
from kws.errors import KwsError

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="clips of one word each, or folders of them"
    )
    options.add_model(parser)
    options.add_json(parser)


def run(args: argparse.Namespace) -> int:
    from kws.audio.files import read_clip
    from kws.classifier import open_classifier
    from kws.data.corpus import audio_files
    from kws.model import Model

    classify = open_classifier(Model.load(args.model))
    files: list[str] = []
    for given in args.files:
        found = audio_files(Path(given)) if Path(given).is_dir() else [given]
        if not found:
            raise KwsError(f"{given} has no recordings: give audio files, or a folder of them")
        files += map(str, found)
    status = 0
    for file in files:
        try:
            label, score = classify(read_clip(Path(file)))
        except KwsError as error:
            log.error("kws: %s", error)
            status = 1
            continue
        if args.json:
            print(json.dumps({"file": file, "label": label, "score": round(score, 3)}))
        else:
            print(f"{label:<12} {score:.2f}  {file}")
    return status
