"""benchmarks/typed_keywords.py, on synthesized speech in the layout of the real data."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from support import RATE_HZ, say

SCRIPT = Path(__file__).parents[2] / "benchmarks/typed_keywords.py"
TRANSCRIPTS = [
    "good morning said the understanding teacher",
    "please open the kitchen window tomorrow",
    "my brother was carefully painting the garden fence",
]


def test_it_counts_takes_false_accepts_and_phrases(tmp_path):
    sounds = {f"speech/validation/{n}.wav": say(text) for n, text in enumerate(TRANSCRIPTS)}
    sounds |= {
        "speech/validation/3.wav": say("hey toaster"),  # transcribed as other words
        "speech/validation/4.wav": say("hey toaster"),  # transcribed as it is, so left out
        "wake_words/train/hey_toaster/1.wav": say("hey toaster"),
        "measure/phrases/validation/hey_toaster/2.wav": say("good evening"),
        "measure/phrases/validation/lights_off/3.wav": say("lights off"),
        "measure/kitchen/validation/hiss.wav": np.random.default_rng(0).normal(0, 0.1, RATE_HZ),
    }
    for name, samples in sounds.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, samples, RATE_HZ)
    texts = [*TRANSCRIPTS, "no", "hey toaster"]
    lines = (f"{number}\t{text.upper()}\n" for number, text in enumerate(texts))
    (tmp_path / "speech/transcripts.tsv").write_text("".join(lines))

    command = [sys.executable, SCRIPT, tmp_path, tmp_path, "--quick"]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    cells = (re.split(r" *\| *", line)[1:-1] for line in text.splitlines() if line.startswith("|"))
    rows = {name: figures for name, *figures in cells}

    hours = sum(len(sounds[f"speech/validation/{n}.wav"]) for n in range(4)) / RATE_HZ / 3600
    assert rows["hey toaster"][:2] == ["2", "50.0%"]
    assert (rows["hey toaster"][-1], rows["lights off"][-1]) == (f"{1 / hours:.2f}", "0.00")
    assert rows["mean"][1] == "75.0%"
    assert re.fullmatch("[123] of 3", rows["recall of 3-word phrases"][-1])
    assert {"fires on a longer word that contains it", "one of a pair heard as the other"} < {*rows}
    assert "20 random keywords" in text
