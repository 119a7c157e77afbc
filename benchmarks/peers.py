"""kws beside other keyword spotters, on one core and the same audio.

Prints Markdown tables and redraws the README's chart. Needs Linux, PulseAudio and the `test` extra.
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import numpy as np
import soundfile
from engines import ENGINES, LINEUPS, ratio_rows
from environments import python_for
from peers_chart import draw_comparison
from running_speech import add_speech_option, running_speech

from kws.bench.machine import describe_machine
from kws.bench.startup import peak_memory_mb
from kws.bench.tables import table
from kws.frontend import INT16_SCALE, RATE_HZ
from kws.model import load_window

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from rigs.microphones import PulseMicrophone  # noqa: E402

PEER, NAIVE, BARE = "pymicro-wakeword", "librosa and Keras", "bare LiteRT script"
LISTENERS = (*LINEUPS, PEER, "openwakeword", "pocketsphinx", NAIVE)
ON_A_FILE = ("kws", "kws, 10 typed keywords")
ROUND_S = 20  # of speech, flat out
SETTLE_S = 1.0

BARE_SCRIPT = """
import sys, time
from ai_edge_litert.interpreter import Interpreter
network = Interpreter(sys.argv[1], num_threads=1)
network.allocate_tensors()
network.invoke()
print("listening", file=sys.stderr, flush=True)
time.sleep(60)
"""
OPEN_MICROPHONE = "import sounddevice; stream = sounddevice.RawInputStream(channels=1)"


@dataclass(frozen=True)
class Workload:
    flat_out_rounds: int = 15
    live_rounds: int = 4
    live_s: int = 8
    start_rounds: int = 15
    file_hours: float = 10


@dataclass(frozen=True)
class Live:
    cpu_share: float
    wake_ups_per_s: float
    memory_mb: float
    ready_s: float


def python_of(engine: str) -> Path:
    return Path(sys.executable) if engine == NAIVE else python_for(engine.partition(",")[0])


def engine_command(engine: str) -> list[str | Path]:
    return [python_of(engine), ROOT / "benchmarks/engines.py", engine]


def listen_command(engine: str) -> list[str | Path]:
    if engine not in LINEUPS:
        return engine_command(engine)
    settings = dict(LINEUPS[engine])
    options = [f"--keyword={text}" for text in settings.pop("keywords", ())]
    options += [f"--{name}={value}" for name, value in settings.items()]
    return [python_of(engine), "-m", "kws", "listen", *options]


@contextmanager
def running(
    command: Sequence[str | Path], env: dict[str, str], **pipes: int
) -> Iterator[subprocess.Popen[str]]:
    """On one core, and without any tuning of thread pools that this shell may hold."""
    tuning = ("OPENBLAS_", "OMP_", "TF_NUM_")
    env = {name: value for name, value in env.items() if not name.startswith(tuning)}
    env |= {"ORT_DISABLE_TELEMETRY": "1", "PYTHONPATH": str(ROOT)}
    pinned = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0))), *command]
    with subprocess.Popen(pinned, env=env, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def listening(command: Sequence[str | Path], env: dict[str, str]) -> Iterator[tuple[int, float]]:
    """Its process id, and the seconds that it took to be ready."""
    began, said = time.perf_counter(), []
    with running(command, env, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        for line in process.stderr:
            if line.startswith("listening"):
                yield process.pid, time.perf_counter() - began
                return
            said.append(line)
    raise SystemExit(f"{command} did not start:\n{''.join(said)}")


def scheduled(pid: int) -> np.ndarray:
    """CPU seconds and times put on a core so far, over all of a process's threads."""
    threads = [np.loadtxt(path) for path in Path(f"/proc/{pid}/task").glob("*/schedstat")]
    cpu_ns, _, turns = np.sum(threads, axis=0)
    return np.array([cpu_ns / 1e9, turns])


