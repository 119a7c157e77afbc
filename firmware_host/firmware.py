"""Exported C, built with a small rig and run on one board."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from kws.arrays import Features, Floats, Scores
from kws.errors import KwsError
from kws.events import Detection
from kws.export.blob import BLOB_FORMAT
from kws.export.bundle import renamed
from kws.export.description import MANIFEST
from kws.firmware_host.boards import RIG, Board, run_tool
from kws.frontend import INT16_SCALE, RATE_HZ

# Those of kws_selftest_t, from 1.
_STAGES = ("front end", "network", "smoother", "model", "search", "memory")
_INTERFACE = ("init", "listen", "feed", "step", "flush", "selftest")
_CONTROLS = ("set_sensitivity", "enable", "armed", "add_keyword")  # which not every export has


@dataclass(frozen=True)
class Cost:
    """Instructions and stack are counted on emulated boards only, and are zero on the host."""

    feed_instructions: int
    worst_feed: int  # of one call with a frame step of samples
    step_instructions: int
    worst_step: int
    windows: int  # scored while listening
    state_bytes: int
    stack_bytes: int
    init_instructions: int

    @property
    def instructions(self) -> int:
        return self.feed_instructions + self.step_instructions

    @property
    def ram_bytes(self) -> int:
        return self.state_bytes + self.stack_bytes


@dataclass(frozen=True)
class Hearing:
    detections: list[Detection]
    delays_s: list[float]  # of audio, from each detection's time to the call that gave it
    seconds: float
    cost: Cost


class Firmware:
    """Made by `built`."""

    def __init__(self, export: Path, board: Board, folder: Path) -> None:
        self._board, self._folder = board, folder
        try:
            manifest = json.loads((export / MANIFEST).read_bytes())
            sources = [export.resolve() / name for name in manifest["sources"]]
            self._prefix, frontend = manifest["prefix"], manifest["frontend"]
            self._framing = frontend["frame_samples"], frontend["step_samples"]
        except (FileNotFoundError, NotADirectoryError, KeyError, TypeError, ValueError) as error:
            raise KwsError(f"{export} is not an export: run kws export --target c") from error
        if {source.suffix for source in sources} != {".c"}:
            raise KwsError(f"{export} holds no plain C to build: run kws export --target c")
        if manifest.get("blob_format") != BLOB_FORMAT:
            raise KwsError(f"{export} is from another version of kws: export it again")
        board.check_libc(folder)
        self._objects = [f"{source.stem}.o" for source in sources]
        self._compile("-c", *sources)

        (folder / "main.c").write_text(renamed((RIG / "main.c").read_text(), self._prefix))
        headers = f"-I{RIG}", f"-I{sources[0].parent}"
        self._compile("main.c", *headers, *board.rig, *board.layout, *self._objects, "-o", "rig")

    def flash_bytes(self) -> int:
        """On an emulated board: code and tables, with all that they take from libc and libgcc."""
        kept = (f"-Wl,--undefined={self._prefix}_{name}" for name in (*_INTERFACE, *_CONTROLS))
        start = "-nostartfiles", f"-Wl,--gc-sections,--entry={self._prefix}_init"
        self._compile(*start, *kept, *self._objects, *self._board.layout, "-o", "alone")
        command = [f"{self._board.tools.prefix}size", "alone"]
        sizes = run_tool(command, self._folder, "cannot size the firmware")
        text, data = sizes.splitlines()[1].split()[:2]
        return int(text) + int(data)

    def listen(self, audio: Iterable[Floats], in_steps: bool = True) -> Hearing:
        """With kws_feed and kws_step, or else with kws_listen, which is counted as feeding."""
        rows, cost = self._run("step" if in_steps else "listen", map(to_pcm, audio))
        detections = [
            Detection(bytes(label).decode(), sample / RATE_HZ, score / full_score)
            for sample, score, full_score, _, *label in rows["detection"]
        ]
        delays_s = [(given - sample) / RATE_HZ for sample, _, _, given, *_ in rows["detection"]]
        seconds = (self._folder / "input").stat().st_size / 2 / RATE_HZ
        return Hearing(detections, delays_s, seconds, cost)

    def features(self, windows: Sequence[Floats]) -> Features:
        """The front end alone: equal lengths of samples to [windows, frames, bands]."""
        length, step = self._framing
        frames = (to_pcm(sliding_window_view(window, length)[::step]) for window in windows)
        features = np.array(self._run("features", frames)[0]["features"], np.int8)
        return features.reshape(len(windows), -1, features.shape[1])

    def scores(self, windows: Features) -> tuple[Scores, Cost]:
        """The first network alone: [runs, frames, bands] to [runs, outputs]."""
        rows, cost = self._run("scores", [windows.tobytes()])
        return np.array(rows["scores"], np.int8), cost

    def _compile(self, *arguments: str | Path) -> None:
        command = [*self._board.compiler, *map(str, arguments)]
        run_tool(command, self._folder, "the export does not build")

    def _run(self, mode: str, blocks: Iterable[bytes]) -> tuple[dict[str, list[list[int]]], Cost]:
        with (self._folder / "input").open("wb") as stream:
            stream.writelines(blocks)
        printed = run_tool(self._board.command("./rig", mode), self._folder, "the firmware crashed")
        rows = defaultdict(list)
        for word, *numbers in map(str.split, printed.splitlines()):
            rows[word].append([*map(int, numbers)])
        if stage := rows["selftest"][0][0]:
            raise KwsError(f"the {_STAGES[stage - 1]} failed the self-test: export it again")
        return rows, Cost(*rows["feed"][0], *rows["step"][0], *rows["memory"][0], *rows["init"][0])


@contextmanager
def built(export: Path, board: Board) -> Iterator[Firmware]:
    """Nothing is written into the export, and the audio is deleted with the build."""
    with tempfile.TemporaryDirectory(prefix="kws-") as folder:
        yield Firmware(export, board, Path(folder))


def to_pcm(samples: Floats) -> bytes:
    return (
        np.rint(samples * INT16_SCALE).clip(-INT16_SCALE, INT16_SCALE - 1).astype("<i2").tobytes()
    )


def as_16_bit(samples: Floats) -> Floats:
    """What firmware hears of `samples`, so that Python can be given the very same."""
    heard: Floats = np.frombuffer(to_pcm(samples), "<i2") / np.float32(INT16_SCALE)
    return heard
