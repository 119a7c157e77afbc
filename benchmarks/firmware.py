"""Every figure in docs/export.md and docs/microcontrollers.md.

    python benchmarks/firmware.py DATA --homes MORE/train/noise/homes
    python benchmarks/firmware.py DATA --models typed --rows cortex-m4 --minutes 1

Instructions are counted under QEMU, so they repeat exactly, whatever else the machine is doing.
"""

import argparse
import math
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from agreement import BLOCK_S, Agreement

from kws.arrays import Floats
from kws.audio.files import read_file
from kws.backends import open_network
from kws.data.corpus import VALIDATION, Clip, audio_files, find_clips
from kws.detectors import window
from kws.evaluation.conditions import gain, noisy
from kws.evaluation.streams import WordStream, listen, match, sample
from kws.export.job import Job
from kws.export.known_answers import reference_network
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import Cost, Hearing, as_16_bit, built
from kws.frontend import RATE_HZ
from kws.lineup import line_up
from kws.model import Model, load_window
from kws.spotter import Spotter
from kws.window_model import WindowModel
from kws.windows import Grid, fit_clip

SHORTEST_SLOT_S = 2  # of a clip in a WordStream
PACED_S = 30  # of the audio go through kws_listen too
QUIET_LEVEL = 0.001
TEN_KEYWORDS = [
    *("alexa", "computer", "smart mirror", "hey toaster", "good morning", "turn on the lights"),
    *("turn off the lights", "play some music", "set a timer", "what time is it"),
]
TARGETS = ("tflite", "onnx", "c", "tflm")
CORES = [name for name in BOARDS if name != "host"]
ROWS = ["exports", "clips", "events", "quiet", "size", *CORES]


@dataclass(frozen=True)
class Subject:
    name: str
    model: WindowModel
    folder: Path  # holds an export per target


def shared(agreement: Agreement) -> str:
    return f"{agreement.shared} of {agreement.events} ({agreement.share:.2%})"


def commands(clips: list[Clip], keywords: tuple[str, ...], minutes: float) -> Floats:
    spoken = [clip for clip in clips if clip.word in keywords]
    chosen = np.random.default_rng(0).permutation(len(spoken))
    stream = WordStream([spoken[i] for i in chosen[: math.ceil(60 * minutes / SHORTEST_SLOT_S)]])
    return as_16_bit(np.concatenate(list(stream))[: round(60 * minutes * RATE_HZ)])


def export_all(name: str, job: Job, folder: Path, shown: bool) -> None:
    for target in TARGETS:
        footprint = export(job, target, folder / target)
        if shown:
            print(f"{name} as {target}: {footprint}")


def report_clips(subject: Subject, clips: list[Clip]) -> None:
    """The C runs on the host here: being integer-only, it gives the same bits on every core."""
    import onnxruntime

    model, frontend = subject.model, subject.model.frontend
    windows = [as_16_bit(fit_clip(read_file(c.path), subject.model.window_samples)) for c in clips]
    features = np.array([frontend.features(one) for one in windows])
    with built(subject.folder / "c", BOARDS["host"]) as firmware:
        c_features = firmware.features(windows)
        c_scores, _ = firmware.scores(c_features)
    reference = np.array([*map(reference_network(model.tflite), c_features)])
    errors = np.abs(c_features.astype(np.int16) - features)
    print(f"{subject.name} on {len(clips)} clips")
    print(f"  C features unlike Python's: {np.mean(errors > 0):.3%}, by at most {errors.max()}")
    print(f"  C scores unlike the reference kernels': {np.sum(c_scores != reference)}")

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    audio = onnxruntime.InferenceSession(subject.folder / "onnx/model_audio.onnx", options)
    scores = {
        "Python (model.tflite)": [*map(open_network(model), features)],
        "model.onnx": [*map(open_network(subject.model, "onnx"), features)],
        "model_audio.onnx": [audio.run(None, {"audio": one[None]})[0][0] for one in windows],
        "C": c_scores,
    }
    truth = [model.labels.index(clip.label(model.keywords)) for clip in clips]
    guesses = {name: np.argmax(rows, axis=1) for name, rows in scores.items()}
    for name, guess in guesses.items():
        same = np.mean(guess == guesses["Python (model.tflite)"])
        print(f"  {name}: accuracy {np.mean(guess == truth):.2%}, same label as Python {same:.2%}")


def report_events(subject: Subject, clips: list[Clip]) -> None:
    """Emulated minutes hold too few events to show a share near 99%, so the host hears all."""
    spoken = [clip for clip in clips if clip.word in subject.model.keywords]
    audio = [*map(as_16_bit, WordStream(spoken))]
    with built(subject.folder / "c", BOARDS["host"]) as firmware:
        near = Agreement.of(
            firmware.listen(audio).detections, listen(Spotter(Model(subject.model)), audio)[0]
        )
    print(f"{subject.name}, events shared with Python: {shared(near)}")


