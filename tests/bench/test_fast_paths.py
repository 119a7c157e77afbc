"""The short cuts that make the device path cheap change nothing that it computes."""

import os
import subprocess
import sys
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from support import say, spaced

from kws.evaluation.replay import trace_scores
from kws.frontend import features_from_power
from kws.model import load_window

THREAD_TURNS = """
import os, time
from pathlib import Path
import numpy as np
import kws

def turns_of_other_threads():
    threads = [path for path in Path("/proc/self/task").iterdir() if int(path.name) != os.getpid()]
    while any((path / "stat").read_text().split()[2] != "S" for path in threads):
        time.sleep(0.05)
    return [(path / "schedstat").read_text().split()[2] for path in threads]

spotter, audio = kws.Spotter(), np.random.default_rng(0).normal(0, 0.1, 100_000)
before = turns_of_other_threads()
spotter.feed(audio)
kws.Model.load().window.frontend.features(audio.astype(np.float32))
assert turns_of_other_threads() == before
"""


@pytest.fixture(scope="module")
def model():
    return load_window("tiny")


@given(
    cuts=st.lists(st.integers(0, 40_000), max_size=12).map(sorted),
    dtypes=st.lists(st.sampled_from(["int16", "float32", "float64"]), min_size=13, max_size=13),
)
def test_chunks_may_change_type_at_any_sample(model, cuts, dtypes):
    audio = (spaced([say("yes"), say("stop")], 1.0) * 32768).astype(np.int16)[:38_000]
    pieces = [audio[start:end] for start, end in pairwise([0, *cuts, len(audio)])]
    mixed = [
        piece if dtype == "int16" else (piece / 32768).astype(dtype)
        for piece, dtype in zip(pieces, dtypes, strict=False)
    ]
    whole = trace_scores(model, [audio], 0.5)

    assert whole.candidates
    assert trace_scores(model, mixed, 0.5) == whole


@pytest.mark.parametrize("bands", [1, 13, 40])
def test_grouped_filters_equal_the_whole_matrix_whatever_its_shape(model, bands):
    rng = np.random.default_rng(bands)
    shape = (bands, model.frontend.filters.shape[1])
    filters = rng.random(shape, np.float32) * (rng.random(shape) < 0.02)
    filters[8:16] = 0
    frontend = replace(model.frontend, filters=filters)
    audio = rng.normal(0, 0.05, 8000).astype(np.float32)
    frames = sliding_window_view(audio, frontend.frame_samples)[:: frontend.step_samples]
    power = np.abs(np.fft.rfft(frames * frontend.hann)) ** 2

    differences = frontend.features(audio) - features_from_power(power @ filters.T).astype(int)

    assert np.abs(differences).max() <= 1
    assert np.count_nonzero(differences) <= 2  # values that fall on the edge between two features


def test_blas_threads_are_never_woken():
    pooled = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    subprocess.run([sys.executable, "-c", THREAD_TURNS], env=pooled, check=True, timeout=60)
