"""Prompting for takes, checking each at once, and saving it under a name of its own."""

import io
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import soundfile

from kws.arrays import Floats
from kws.atomic import create_numbered
from kws.audio.microphone import Microphone
from kws.data.corpus import BACKGROUND
from kws.data.takes import cut_take, find_word
from kws.errors import KwsError
from kws.frontend import RATE_HZ, FrontEnd
from kws.labels import normal_word
from kws.word_folders import folder_for

_LISTEN_S = 5.0  # for one take
_PAUSE_S = 0.6  # after the word, that ends the take
_MOST_FAILURES = 5  # in a row
_CLIPPED, _MOST_CLIPPED_SAMPLES = 0.98, 8


def word_folder(root: Path, word: str) -> Path:
    """The word's folder, in the spelling that it already has there."""
    name = normal_word(" ".join(word.split()))
    if (
        not name
        or name.startswith((".", "_"))
        or "/" in name
        or "\\" in name
        or not name.isprintable()
    ):
        raise KwsError(f"{word!r} cannot name a folder: use letters, digits and spaces")
    return folder_for(root, name)


def record_words(
    microphone: Microphone,
    frontend: FrontEnd,
    folders: Sequence[Path],
    takes: int,
    tell: Callable[[str], None],
) -> None:
    for folder in folders:
        kept = failures = 0
        while kept < takes:
            tell(f"Say {unquote(folder.name)!r} ({kept + 1} of {takes})")
            try:
                samples = _checked(_hear_one(microphone, frontend), frontend)
            except KwsError as error:
                if (failures := failures + 1) == _MOST_FAILURES:
                    raise KwsError(
                        f"gave up after {failures} tries ({error}): see `kws doctor`"
                    ) from None
                tell(f"  not kept: {error}")
            else:
                kept, failures = kept + 1, 0
                tell(f"  kept {save_new(folder, samples)}")


def record_room(microphone: Microphone, root: Path, seconds: float) -> Path:
    blocks: list[Floats] = []
    while (missing := int(seconds * RATE_HZ) - sum(map(len, blocks))) > 0:
        blocks.append(_read(microphone, min(missing, RATE_HZ)))
    return save_new(root / BACKGROUND, np.concatenate(blocks))


def save_new(folder: Path, samples: Floats) -> Path:
    """Under the first free number, and whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    wav = io.BytesIO()  # soundfile loses the errors of a stream that it writes to
    soundfile.write(wav, samples.clip(-1, 1), RATE_HZ, "PCM_16", format="WAV")
    return create_numbered(lambda number: folder / f"{number:03}.wav", wav.getvalue())


def _hear_one(microphone: Microphone, frontend: FrontEnd) -> Floats:
    """Until a word has been followed by a pause."""
    heard = _read(microphone, RATE_HZ)
    while len(heard) < _LISTEN_S * RATE_HZ:
        heard = np.append(heard, _read(microphone, RATE_HZ // 5))
        bounds = find_word(heard, frontend)
        if bounds and len(heard) - bounds[1] > _PAUSE_S * RATE_HZ:
            break
    return heard


def _checked(samples: Floats, frontend: FrontEnd) -> Floats:
    take = cut_take(Path(), "", samples, frontend)
    if (np.abs(take.samples) >= _CLIPPED).sum() > _MOST_CLIPPED_SAMPLES:
        raise KwsError("it clipped; step back, or lower the gain")
    if len(take.samples) - take.end < RATE_HZ // 10 or take.start < RATE_HZ // 50:
        raise KwsError("the word was cut off; speak just after the prompt")
    return take.samples


def _read(microphone: Microphone, samples: int) -> Floats:
    block = microphone.read(samples)
    if block is None:
        raise KwsError("the microphone was closed")
    return block
