"""Short phrases of random words, for the rare sounds and lone words that sentences lack."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from kws.data import voices
from kws.frontend import RATE_HZ

# The words of the keywords that the network is measured on.
MEASURED_WORDS = frozenset(
    "alexa amelia athena chatterbox computer floyd mirror scout smart ziggy".split()  # noqa: SIM905
)


def synthesize_phrases(text: Iterable[str], count: int, out: Path) -> None:
    """Half of the phrases draw each word of `text` equally, and half as often as it occurs."""
    rng = np.random.default_rng(0)
    words = np.array([word for word in text if word not in MEASURED_WORDS])
    texts = [
        " ".join(rng.choice(pool, length))
        for pool, lengths in ((np.unique(words), [1, 1, 2, 2, 3]), (words, [2, 3, 4]))
        for length in rng.choice(lengths, count // 2)
    ]
    for number, samples in enumerate(voices.espeak(texts, rng)):
        soundfile.write(out / f"{number}.wav", np.pad(samples, RATE_HZ // 5), RATE_HZ)
    rows = (f"{number}\t{text}\n" for number, text in enumerate(texts))
    (out / "transcripts.tsv").write_text("".join(rows), "utf-8")