def scored_share(model: WindowModel, homes: Path) -> float:
    """Of the windows in recordings below -60 dBFS. Joined, their edges would pass for sounds."""
    grid, length = Grid.of(model.frontend), model.window_frames
    faint = (one for one in map(read_file, audio_files(homes)) if one.std() < QUIET_LEVEL)
    scored = [
        not window.is_quiet(features[end - length : end])
        for features in map(model.frontend.features, faint)
        for end in grid.window_ends(len(features), length)
    ]
    return float(np.mean(scored))


def report_quiet(subject: Subject, args: argparse.Namespace) -> None:
    hiss = np.random.default_rng(0).normal(0, QUIET_LEVEL, 60 * RATE_HZ).astype(np.float32)
    with built(subject.folder / "c", BOARDS["cortex-m4"]) as firmware:
        heard = firmware.listen([hiss])
    print(
        f"{subject.name} on cortex-m4 (emulated), per second of hiss: "
        f"{heard.cost.instructions / heard.seconds / 1e6:.2f}M"
    )
    if args.homes:
        print(f"  windows scored in quiet homes: {scored_share(subject.model, args.homes):.0%}")
    clips = [one for one in find_clips(args.data / "speech_commands") if one.split == VALIDATION]
    spoken = sample([one for one in clips if one.word in subject.model.keywords], 1000)
    noise = read_file(args.data / "speech_commands/_background_noise_/pink_noise.wav")
    for snr_db in (math.inf, 10, 5, 0):
        noised, faint = noisy([noise], snr_db), gain(-35)
        stream = WordStream(
            spoken, lambda slot, rng, add=noised, cut=faint: cut(add(slot, rng), rng)
        )
        audio, caught = [*stream], []
        for gate in (window.is_quiet, lambda _: False):
            with mock.patch.object(window, "is_quiet", gate):
                found, _ = listen(Spotter(Model(subject.model)), audio)
            caught.append(len(match(stream.spoken, found).caught))
        print(
            f"  of {len(spoken)} validation commands at -35 dB, pink noise at {snr_db} dB: "
            f"{caught[0]} caught, and {caught[1]} with every window scored",
            flush=True,
        )


def report_size(name: str, audio: Floats, folder: Path) -> None:
    board, counts = BOARDS["cortex-m4"], []
    for level in ("-O2", "-Os"):
        with built(folder / "c", replace(board, flags=(*board.flags, level))) as firmware:
            counts.append(firmware.listen([audio[: 10 * RATE_HZ]]).cost.instructions)
    print(f"{name} on cortex-m4 (emulated) with -Os: {counts[1] / counts[0] - 1:+.1%}", flush=True)


def calls(cost: Cost, paced: Hearing) -> str:
    delays_s = paced.delays_s or [math.nan]
    return (
        f"  worst call: feed {cost.worst_feed / 1e3:.0f}k, step {cost.worst_step / 1e3:.0f}k, "
        f"listen {paced.cost.worst_feed / 1e3:.0f}k, init {cost.init_instructions / 1e3:.0f}k\n"
        f"  delay added by one kws_listen per block: mean {np.mean(delays_s):.2f} s, "
        f"at most {max(delays_s):.2f} s"
    )


def report_board(subject: Subject, board: str, audio: Floats) -> None:
    (job,) = Job(line_up(Model(subject.model))).windows
    frontend = job.model.frontend
    with built(subject.folder / "c", BOARDS[board]) as firmware:
        heard, flash_bytes = firmware.listen([audio]), firmware.flash_bytes()
        paced = firmware.listen([audio[: PACED_S * RATE_HZ]], in_steps=False)
        _, alone = firmware.scores(frontend.features(audio[: subject.model.window_samples])[None])
    cost = heard.cost
    features = cost.feed_instructions / heard.seconds
    scoring = cost.step_instructions / cost.windows  # the network, and the rest of the detector
    hop_s, tick_s = job.grid.hop_samples / RATE_HZ, job.grid.tick_samples / RATE_HZ
    expected, _ = listen(Spotter(Model(job.model)), [audio])
    near, exact = (Agreement.of(heard.detections, expected, within) for within in (0.1, 0))
    print(
        f"{subject.name} on {board} (emulated), {heard.seconds:.0f} s of commands\n"
        f"  events shared with Python: {shared(near)}; "
        f"at the same sample: {exact.shared}\n"
        f"  flash {flash_bytes / 1024:.1f} KB, RAM {cost.ram_bytes / 1024:.1f} KB "
        f"including {cost.stack_bytes} bytes of stack\n"
        f"  instructions per MAC: {alone.instructions / job.graph.macs:.3f}\n"
        f"  per window, with a hop of front end: {(scoring + features * hop_s) / 1e6:.2f}M\n"
        f"  per second: {cost.instructions / heard.seconds / 1e6:.1f}M "
        f"({cost.windows / heard.seconds:.1f} windows; front end {features / 1e6:.1f}M); "
        f"with sounds but no word {(scoring / hop_s + features) / 1e6:.1f}M; "
        f"with every tick scored {(scoring / tick_s + features) / 1e6:.1f}M\n"
        f"{calls(cost, paced)}",
        flush=True,
    )


