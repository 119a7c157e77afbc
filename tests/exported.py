"""Models, audio and boards for the tests of exported C."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from support import say, spaced

from kws.detectors.window import WindowDetector
from kws.export.bundle import Job
from kws.export.known_answers import reference_network
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import as_16_bit, built
from kws.frontend import FrontEnd
from kws.model import load_window
from kws.scanner import Scanner

PROGRAMS = Path(__file__).parent / "export/programs"
SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@cache
def words():
    """Quick words over faint noise and an offset. The last is cut off by the end of the audio."""
    audio = spaced([say(word) for word in ("yes", "left", "stop", "stop", "right")], 1.13, 0.2)
    audio = np.append(audio, say("down"))
    return as_16_bit(audio + np.random.default_rng(0).normal(0.01, 0.001, len(audio)))


def eager(name="tiny", **settings):
    """A shipped model that fires readily, so that there is plenty to compare."""
    model = load_window(name)
    thresholds = tuple(np.linspace(0.3, 0.4, len(model.keywords)))
    return replace(model, smoothing=replace(model.smoothing, thresholds=thresholds, **settings))


def strict(board, *flags):
    """Any warning fails the build, and on the host so does any undefined behaviour."""
    checks = ("-Werror", "-Wshadow", "-Wconversion", *(SANITIZERS if board == "host" else ()))
    return replace(BOARDS[board], flags=(*BOARDS[board].flags, *checks, *flags))


def firmware_of(model, folder, board, **settings):
    export(Job(model, **settings), "c", folder, overwrite=True)
    return built(folder, board)


def pythons_detections(firmware, job, audio):
    """Python's detector on C's features and the reference kernels: nothing is left to differ."""
    frontend = job.model.frontend
    stream = np.pad(audio, (frontend.frame_samples - frontend.step_samples, 0))
    length, stride = job.model.window_samples, job.model.window_frames * frontend.step_samples
    starts = range(0, len(stream) + length, stride)
    stream = np.pad(stream, (0, 2 * length), "edge")
    rows = iter(np.concatenate(firmware.features(stream[at : at + length] for at in starts)))

    class Recorded(FrontEnd):
        def encode(self, frames, out):
            out[...] = [next(rows) for _ in frames]

    recorded = Recorded(frontend.frame_samples, frontend.step_samples, frontend.filters)
    model, network = replace(job.model, frontend=recorded), reference_network(job.model.tflite)
    scanner = Scanner([WindowDetector(model, network, job.hop_s, job.sensitivity)])
    return scanner.feed(audio) + scanner.flush()
