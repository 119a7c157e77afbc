"""The C in the manual and in each export's README, given 20 ms at a time by a read that blocks."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from exported import PROGRAMS, eager, job_of, words

from kws.export.blob import BLOB_FILE
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import built, to_pcm

MANUAL = Path(__file__).parents[2] / "docs/microcontrollers.md"
AUDIO = np.pad(np.tile(words(), 3), (0, 32_000), "edge")  # boards never flush: end on a pause


def programs_in(page):
    return re.findall(r"^```c\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


class Export:
    def __init__(self, folder, name, prefix="kws"):
        self.folder = folder
        export(job_of(eager(name), prefix), "c", folder)
        with built(folder, BOARDS["host"]) as firmware:
            self.detections = firmware.listen([AUDIO]).detections
        self.labels = [found.label for found in self.detections]
        assert len(self.labels) >= 9
        subprocess.run(["cc", "-O2", "-c", *folder.glob("src/*.c")], cwd=folder, check=True)

    def run(self, program):
        (self.folder / "main.c").write_text(program)
        options = ["-std=c99", "-Wall", "-Werror", "-Isrc", f"-include{PROGRAMS}/blocking_board.h"]
        objects = self.folder.glob("*.o")
        subprocess.run(["cc", *options, "main.c", *objects], cwd=self.folder, check=True)
        printed = subprocess.check_output("./a.out", cwd=self.folder, input=to_pcm(AUDIO))
        return printed.decode().splitlines()


@pytest.fixture(scope="module")
def default(tmp_path_factory):
    return Export(tmp_path_factory.mktemp("default"), "default")


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return Export(tmp_path_factory.mktemp("tiny"), "tiny", "lights")


def test_the_loops_hear_every_word(default, tiny):
    assert default.run(programs_in(MANUAL)[0]) == default.labels
    for one in (default, tiny):
        (program,) = programs_in(one.folder / "README.md")
        assert one.run(program) == one.labels


def test_one_step_for_each_block_loses_nothing(default):
    assert default.run((PROGRAMS / "feed_and_step.c").read_text()) == default.labels


def test_a_model_from_flash_runs_beside_the_exported_one_unless_it_is_damaged(default, tiny):
    _, program = programs_in(MANUAL)
    blob, update = (tiny.folder / BLOB_FILE).read_bytes(), default.folder / "update.bin"
    update.write_bytes(blob)
    events = [
        (found.time, f"{number} {found.label}")
        for number, one in enumerate([default, tiny])
        for found in one.detections
    ]
    assert default.run(program) == [line for _, line in sorted(events)]
    update.write_bytes(blob[:-1000])
    assert default.run(program) == [f"0 {label}" for label in default.labels]
