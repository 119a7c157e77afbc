"""On made-up outputs of the network."""

import numpy as np

from kws.learning.transcription import Transcriber
from kws.phones.inventory import BLANK, EMBEDDING, OUTPUTS, PHONES
from kws.phones.trellis import FrameCosts


def take(phones):
    frames = [BLANK, *(at for one in phones.split() for at in (PHONES.index(one), BLANK))]
    return FrameCosts()(8 * np.eye(OUTPUTS + EMBEDDING, dtype=np.float32)[frames])


def test_it_finds_the_word_that_no_take_was_heard_as():
    takes = ["T OW S T AH", "D OW S T ER", "T OW T ER", "T OW S T ER Z", "T AO S T ER"]
    assert sum(Transcriber([*map(take, takes)]).transcribe(), ()) == ("T", "OW", "S", "T", "ER")


def test_a_text_must_account_for_the_whole_take():
    misfit = Transcriber([take("T OW S T ER")]).misfit
    assert misfit((("T", "OW", "S", "T", "ER"),)) < 0.01 < misfit((("T", "OW", "S", "T"),))


def test_silence_has_no_transcription():
    assert Transcriber([take("")] * 3).transcribe() is None
