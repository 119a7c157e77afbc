"""The folders that training reads, widened by synthesis. No test split is among them."""

from collections import Counter
from dataclasses import replace
from pathlib import Path

from kws.data.corpus import COMMANDS, audio_files, word_folders
from kws.data.dataset import VERSIONS, Dataset, Sources, prepare
from kws.data.segments import Segment
from kws.phones.lexicon import Lexicon
from kws.training.architectures import architecture
from recipes.commands import synthesize
from recipes.commands.amounts import Amounts
from recipes.commands.near_words import commands_by_sound, is_near
from recipes.phones.corpus import validation_sets
from recipes.phones.dataset import Folders, spoken_words
from recipes.stages import once


def gather(folders: Folders, amounts: Amounts) -> Dataset:
    """Without running speech to train on, which `widened` adds."""
    data, more, work = folders.data, folders.more / "train", folders.work / "commands"

    def synthesized(out: Path) -> None:
        others = sorted(set(word_folders(data / "speech_commands").values()) - set(COMMANDS))
        synthesize.words(others, _near_words(folders), amounts, folders.work / "downloads", out)

    def words(out: Path) -> None:
        for root in (data / "speech_commands", once(work / "synthesized", synthesized)):
            _link_tree(root, out)

    def noise(out: Path) -> None:
        for path in audio_files(data / "noise/train"):  # names begin with the fold
            _link(path, out / ("validation" if path.name[0] == "4" else "train") / path.name)
        for kind in ("noise", "music"):
            _link_tree(more / kind, out / "train" / kind)

    def rooms(out: Path) -> None:
        from recipes.commands.rooms import simulate_rooms, simulate_test_rooms

        simulate_rooms(amounts.training_rooms, (0.2, 0.8), 0, out / "train")
        simulate_test_rooms(amounts.test_rooms, out)
        for root in (data, more):
            _link_tree(root / "rooms", out / "train")

    made = [once(work / make.__name__, make) for make in (words, noise, rooms)]
    sources, design = Sources(made[0], None, *made[1:]), architecture("default")
    dataset = prepare(sources, None, design.frontend(), design.window_frames, work, VERSIONS)
    held_out = [Segment(path) for _, own in validation_sets(data, folders.more) for path in own]
    return replace(dataset, validation_speech=held_out)


def _near_words(folders: Folders) -> list[str]:
    """The commonest first."""
    lexicon = Lexicon()
    sounds = {
        word: lexicon.look_up(word)
        for word, _ in Counter(spoken_words(folders, lexicon)).most_common()
    }
    return [
        word
        for word, own in sounds.items()
        if is_near(own[0]) and commands_by_sound().keys().isdisjoint(own)
    ]


def _link_tree(source: Path, target: Path) -> None:
    for path in source.rglob("*.*"):
        _link(path, target / path.relative_to(source))


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.symlink_to(source.resolve())
