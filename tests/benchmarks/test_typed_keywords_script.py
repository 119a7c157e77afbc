"""benchmarks/typed_keywords.py and learned_keywords.py, on synthesized speech."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import soundfile
from support import RATE_HZ, say

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
TRANSCRIPTS = [
    "good morning said the understanding teacher",
    "please open the kitchen window tomorrow",
    "my brother was carefully painting the garden fence",
]


def lay_out(root, sounds, transcripts):
    hiss = np.random.default_rng(0).normal(0, 0.1, RATE_HZ)
    for name, samples in (sounds | {"measure/kitchen/validation/hiss.wav": hiss}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(root / name, samples, RATE_HZ)
    lines = (f"{number}\t{text.upper()}\n" for number, text in enumerate(transcripts))
    (root / "speech/transcripts.tsv").write_text("".join(lines))


def printed(script, root, *options):
    """The text, and its tables' rows by their first cell."""
    command = [sys.executable, BENCHMARKS / script, root, root, "--quick", *options]
    text = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    cells = (re.split(r" *\| *", line)[1:-1] for line in text.splitlines() if line.startswith("|"))
    return text, {name: figures for name, *figures in cells}


def test_it_counts_takes_false_accepts_and_phrases(tmp_path):
    sounds = {f"speech/validation/{n}.wav": say(text) for n, text in enumerate(TRANSCRIPTS)}
    sounds |= {
        "speech/validation/3.wav": say("hey toaster"),  # transcribed as other words
        "speech/validation/4.wav": say("hey toaster"),  # transcribed as it is, so left out
        "wake_words/train/hey_toaster/1.wav": say("hey toaster"),
        "measure/phrases/validation/hey_toaster/2.wav": say("good evening"),
        "measure/phrases/validation/lights_off/3.wav": say("lights off"),
    }
    lay_out(tmp_path, sounds, [*TRANSCRIPTS, "no", "hey toaster"])
    text, rows = printed("typed_keywords.py", tmp_path)

    hours = sum(len(sounds[f"speech/validation/{n}.wav"]) for n in range(4)) / RATE_HZ / 3600
    assert rows["hey toaster"][:2] == ["2", "50.0%"]
    assert (rows["hey toaster"][-1], rows["lights off"][-1]) == (f"{1 / hours:.2f}", "0.00")
    assert rows["mean"][1] == "75.0%"
    assert re.fullmatch("[123] of 3", rows["recall of 3-word phrases"][-1])
    assert {"fires on a longer word that contains it", "one of a pair heard as the other"} < {*rows}
    assert "20 random keywords" in text


def test_learned_words_are_tried_on_other_takes_and_sentences(tmp_path):
    sounds = {f"speech/train/{n}.wav": say("my grandmother", pitch=40 + n) for n in range(4)}
    sounds |= {"speech/validation/4.wav": say("ask my grandmother")}
    for n in range(4):
        folder = "measure/phrases/validation" if n else "wake_words/train"
        sounds[f"{folder}/hey_toaster/{n}.wav"] = np.pad(say("hey toaster", pitch=40 + n), 8000)
    lay_out(tmp_path, sounds, [*["my grandmother"] * 4, "ask my grandmother"])
    text, rows = printed("learned_keywords.py", tmp_path, "--takes", "3")
    assert rows["hey toaster"][:2] == ["1", "100.0%"]
    assert rows["recall inside sentences"][-1] == "2 of 2"
    assert "These 2 keywords" in text
