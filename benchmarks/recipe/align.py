"""Cut single words out of read speech by forced alignment, to widen `unknown`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import soundfile
from pocketsphinx import Decoder

RATE_HZ = 16_000
ALIGNER_STEP_SAMPLES = 160
SHORTEST_S, LONGEST_S = 0.24, 0.9
FADE_SAMPLES = 160
MOST_PER_WORD = 40


def aligned_words(decoder: Decoder, pcm: np.ndarray, text: str) -> Iterator[tuple[str, np.ndarray]]:
    if not all(decoder.lookup_word(word) for word in text.split()):
        return
    decoder.set_align_text(text)
    decoder.start_utt()
    decoder.process_raw(pcm.tobytes(), full_utt=True)
    decoder.end_utt()
    for segment in decoder.seg() or ():
        word = segment.word.split("(")[0]  # "the(2)" is a second pronunciation
        start = segment.start_frame * ALIGNER_STEP_SAMPLES
        stop = (segment.end_frame + 2) * ALIGNER_STEP_SAMPLES
        if word.isalpha() and SHORTEST_S <= (stop - start) / RATE_HZ <= LONGEST_S:
            yield word, pcm[start:stop]


def cut_words(speech: Path, transcripts: Path, commands: tuple[str, ...], out: Path) -> None:
    """Write `out/WORD/*.wav` for the words of `speech` that do not sound like a command."""
    decoder = Decoder(lm=None, loglevel="FATAL", bestpath=False)
    texts = dict(line.split("\t") for line in transcripts.read_text().lower().splitlines())
    homophones = {decoder.lookup_word(command) for command in commands}
    written: Counter[str] = Counter()
    files = sorted(speech.glob("*.wav"))
    # Shuffled, so that a common word's quota is not filled by the first speaker.
    for index in np.random.default_rng(0).permutation(len(files)):
        path = files[index]
        pcm, _ = soundfile.read(path, dtype="int16")
        for word, cut in aligned_words(decoder, pcm, texts[path.stem]):
            if decoder.lookup_word(word) in homophones or written[word] == MOST_PER_WORD:
                continue
            written[word] += 1
            edge = np.minimum(np.arange(len(cut)), np.arange(len(cut))[::-1])
            faded = cut / 32768 * np.minimum(1, edge / FADE_SAMPLES)
            (out / word).mkdir(parents=True, exist_ok=True)
            reader = path.stem.split("-")[0]
            soundfile.write(out / word / f"reader{reader}_{written[word]}.wav", faded, RATE_HZ)
