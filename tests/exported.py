"""Models, audio and boards for the tests of exported C."""

import subprocess
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np
from support import say, spaced

from kws import backends
from kws.export.job import Job
from kws.export.known_answers import c_runtime
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import as_16_bit, built
from kws.frontend import RATE_HZ, BlockEncoder
from kws.lineup import line_up
from kws.model import Model, load_window
from kws.phones.network import BLOCK_FRAMES
from kws.spotter import Spotter
from kws.window_model import WindowModel

PROGRAMS = Path(__file__).parent / "export/programs"
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")


def as_recorded(audio):
    """Over faint noise and an offset."""
    return as_16_bit(audio + np.random.default_rng(0).normal(0.01, 0.001, len(audio)))


@cache
def words():
    """Quick words. The last is cut off by the end of the audio."""
    audio = spaced([say(word) for word in ("yes", "left", "stop", "stop", "right")], 1.13, 0.2)
    return as_recorded(np.append(audio, say("down")))


def eager(name="tiny", **settings):
    """A shipped model that fires readily, so that there is plenty to compare."""
    model = load_window(name)
    thresholds = tuple(np.linspace(0.3, 0.4, len(model.keywords)))
    return replace(model, smoothing=replace(model.smoothing, thresholds=thresholds, **settings))


def job_of(model=None, prefix="kws", keywords=(), wake=(), only=(), **settings):
    source = Model(model) if isinstance(model, WindowModel) else model
    return Job(line_up(source, keywords, wake, only), prefix, **settings)


def strict(board, *flags):
    """Any warning fails the build, and on the host so does any undefined behaviour."""
    checks = ("-Werror", "-Wshadow", "-Wconversion", *(SANITIZERS if board == "host" else ()))
    return replace(BOARDS[board], flags=(*BOARDS[board].flags, *checks, *flags))


def firmware_of(model, folder, board, **settings):
    export(job_of(model, **settings), "c", folder, overwrite=True)
    return built(folder, board)


def build_without_model(program, folder, job, edit=lambda text: text):
    """One of PROGRAMS, under the sanitizers, on the runtime that `job` needs."""
    export(job, "c", folder)
    for name in ("kws_model.c", "kws_model.h", "kws_spotter.c", "kws_spotter.h"):
        (folder / "src" / name).unlink()
    memory = folder / "src/kws_memory.h"
    memory.write_text(edit(memory.read_text()))
    sources = [PROGRAMS / f"{program}.c", *folder.glob("src/*.c")]
    subprocess.run([*strict("host", "-O1").compiler, "-Isrc", *sources], cwd=folder, check=True)
    return folder / "a.out"


def block_by_block(flatbuffer):
    """The C kernels, which take one block of the phone network at a time."""
    run = c_runtime(flatbuffer)

    def in_blocks(inputs):
        (features, *state), rows = inputs, []
        if not state:
            return run(inputs)
        for block in np.split(features, features.shape[1] // BLOCK_FRAMES, axis=1):
            logits, *state, embedding = run([block, *state])
            rows.append((logits, embedding))
        logits, embedding = map(np.hstack, zip(*rows, strict=True))
        return [logits, *state, embedding]

    return in_blocks


def spotter_of(job):
    """With the reference kernels."""
    with (
        mock.patch("kws.spotter.line_up", return_value=job.lineup),
        mock.patch.object(backends, "_litert", block_by_block),
    ):
        return Spotter(sensitivity=job.sensitivity, wake_seconds=job.wake_seconds, hop=job.hop_s)


def c_features(firmware, frontend, audio):
    """In this context, Python's front end gives what C's does for `audio` and a flush."""
    stream = np.pad(audio, (frontend.frame_samples - frontend.step_samples, 0))
    rows = iter(firmware.features([np.pad(stream, (0, 4 * RATE_HZ), "edge")])[0])

    def encode(self, samples):
        return np.array([next(rows) for _ in original(self, samples)])

    original = BlockEncoder.encode
    return mock.patch.object(BlockEncoder, "encode", encode)


def pythons_detections(firmware, job, audio):
    """Python's detectors on C's features and the reference kernels: nothing is left to differ."""
    spotter = spotter_of(job)
    with c_features(firmware, job.frontend, audio):
        return spotter.feed(audio) + spotter.flush()
