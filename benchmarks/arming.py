"""A wake word, then commands, on real speech: python benchmarks/arming.py DATA [--model M]

DATA holds wake_words/, speech_commands/ and speech/. A pair is a take of the wake word, at most
0.3 s of pause, and a command of `default`. `--model` is a learned model of the wake word.
"""

import argparse
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from kws import Spotter, read_file
from kws.data import corpus
from kws.evaluation import contexts, streams
from kws.frontend import RATE_HZ
from kws.model import load_window

DIGITS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
TALK_DB = 15


def words_of(clips: list[corpus.Clip], count: int) -> list[tuple[str, np.ndarray]]:
    rng = np.random.default_rng(0)
    chosen = [clips[index] for index in rng.permutation(len(clips))[:count]]
    return [(clip.word, contexts.alone(read_file(clip.path), rng)[1]) for clip in chosen]


def pairs(spotter: Spotter, takes: list, commands: list, talk: np.ndarray | None) -> str:
    rng, counts = np.random.default_rng(0), Counter[str]()
    for index, (word, command) in enumerate(commands):
        _, take = takes[index % len(takes)]
        pause = np.zeros(rng.integers(int(0.3 * RATE_HZ)), np.float32)
        lead = 3 * RATE_HZ + rng.integers(RATE_HZ)
        audio = np.pad(np.concatenate([take, pause, command]), (lead, 5 * RATE_HZ))
        if talk is not None:
            excerpt = talk[rng.integers(len(talk) - len(audio)) :][: len(audio)]
            audio += excerpt * (take.std() / excerpt.std() * 10 ** (-TALK_DB / 20))
        heard = [found.label for found in streams.listen(spotter, [audio.clip(-1, 1)])[0]]
        given = [label for label in heard if label not in spotter.wake_words]
        counts.update(armed=int(bool(heard)), right=int(given == [word]))
        counts.update(wrong=int(any(label != word for label in given)))
    shares = [counts[name] / len(commands) for name in ("right", "wrong", "armed")]
    shares.append(counts["right"] / max(counts["armed"], 1))
    return " | ".join([str(len(commands)), *(f"{share:.1%}" for share in shares)])


def events_in(spotter: Spotter, speech: Iterable[np.ndarray]) -> str:
    found, hours = streams.listen(spotter, speech)
    wakes = sum(one.label in spotter.wake_words for one in found)
    return f"{wakes} wake words and {len(found) - wakes} commands in {hours:.2f} h of speech"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--word", default="computer", help="a folder of wake_words")
    parser.add_argument("--model", help="a model that has learned that word")
    parser.add_argument("--split", choices=("test", "validation"), default="test")
    parser.add_argument("--pairs", type=int, default=400)
    parser.add_argument("--speech-files", type=int, help="default: all")
    args = parser.parse_args()

    folder = args.data / "wake_words" / ("test" if args.split == "test" else "train")
    takes = words_of([c for c in corpus.find_clips(folder) if c.word == args.word], args.pairs)
    clips = [c for c in corpus.find_clips(args.data / "speech_commands") if c.split == args.split]
    files = corpus.part_of(args.data / "speech", args.split)[: args.speech_files]
    talk = np.concatenate([*map(read_file, files[:: max(1, len(files) // 100)])])
    wake, ten = args.word.replace("_", " "), load_window().keywords
    commands = words_of([clip for clip in clips if clip.word in ten], args.pairs)
    spotters = {"typed": Spotter("default", wake=wake)}
    if args.model:
        spotters["learned"] = Spotter([args.model, "default"], wake=wake)

    print("| wake word | commands | in | pairs | right | wrong | armed | right once armed |")
    print("|---" * 8 + "|")
    for name, spotter in spotters.items():
        for condition, behind in (("quiet", None), (f"talk at {TALK_DB} dB", talk)):
            print(f"| {name} | default | {condition} | {pairs(spotter, takes, commands, behind)} |")
    twenty = [*ten, *DIGITS]
    commands = words_of([clip for clip in clips if clip.word in twenty], args.pairs)
    cells = pairs(Spotter(keywords=twenty, wake=wake), takes, commands, None)
    print(f"| typed | twenty typed | quiet | {cells} |\n")
    for name, spotter in spotters.items():
        print(f"{name}: {events_in(spotter, map(read_file, files))}")


if __name__ == "__main__":
    main()
