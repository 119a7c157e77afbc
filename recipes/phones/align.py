"""Where each word of a transcript is spoken, by PocketSphinx's forced alignment."""

from collections.abc import Sequence

import numpy as np
from pocketsphinx import Decoder

from kws.arrays import Floats
from kws.frontend import RATE_HZ
from kws.phones.inventory import Word

_STEP_SAMPLES = RATE_HZ // 100


class Aligner:
    def __init__(self) -> None:
        # Scoring every other frame halves the time, and moves a boundary by 10 ms or so.
        self._decoder = Decoder(lm=None, bestpath=False, ds=2, topn=2, loglevel="FATAL")

    def __call__(self, samples: Floats, words: Sequence[Word]) -> list[tuple[int, int]]:
        """Each word's first sample and the one after its last; nothing if the text does not fit."""
        decoder, names = self._decoder, ["_".join(word) for word in words]
        for name, word in zip(names, words, strict=True):
            if decoder.lookup_word(name) is None:
                decoder.add_word(name, " ".join(word), update=False)
        decoder.set_align_text(" ".join(names))
        decoder.start_utt()
        pcm = (samples * (20_000 / max(float(np.abs(samples).max()), 1e-6))).astype("<i2")
        decoder.process_raw(pcm.tobytes(), full_utt=True)
        decoder.end_utt()
        found = [one for one in decoder.seg() or () if one.word in names]
        times = [(w.start_frame * _STEP_SAMPLES, (w.end_frame + 1) * _STEP_SAMPLES) for w in found]
        return times if len(times) == len(words) else []
