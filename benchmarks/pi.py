"""Instructions that kws and pymicro-wakeword run on emulated Raspberry Pi cores, as Markdown."""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from agreement import BLOCK_S
from emulated_pi import CORES, run_python
from engines import LINEUPS, ratio_rows
from environments import MICRO_WAKEWORD
from running_speech import add_speech_option, running_speech

from kws.bench.latency import STAGES
from kws.bench.tables import table
from kws.detectors.phones import LONGEST_STEP_BLOCKS

HERE = Path(__file__).parent
PEER = "pymicro-wakeword"
SPEECH_S = 300
PEER_WINDOW_S = 0.03  # it runs its streaming network on every three frames of 10 ms
CLOCK_HZ = {"cortex-a53": 1.0e9, "cortex-a72": 1.5e9, "cortex-a76": 2.4e9}  # Zero 2, Pi 4, Pi 5
WARM_UP_S = 2

COUNT_STAGES = """
import json, sys
import numpy as np
from instructions import executed
from kws.model import load_window
from kws.bench.latency import time_windows

model, audio = load_window(sys.argv[1]), np.fromfile(sys.argv[2], np.int16) / np.float32(32768)
counts = time_windows(model, "litert", model.hop_s, audio, windows=20, clock=executed)
print(json.dumps({stage: np.median(spans) for stage, spans in counts.items()}))
"""
COUNT_PHONE_NETWORK = """
import sys
import numpy as np
from instructions import executed
from kws.phones.network import BLOCK_FRAMES, PhoneModel, PhoneStream

model = PhoneModel.load()
network = PhoneStream(model, "litert")
features = np.zeros((int(sys.argv[1]) * BLOCK_FRAMES, model.frontend.bands), "i1")
network(features)
began = executed()
network(features)
print(executed() - began)
"""


def count_per_second(core: str, engine: str, audio: Path, seconds: int) -> float:
    print(f"counting {engine} on {core}", file=sys.stderr)
    requests = f"0 {WARM_UP_S}\n{WARM_UP_S} {WARM_UP_S + seconds}\n".encode()
    arguments = [HERE / "engines.py", engine, audio, "instructions"]
    return int(run_python(core, arguments, requests, [MICRO_WAKEWORD]).split()[-1]) / seconds


def count_with(core: str, script: str, *arguments: str | Path) -> Any:
    return json.loads(run_python(core, ["-c", script, *arguments], b"", [MICRO_WAKEWORD]))


def millions(count: float) -> str:
    return f"{count / 1e6:.2f} M"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_speech_option(parser)
    parser.add_argument("--cores", nargs="+", choices=CORES, default=list(CORES))
    parser.add_argument("--quick", action="store_true", help="a short, rough run")
    args = parser.parse_args()
    cores = args.cores
    speech_s = 4 if args.quick else SPEECH_S

    with tempfile.NamedTemporaryFile() as file:
        audio = Path(file.name)
        running_speech(args.speech, WARM_UP_S + speech_s).tofile(audio)
        per_second = {
            engine: {core: count_per_second(core, engine, audio, speech_s) for core in cores}
            for engine in (*LINEUPS, PEER)
        }
        per_window = {
            model: [count_with(core, COUNT_STAGES, model, audio) for core in cores]
            for model in ("default", "tiny")
        }

    names = [f"{core.title()} ({CORES[core].boards})" for core in cores]
    counts = [[engine, *map(millions, row.values())] for engine, row in per_second.items()]
    stages = [
        [f"kws `{model}`, {stage}", *(millions(count[stage]) for count in row)]
        for model, row in per_window.items()
        for stage in STAGES
    ]
    for blocks in (1, LONGEST_STEP_BLOCKS):
        phones = [millions(count_with(core, COUNT_PHONE_NETWORK, str(blocks))) for core in cores]
        stages.append([f"kws phone network, on {blocks * BLOCK_S:.1f} s", *phones])
    peer = [millions(count * PEER_WINDOW_S) for count in per_second[PEER].values()]
    shares = [
        [engine, *(f"{count / CLOCK_HZ[core]:.2%}" for core, count in row.items())]
        for engine, row in per_second.items()
    ]
    by_core = [{engine: row[core] for engine, row in per_second.items()} for core in cores]
    tables = [
        table(["instructions per second of audio", *names], counts),
        table(["ratio of instructions", *names], ratio_rows(*by_core)),
        table(["instructions per window", *names], [*stages, [f"{PEER}, each 30 ms", *peer]]),
        table(["estimated share of a core", *names], shares),
    ]
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    main()
