"""Everything that training the phone network reads."""

import logging
from dataclasses import dataclass
from pathlib import Path

from kws.data import corpus
from kws.data.extractor import FeatureExtractor
from kws.data.feature_store import FeatureStore, fingerprint
from kws.data.segments import Segment
from kws.frontend import FrontEnd
from kws.phones.lexicon import Lexicon
from kws.training.architectures import architecture
from recipes.phones.corpus import training_sets, validation_sets
from recipes.phones.features import Utterances, utterances

log = logging.getLogger(__name__)

_VERSIONS = 4


@dataclass(frozen=True)
class Folders:
    data: Path  # speech_commands/, speech/, noise/ and rooms/
    more: Path  # train/, with speech/, other_languages/, music/, noise/ and rooms/
    work: Path


@dataclass(frozen=True)
class PhoneDataset:
    frontend: FrontEnd
    training: dict[str, Utterances]
    validation: dict[str, Utterances]
    noise: FeatureStore
    music: FeatureStore
    other_languages: FeatureStore


def prepare(folders: Folders, lexicon: Lexicon) -> PhoneDataset:
    data, more, cache = folders.data, folders.more / "train", folders.work / "features"
    frontend = architecture("default").frontend()  # so that both networks share one stream
    responses = corpus.audio_files(data / "rooms") + corpus.audio_files(more / "rooms")
    rooms = [room for _, room in corpus.readable(responses)]
    extractor = FeatureExtractor(frontend, rooms, seed=0)

    def background(name: str, *sources: Path) -> FeatureStore:
        paths = [path for source in sources for path in corpus.audio_files(source)]
        parts = [*map(Segment, paths)]
        entries = extractor.noise(parts, 2) if name == "noise" else extractor.long(parts, name, 1)
        return FeatureStore.cached(cache / f"{name}-{fingerprint(paths)}", frontend.bands, entries)

    training = {}
    for name, texts in training_sets(data, folders.more, folders.work):
        if texts:
            log.info("%s: %d utterances", name, len(texts))
            training[name] = utterances(texts, cache / name, frontend, lexicon, rooms, _VERSIONS)
    validation = {
        name: utterances(texts, cache / f"validation_{name}", frontend, lexicon)
        for name, texts in validation_sets(data, folders.more)
    }
    return PhoneDataset(
        frontend,
        training,
        validation,
        background("noise", data / "noise/train", more / "noise"),
        background("music", more / "music"),
        background("other_languages", more / "other_languages"),
    )
