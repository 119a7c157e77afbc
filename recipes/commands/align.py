"""Forced alignment: which phone is spoken when, and single words cut out of read speech."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from pocketsphinx import Decoder

from kws.arrays import Phones
from kws.audio.files import read_file
from kws.data.feature_store import NO_PHONE
from kws.frontend import RATE_HZ
from kws.windows import fit_clip
from recipes.commands.phones import STEP_SAMPLES

PHONES = """
    SIL AA AE AH AO AW AY B CH D DH EH ER EY F G HH IH IY JH K L M N NG OW OY P R S SH T TH UH UW V
    W Y Z ZH
""".split()  # noqa: SIM905
SHORTEST_S, LONGEST_S = 0.24, 0.9
FADE_SAMPLES = 160
MOST_PER_WORD = 40
# A rough spelling-out of words that the dictionary lacks lets the rest of their sentence align.
LETTER_SOUNDS = "AE B K D EH F G HH IH JH K L M N AA P K R S T AH V W S IY Z"


class Alignment(NamedTuple):
    words: list[tuple[str, int, int]]  # each with its first sample and the one after its last
    phones: Phones  # into PHONES, for each step


@cache
def decoder() -> Decoder:
    return Decoder(lm=None, loglevel="FATAL", bestpath=False)


def spelled_out(word: str) -> str:
    """Add a stand-in for `word` to the dictionary, under a name that marks it as one."""
    name, sounds = f"{word}_", LETTER_SOUNDS.split()
    if not decoder().lookup_word(name):
        letters = [sounds[ord(letter) - ord("a")] for letter in word if letter.isalpha()]
        decoder().add_word(name, " ".join(letters))
    return name


def align(path: Path, text: str, clip_samples: int | None) -> Alignment | None:
    samples = fit_clip(read_file(path), clip_samples) if clip_samples else read_file(path)
    hiss = np.random.default_rng(0).normal(0, 3, len(samples))  # digital silence is no phone
    pcm = (samples * 32767 + hiss).clip(-32768, 32767).astype(np.int16).tobytes()
    aligner = decoder()
    words = [word if aligner.lookup_word(word) else spelled_out(word) for word in text.split()]
    try:
        for choose_pass in (lambda: aligner.set_align_text(" ".join(words)), aligner.set_alignment):
            choose_pass()
            aligner.start_utt()
            aligner.process_raw(pcm, full_utt=True)
            aligner.end_utt()
    except RuntimeError:  # the recording does not say the text
        return None
    found = Alignment([], np.zeros(len(samples) // STEP_SAMPLES, np.int8))
    for word in aligner.get_alignment():
        start, stop = word.start, word.start + word.duration + 1
        name = word.name.split("(")[0]  # "the(2)" is a second pronunciation
        found.words.append((name, start * STEP_SAMPLES, stop * STEP_SAMPLES))
        for phone in word:
            known = phone.name in PHONES and not name.endswith("_")
            number = PHONES.index(phone.name) if known else NO_PHONE
            found.phones[phone.start : phone.start + phone.duration] = number
    return found


def align_all(texts: Mapping[Path, str], clip_samples: int | None = None) -> dict[Path, Alignment]:
    """With `clip_samples`, each recording is first fitted to a window, as training fits it."""
    with ProcessPoolExecutor() as pool:
        found = pool.map(align, texts, texts.values(), [clip_samples] * len(texts), chunksize=16)
        return {path: one for path, one in zip(texts, found, strict=True) if one}


def cut_words(sentences: Mapping[Path, Alignment], commands: tuple[str, ...], out: Path) -> None:
    """Write `out/WORD/*.wav` for the words that do not sound like a command."""
    homophones = {decoder().lookup_word(command) for command in commands}
    written: Counter[str] = Counter()
    files = sorted(sentences)
    # Shuffled, so that a common word's quota is not filled by the first speaker.
    for index in np.random.default_rng(0).permutation(len(files)):
        path = files[index]
        samples = read_file(path)
        for word, start, stop in sentences[path].words:
            usable = word.isalpha() and SHORTEST_S <= (stop - start) / RATE_HZ <= LONGEST_S
            wanted = written[word] < MOST_PER_WORD and decoder().lookup_word(word) not in homophones
            if usable and wanted:
                written[word] += 1
                cut = samples[start:stop]
                edge = np.minimum(np.arange(len(cut)), np.arange(len(cut))[::-1])
                (out / word).mkdir(parents=True, exist_ok=True)
                name = f"reader{path.stem.split('-')[0]}_{written[word]}.wav"
                soundfile.write(
                    out / word / name, cut * np.minimum(1, edge / FADE_SAMPLES), RATE_HZ
                )
