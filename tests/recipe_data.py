"""A synthesized miniature of the data that the recipes read."""

from pathlib import Path

import numpy as np
import soundfile
from support import RATE_HZ, say

from kws.data.corpus import COMMANDS

SENTENCES = {
    "data/speech/train/1-0": "the weather will remain rather unsettled at the weekend",
    "data/speech/validation/3-0": "nobody remembered where the garden ended " * 4,
    "more/train/speech/read/2-0": "seven green bottles were standing beside the window",
}


def miniature(root):
    """Returns DATA, MORE and WORK."""

    def write(name, samples):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / f"{name}.wav", samples, RATE_HZ)

    for name, text in SENTENCES.items():
        write(name, np.pad(say(text), RATE_HZ // 4))
    table = "".join(f"{Path(name).name}\t{text}\n" for name, text in SENTENCES.items())
    for folder in ("data/speech", "more/train/speech/read"):
        (root / folder / "transcripts.tsv").write_text(table)
    held_out = []
    for word in (*COMMANDS, "marvin"):
        for speaker in (1, 2):
            name = f"{word}/{speaker:08x}_nohash_0"
            write(f"data/speech_commands/{name}", say(word, f"en-us+m{speaker}"))
        held_out.append(f"{name}.wav")
    (root / "data/speech_commands/validation_list.txt").write_text("\n".join(held_out))
    (root / "data/speech_commands/testing_list.txt").touch()
    hiss = np.random.default_rng(0).normal(0, 0.05, 2 * RATE_HZ)
    for folder in ("noise", "music", "other_languages"):
        write(f"more/train/{folder}/hiss", hiss)
    for fold in (1, 4):
        write(f"data/noise/train/{fold}-hiss", hiss)
    for folder, name in (("data", "hall"), ("more/train", "den")):
        write(f"{folder}/rooms/{name}", hiss * np.exp(-np.arange(len(hiss)) / 1000))
    return [root / name for name in ("data", "more", "work")]
