"""Everything that training reads, widened by synthesis and alignment. No test split is among it."""

from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

from kws.data.corpus import COMMANDS, TRAIN, audio_files, find_clips, word_folders
from kws.data.dataset import Sources
from kws.training.architectures import architecture
from recipes.commands import synthesize
from recipes.commands.amounts import Amounts
from recipes.commands.phones import phones_key
from recipes.stages import once

ALIGNED_PER_WORD = 300  # these clips bring many voices, but few sounds


def link_tree(source: Path, target: Path) -> None:
    for path in source.rglob("*.*"):
        link(path, target / path.relative_to(source))


def link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.symlink_to(source.resolve())


def read_sentences(data: Path) -> dict[Path, str]:
    lines = (data / "speech/transcripts.tsv").read_text().lower().splitlines()
    texts = dict(line.split("\t") for line in lines)
    return {path: texts[path.stem] for path in audio_files(data / "speech/train")}


def synthesized(data: Path, amounts: Amounts, voices: Path, out: Path) -> None:
    others = sorted(set(word_folders(data / "speech_commands").values()) - set(COMMANDS))
    synthesize.words(COMMANDS, others, amounts, voices, out / "words")
    vocabulary = sorted({word for text in read_sentences(data).values() for word in text.split()})
    synthesize.sentences(vocabulary, amounts, voices, out / "sentences")


def aligned(data: Path, made: Path, out: Path) -> None:
    from recipes.commands.align import align_all, cut_words

    read = align_all(read_sentences(data))
    cut_words(read, COMMANDS, out / "words")
    sentences = audio_files(made / "sentences")
    found = read | align_all({path: path.with_suffix(".txt").read_text() for path in sentences})

    clips = [clip for clip in find_clips(data / "speech_commands") if clip.split == TRAIN]
    clips += find_clips(made / "words")
    seen: Counter[str] = Counter()
    words = {}
    for index in np.random.default_rng(0).permutation(len(clips)):
        clip = clips[index]
        seen[clip.word] += 1
        if seen[clip.word] <= ALIGNED_PER_WORD:
            words[clip.path] = clip.word
    found |= align_all(words, architecture("default").window_samples)
    phones = {phones_key(path): one.phones for path, one in found.items()}
    np.savez(out / "phones.npz", allow_pickle=False, **phones)


def gather(data: Path, work: Path, amounts: Amounts) -> Sources:
    made = once(work / "synthesized", partial(synthesized, data, amounts, work / "voices"))
    cut = once(work / "aligned", partial(aligned, data, made))

    def words(out: Path) -> None:
        for root in (data / "speech_commands", made / "words", cut / "words"):
            link_tree(root, out)

    def speech(out: Path) -> None:
        for root in (data / "speech/train", made / "sentences"):
            link_tree(root, out / "train")
        link_tree(data / "speech/validation", out / "validation")

    def noise(out: Path) -> None:
        for path in audio_files(data / "noise/train"):  # names begin with the fold
            link(path, out / ("validation" if path.name[0] == "4" else "train") / path.name)

    def rooms(out: Path) -> None:
        from recipes.commands.rooms import simulate_rooms, simulate_test_rooms

        simulate_rooms(amounts.training_rooms, (0.2, 0.8), 0, out / "train")
        simulate_test_rooms(amounts.test_rooms, out)
        link_tree(data / "rooms", out / "train")

    return Sources(*(once(work / make.__name__, make) for make in (words, speech, noise, rooms)))
