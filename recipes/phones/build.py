"""Rebuild the phone network and the lexicon: python -m recipes.phones.build DATA MORE WORK

docs/model-card.md gives the layout of DATA and MORE. WORK keeps what is derived from them, so the
same command carries on after an interruption. Needs the `train` and `recipe` extras and espeak-ng,
and downloads Whisper.
"""

import argparse
import logging
import os
from pathlib import Path

from kws.shipped import SHIPPED

# oneDNN takes a hundred times as long over a batch of one stream.
os.environ["TF_ENABLE_ONEDNN_OPTS"] = "0"

from kws.phones.enrolment import SHIPPED_ENROLMENT
from kws.phones.lexicon import SHIPPED_LEXICON, Lexicon
from kws.phones.network import SHIPPED_NETWORK
from recipes.phones.convert import phone_model
from recipes.phones.dataset import PHRASES, Folders, prepare
from recipes.phones.lexicon import build_lexicon
from recipes.phones.network import Shape
from recipes.phones.train import PhoneSchedule, train
from recipes.stages import once

_SPELLING_EPOCHS = 4
_STEPS = 57_000


def _cmudict() -> Path:
    from pocketsphinx import get_model_path

    return Path(get_model_path("en-us/cmudict-en-us.dict"))


def build(folders: Folders, args: argparse.Namespace) -> None:
    def pack(out: Path) -> None:
        build_lexicon(args.dictionary or _cmudict(), out / SHIPPED_LEXICON.name, _SPELLING_EPOCHS)

    packed = once(folders.work / "lexicon", pack) / SHIPPED_LEXICON.name
    lexicon = Lexicon(packed)
    dataset = prepare(folders, lexicon, args.phrases)
    checkpoint = folders.work / "phones.npz"
    network = train(dataset, Shape(), PhoneSchedule(args.steps), checkpoint, args.start_from)
    model, enrolment = phone_model(network, dataset, lexicon, args.phrases)
    model.save(args.out / SHIPPED_NETWORK.name)
    enrolment.save(args.out / SHIPPED_ENROLMENT.name)
    (args.out / SHIPPED_LEXICON.name).write_bytes(packed.read_bytes())
    network.save(folders.work / "float_weights.f16")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    for name in ("data", "more", "work"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--out", type=Path, default=SHIPPED, help="default: kws/models")
    parser.add_argument("--steps", type=int, default=_STEPS, help="of 96 s of speech each")
    parser.add_argument(
        "--start-from", type=Path, metavar="FILE", help="float weights to go on from"
    )
    parser.add_argument("--phrases", type=int, default=PHRASES, metavar="N")
    parser.add_argument("--dictionary", type=Path, metavar="FILE", help="default: CMUdict")
    args = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("recipes").setLevel(logging.INFO)
    build(Folders(args.data, args.more, args.work), args)


if __name__ == "__main__":
    main()