def measure_flat_out(engines: Sequence[str], audio: Path, rounds: int) -> dict[str, float]:
    """CPU share. The engines take turns, so that a slow spell of the machine slows them all."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    used_ns = dict.fromkeys(engines, 0)
    with ExitStack() as stack:
        workers = {
            engine: stack.enter_context(
                running([*engine_command(engine), audio], dict(os.environ), **pipes)
            )
            for engine in engines
        }
        for number in range(rounds + 1):
            for engine, worker in workers.items():
                print(number * ROUND_S, (number + 1) * ROUND_S, file=worker.stdin, flush=True)
                spent_ns = int(worker.stdout.readline())
                if number:  # the first round warms up
                    used_ns[engine] += spent_ns
    return {engine: ns / 1e9 / (rounds * ROUND_S) for engine, ns in used_ns.items()}


def measure_live(engine: str, microphone: PulseMicrophone, speech: np.ndarray) -> Live:
    """The whole process, PortAudio included, while `speech` is spoken into the microphone."""
    seconds = len(speech) / RATE_HZ - SETTLE_S
    with (
        listening(listen_command(engine), microphone.env) as (pid, ready_s),
        ThreadPoolExecutor() as background,
    ):
        playing = background.submit(microphone.play, speech / INT16_SCALE)
        time.sleep(SETTLE_S)
        before = scheduled(pid)
        time.sleep(seconds)
        cpu_share, wake_ups = (scheduled(pid) - before) / seconds
        playing.result()
        return Live(cpu_share, wake_ups, peak_memory_mb(pid), ready_s)


def measure_listeners(
    engines: Sequence[str], microphone: PulseMicrophone, speech: np.ndarray, workload: Workload
) -> dict[str, Live]:
    runs = {engine: [] for engine in engines if engine in LISTENERS}
    for piece in np.array_split(speech, workload.live_rounds):
        for engine, found in runs.items():
            heard = piece[: round((SETTLE_S + workload.live_s) * RATE_HZ)]
            found.append(measure_live(engine, microphone, heard))
    return {
        engine: Live(
            np.mean([run.cpu_share for run in found]),
            np.mean([run.wake_ups_per_s for run in found]),
            max(run.memory_mb for run in found),
            median(run.ready_s for run in found),
        )
        for engine, found in runs.items()
    }


def bare_command(scratch: Path, preamble: str = "") -> list[str | Path]:
    network = scratch / "default.tflite"
    network.write_bytes(load_window().tflite)
    return [python_of("kws"), "-c", preamble + BARE_SCRIPT, network]


def measure_memory(command: Sequence[str | Path], microphone: PulseMicrophone) -> float:
    with listening(command, microphone.env) as (pid, _):
        return peak_memory_mb(pid)


def measure_start(microphone: PulseMicrophone, scratch: Path, rounds: int) -> dict[str, float]:
    commands = {"kws": listen_command("kws"), BARE: bare_command(scratch)}
    times_s = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            with listening(command, microphone.env) as (_, ready_s):
                times_s[name].append(ready_s)
    return {name: median(values) for name, values in times_s.items()}


def measure_files(speech: np.ndarray, scratch: Path, hours: float) -> str:
    """`kws listen --input` on a long WAV file."""
    path, rows = scratch / "long.wav", []
    with soundfile.SoundFile(path, "w", RATE_HZ, 1, "PCM_16") as file:
        while (missing := round(hours * 3600 * RATE_HZ) - file.frames) > 0:
            file.write(speech[:missing])
    for engine in ON_A_FILE:
        command = [*listen_command(engine), "--input", path]
        began, peaks_mb = time.perf_counter(), []
        with running(command, dict(os.environ), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None:
                peaks_mb += filter(None, [peak_memory_mb(process.pid)])
                time.sleep(0.02)
            if process.returncode:
                raise SystemExit(f"{command} failed")
        hour_s, early_mb = (time.perf_counter() - began) / hours, peaks_mb[len(peaks_mb) // 10]
        rows.append([engine, f"{hour_s:.2f} s", f"{early_mb:.1f} MB", f"{peaks_mb[-1]:.1f} MB"])
    header = ["time for each hour", "peak memory, a tenth of the way", "at the end"]
    return table([f"on a {hours:g}-hour file", *header], rows)


def comparison_table(flat_out: dict[str, float], live: dict[str, Live]) -> str:
    rows = []
    for engine, share in flat_out.items():
        cells = ["", "", "", ""]
        if run := live.get(engine):
            cells = [f"{run.cpu_share:.3%}", f"{run.wake_ups_per_s:.0f}"]
            cells += [f"{run.memory_mb:.0f} MB", f"{run.ready_s:.2f} s"]
        rows.append([engine, f"{share:.3%}", *cells])
    header = ["engine", "CPU, flat out", "CPU, microphone", "wake-ups/s", "peak memory", "ready"]
    return table(header, rows)


def ratio_table(flat_out: dict[str, float], live: dict[str, Live]) -> str:
    shares = {engine: run.cpu_share for engine, run in live.items()}
    return table(["ratio of CPU", "flat out", "microphone"], ratio_rows(flat_out, shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_speech_option(parser)
    parser.add_argument("--chart", type=Path, default=ROOT / "docs/performance.svg", metavar="SVG")
    parser.add_argument("--quick", action="store_true", help="a short, rough run with no chart")
    parser.add_argument(
        "--engines",
        nargs="+",
        choices=ENGINES,
        metavar="NAME",
        help=f"only these rows of the table, and no chart: {'; '.join(ENGINES)}",
    )
    args = parser.parse_args()
    engines = args.engines or list(ENGINES)
    workload = Workload(2, 1, 3, 3, 1) if args.quick else Workload()

    compileall.compile_dir(ROOT / "kws", quiet=1)  # as an install does, and as the peers are
    speech = running_speech(args.speech, (workload.flat_out_rounds + 1) * ROUND_S)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        speech.tofile(scratch / "speech.raw")
        print("flat out", file=sys.stderr)
        flat_out = measure_flat_out(engines, scratch / "speech.raw", workload.flat_out_rounds)
        print("on the microphone", file=sys.stderr)
        with PulseMicrophone() as microphone:
            live = measure_listeners(engines, microphone, speech, workload)
            machine = describe_machine()
            print(machine, comparison_table(flat_out, live), sep="\n\n")
            print(f"\n{ratio_table(flat_out, live)}\n", flush=True)
            if args.engines:
                return
            start_s = measure_start(microphone, scratch, workload.start_rounds)
            bare_mb = measure_memory(bare_command(scratch), microphone)
            opened_mb = measure_memory(bare_command(scratch, OPEN_MICROPHONE), microphone)
        print("on a long file", file=sys.stderr)
        print(measure_files(speech, scratch, workload.file_hours))

    print(
        f"\nA {BARE} is ready in {start_s[BARE]:.3f} s and takes {bare_mb:.1f} MB, "
        f"or {opened_mb:.1f} MB once it opens the microphone. "
        f"`kws listen` takes {start_s['kws'] / start_s[BARE]:.1f} times as long to be ready."
    )
    if not args.quick:
        panels = {
            "CPU, flat out": {engine: flat_out[engine] for engine in live},
            "CPU, on a microphone": {engine: run.cpu_share for engine, run in live.items()},
        }
        draw_comparison(panels, f"Share of one {machine.cpu} core on running speech", args.chart)


if __name__ == "__main__":
    main()
