"""The phone network's speech, as running speech and as tens of thousands of words cut from it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kws.data.corpus import Clip
from kws.data.dataset import Dataset
from kws.data.feature_store import Entry, FeatureStore, fingerprint
from kws.frontend import features_from_power
from kws.phones.inventory import Word, words_of
from recipes.commands.near_words import commands_by_sound, is_near
from recipes.phones.dataset import PhoneDataset
from recipes.phones.excerpts import excerpt
from recipes.phones.features import Utterances

# Commands are cut too, or the sound of a cut would tell the network that a word is not one.
_MOST_OF_A_COMMAND, _MOST_OF_A_NEAR_WORD, _MOST_OF_A_WORD = 2400, 100, 10
_SHORTEST_COMMAND_FRAMES, _SHORTEST_FRAMES, _LONGEST_FRAMES = 13, 10, 45
_LONGEST_REMARK = 3  # words


class Cut(NamedTuple):
    word: Word
    utterances: Utterances
    entry: int
    chosen: range | None


def widened(dataset: Dataset, spoken: PhoneDataset, cache: Path) -> Dataset:
    sets = [one for name, one in spoken.training.items() if name != "speech_commands"]
    key = fingerprint([], dataset.key, [len(one.store.features) for one in sets])
    cuts, bands = _within_quotas([*chain.from_iterable(map(_cuts, sets))]), dataset.frontend.bands
    words = chain(dataset.words.entries(), _cut_entries(cuts, len(dataset.clips)))
    names = (commands_by_sound().get(cut.word, "-".join(cut.word)) for cut in cuts)
    return replace(
        dataset,
        clips=dataset.clips + [Clip(cache, name, speaker="") for name in names],
        words=FeatureStore.cached(cache / f"cut-{key}", bands, words),
        speech=FeatureStore.cached(cache / f"talk-{key}", bands, _speech(sets, spoken)),
        key=key,
    )


def _cuts(utterances: Utterances) -> Iterator[Cut]:
    store, rng = utterances.store, np.random.default_rng(0)
    for source, entry in enumerate(store.originals().tolist()):
        words, frames = words_of(utterances.labels[source].tolist()), utterances.word_frames[source]
        if is_alone := len(words) == 1:
            frames = np.array([[store.word_starts[entry], store.word_ends[entry]]])
        for number, (start, end) in enumerate(frames.tolist()):
            word, chosen = words[number], None if is_alone else range(number, number + 1)
            is_command = word in commands_by_sound()
            shortest = _SHORTEST_COMMAND_FRAMES if is_command else _SHORTEST_FRAMES
            if shortest <= end - start <= _LONGEST_FRAMES:
                versions = rng.permutation(utterances.versions).tolist()
                for version in versions if is_command or is_near(word) else versions[:1]:
                    yield Cut(word, utterances, entry + version, chosen)


def _within_quotas(cuts: list[Cut]) -> list[Cut]:
    """Shuffled, so that a common word's quota is not filled by the first speaker."""
    kept, taken = [], Counter[Word]()
    for index in np.random.default_rng(0).permutation(len(cuts)):
        word = cuts[index].word
        taken[word] += 1
        quota = _MOST_OF_A_NEAR_WORD if is_near(word) else _MOST_OF_A_WORD
        if taken[word] <= (_MOST_OF_A_COMMAND if word in commands_by_sound() else quota):
            kept.append(cuts[index])
    return kept


def _cut_entries(cuts: Iterable[Cut], first_source: int) -> Iterator[Entry]:
    rng = np.random.default_rng(0)
    for source, (_, utterances, entry, chosen) in enumerate(cuts, first_source):
        power, start, end, _ = excerpt(utterances, entry, chosen, int(rng.integers(4, 20)), rng)
        yield Entry(features_from_power(power[0]), source, start, end)


def _speech(sets: list[Utterances], spoken: PhoneDataset) -> Iterator[Entry]:
    """Without the short remarks that hold a command, which may well be one."""
    first_source = 0
    for utterances in sets:
        sentences = [words_of(labels.tolist()) for labels in utterances.labels]
        for entry in utterances.store.entries(first_source):
            words = sentences[entry.source - first_source]
            if len(words) > _LONGEST_REMARK or commands_by_sound().keys().isdisjoint(words):
                yield entry
        first_source += len(sentences)
    yield from spoken.other_languages.entries(first_source)
