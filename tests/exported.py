"""Models, audio and boards for the tests of exported C."""

from dataclasses import replace
from functools import cache

import numpy as np
from support import say, spaced

from kws.export.bundle import Job
from kws.export.targets import export
from kws.firmware_host.agreement import as_16_bit
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import built
from kws.model import Model

SANITIZERS = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")


@cache
def words():
    """Quick words over faint noise and an offset. The last is cut off by the end of the audio."""
    audio = spaced([say(word) for word in ("yes", "left", "stop", "stop", "right")], 1.13, 0.2)
    audio = np.append(audio, say("down"))
    return as_16_bit(audio + np.random.default_rng(0).normal(0.01, 0.001, len(audio)))


def eager(name="tiny", **settings):
    """A shipped model that fires readily, so that there is plenty to compare."""
    model = Model.load(name)
    thresholds = tuple(np.linspace(0.3, 0.4, len(model.keywords)))
    return replace(model, smoothing=replace(model.smoothing, thresholds=thresholds, **settings))


def strict(board, *flags):
    """Any warning fails the build, and on the host so does any undefined behaviour."""
    checks = ("-Werror", "-Wshadow", "-Wconversion", *(SANITIZERS if board == "host" else ()))
    return replace(BOARDS[board], flags=(*BOARDS[board].flags, *checks, *flags))


def firmware_of(model, folder, board, **settings):
    export(Job(model, **settings), "c", folder, overwrite=True)
    return built(folder, board)