def report_window(name: str, args: argparse.Namespace, folder: Path) -> None:
    subject, clips = (
        Subject(name, load_window(name), folder),
        find_clips(args.data / "speech_commands_test"),
    )
    export_all(name, Job(line_up(name)), folder, "exports" in args.rows)
    if "clips" in args.rows:
        report_clips(subject, clips)
    if "events" in args.rows:
        report_events(subject, clips)
    if "quiet" in args.rows:
        report_quiet(subject, args)
    audio = commands(clips, subject.model.keywords, args.minutes)
    if "size" in args.rows:
        report_size(name, audio, folder)
    for board, part in on_cores(audio, args):
        report_board(subject, board, part)


def on_cores(audio: Floats, args: argparse.Namespace) -> Iterator[tuple[str, Floats]]:
    for board in (core for core in CORES if core in args.rows):
        minutes = args.minutes if board == "cortex-m4" else args.other_minutes
        yield board, audio[: round(60 * minutes * RATE_HZ)]


def report_keyword_events(name: str, settings: dict[str, Any], audio: Floats, folder: Path) -> None:
    expected, _ = listen(Spotter(**settings), [audio])
    with built(folder / "c", replace(BOARDS["host"], flags=("-O3",))) as firmware:
        heard, first = firmware.listen([audio]).detections, audio[: 600 * RATE_HZ]
        differing = firmware.features([first])[0] != load_window().frontend.features(first)
    near, exact = (Agreement.of(heard, expected, within) for within in (BLOCK_S, 0))
    print(
        f"{name}, {len(audio) / RATE_HZ / 60:.0f} minutes on the host\n"
        f"  events shared with Python: {shared(near)}; at the same sample: {exact.shared}\n"
        f"  C features unlike Python's: {differing.mean():.4%}",
        flush=True,
    )


def report_keyword_board(name: str, board: str, audio: Floats, folder: Path) -> None:
    with built(folder / "c", BOARDS[board]) as firmware:
        heard, flash_bytes = firmware.listen([audio]), firmware.flash_bytes()
        paced = firmware.listen([audio[: PACED_S * RATE_HZ]], in_steps=False)
    cost = heard.cost
    print(
        f"{name} on {board} (emulated), {heard.seconds:.0f} s, {len(heard.detections)} events\n"
        f"  flash {flash_bytes / 1024:.1f} KB, RAM {cost.ram_bytes / 1024:.1f} KB "
        f"including {cost.stack_bytes} bytes of stack\n"
        f"  per second: {cost.instructions / heard.seconds / 1e6:.1f}M\n{calls(cost, paced)}",
        flush=True,
    )


def report_keywords(name: str, args: argparse.Namespace, folder: Path) -> None:
    """`typed` is ten keywords; `armed` is a typed wake word, and then the commands of `tiny`."""
    takes = find_clips(args.data / "wake_words/test")
    settings: dict[str, Any] = {"keywords": TEN_KEYWORDS}
    slots = [*WordStream(takes)]
    if name == "armed":
        settings = {"model": "tiny", "wake": "computer"}
        slots = [*WordStream([take for take in takes if take.word == settings["wake"]])]
        words = load_window("tiny").keywords
        spoken = [
            one for one in find_clips(args.data / "speech_commands_test") if one.word in words
        ]
        slots = [slot for pair in zip(slots, WordStream(spoken), strict=False) for slot in pair]
    job = Job(line_up(settings.get("model"), settings.get("keywords"), settings.get("wake")))
    audio = as_16_bit(np.concatenate(slots))
    export_all(name, job, folder, "exports" in args.rows)
    if "events" in args.rows:
        report_keyword_events(name, settings, audio, folder)
    if "size" in args.rows:
        report_size(name, audio, folder)
    for board, part in on_cores(audio, args):
        report_keyword_board(name, board, part, folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "data", type=Path, help="holds speech_commands, its test set and wake_words"
    )
    parser.add_argument("--homes", type=Path, help="recordings of homes, for the quiet room")
    parser.add_argument("--models", nargs="+", default=["default", "tiny", "typed", "armed"])
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS)
    parser.add_argument("--minutes", type=float, default=2, help="of audio on the Cortex-M4")
    parser.add_argument("--other-minutes", type=float, default=0.5, help="on each other core")
    args = parser.parse_args()
    for name in args.models:
        with tempfile.TemporaryDirectory() as folder:
            report = report_keywords if name in ("typed", "armed") else report_window
            report(name, args, Path(folder))


if __name__ == "__main__":
    main()
