"""Everything that training the phone network reads."""

import logging
import re
from dataclasses import dataclass
from pathlib import Path

from kws.data import corpus
from kws.data.extractor import FeatureExtractor
from kws.data.feature_store import FeatureStore, fingerprint
from kws.data.segments import Segment
from kws.frontend import FrontEnd
from kws.phones.lexicon import Lexicon
from kws.training.architectures import architecture
from recipes.phones.corpus import speech_folders, training_sets, untranscribed, validation_sets
from recipes.phones.features import Utterances, utterances
from recipes.phones.synthesize import synthesize_phrases
from recipes.phones.transcribe import transcribe
from recipes.stages import once

log = logging.getLogger(__name__)

PHRASES = 6000  # to synthesize, and again to fit thresholds on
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


def spoken_words(folders: Folders, lexicon: Lexicon) -> list[str]:
    """The running text of the training speech, as far as the dictionary has it."""
    sets = training_sets(folders.data, folders.more, folders.work)
    text = " ".join(text for _, texts in sets for text in texts.values()).lower()
    words = re.findall("[a-z]{2,}", text)
    known = set(filter(lexicon.look_up, set(words)))
    return [word for word in words if word in known]


def _add_texts(folders: Folders, lexicon: Lexicon, phrase_count: int) -> None:
    def synthesize(out: Path) -> None:
        synthesize_phrases(spoken_words(folders, lexicon), phrase_count, out)

    once(folders.work / "synthesized", synthesize)
    (folders.work / "transcripts").mkdir(exist_ok=True)
    for folder in speech_folders(folders.more):
        table = folders.work / f"transcripts/{folder.name}.tsv"
        transcribe(untranscribed(folder), table, folders.work / "downloads")


def prepare(folders: Folders, lexicon: Lexicon, phrase_count: int) -> PhoneDataset:
    _add_texts(folders, lexicon, phrase_count)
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
