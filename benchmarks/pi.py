"""Instructions that kws and pymicro-wakeword run on emulated Raspberry Pi cores, as Markdown."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from emulated_pi import CORES, run_python
from environments import MICRO_WAKEWORD
from running_speech import add_speech_option, running_speech

from kws.bench.latency import STAGES
from kws.bench.tables import table

HERE = Path(__file__).parent
PEER = "pymicro-wakeword"
# At the default hop the work depends on what is said, so it takes more speech to find its mean.
SPEECH_S = {"kws": 300, "kws, hop 0.1": 20, "kws, tiny": 300, PEER: 20}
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


def count_per_second(core: str, engine: str, audio: Path, seconds: int) -> float:
    print(f"counting {engine} on {core}", file=sys.stderr)
    requests = f"0 {WARM_UP_S}\n{WARM_UP_S} {WARM_UP_S + seconds}\n".encode()
    arguments = [HERE / "engines.py", engine, audio, "instructions"]
    return int(run_python(core, arguments, requests, [MICRO_WAKEWORD]).split()[-1]) / seconds


def count_stages(core: str, model: str, audio: Path) -> dict[str, float]:
    return json.loads(run_python(core, ["-c", COUNT_STAGES, model, audio], b"", [MICRO_WAKEWORD]))


def millions(count: float) -> str:
    return f"{count / 1e6:.2f} M"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_speech_option(parser)
    parser.add_argument("--cores", nargs="+", choices=CORES, default=list(CORES))
    parser.add_argument("--quick", action="store_true", help="a short, rough run")
    args = parser.parse_args()
    cores = args.cores
    speech_s = dict.fromkeys(SPEECH_S, 4) if args.quick else SPEECH_S

    with tempfile.NamedTemporaryFile() as file:
        audio = Path(file.name)
        running_speech(args.speech, WARM_UP_S + max(speech_s.values())).tofile(audio)
        per_second = {
            engine: {core: count_per_second(core, engine, audio, seconds) for core in cores}
            for engine, seconds in speech_s.items()
        }
        per_window = {
            model: [count_stages(core, model, audio) for core in cores]
            for model in ("default", "tiny")
        }

    names = [f"{core.title()} ({CORES[core].boards})" for core in cores]
    counts = [[engine, *map(millions, row.values())] for engine, row in per_second.items()]
    stages = [
        [f"kws `{model}`, {stage}", *(millions(count[stage]) for count in row)]
        for model, row in per_window.items()
        for stage in STAGES
    ]
    peer = [millions(count * PEER_WINDOW_S) for count in per_second[PEER].values()]
    shares = [
        [engine, *(f"{count / CLOCK_HZ[core]:.2%}" for core, count in row.items())]
        for engine, row in per_second.items()
    ]
    ratios = [f"{per_second[PEER][core] / per_second['kws'][core]:.1f}" for core in cores]
    counts.append([f"ratio of {PEER} to kws", *ratios])
    tables = [
        table(["instructions per second of audio", *names], counts),
        table(["instructions per window", *names], [*stages, [f"{PEER}, each 30 ms", *peer]]),
        table(["estimated share of a core", *names], shares),
    ]
    print(*tables, sep="\n\n")


if __name__ == "__main__":
    main()
