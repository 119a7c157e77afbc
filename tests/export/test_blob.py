"""Models as data: one runtime, built without any model, and the blobs that it loads or refuses."""

import struct
import subprocess
import zlib
from dataclasses import replace
from enum import IntEnum
from types import SimpleNamespace

import numpy as np
import pytest
from exported import PROGRAMS, eager, firmware_of, strict, words

from kws.events import Detection
from kws.export.blob import BLOB_FILE, pack_blob
from kws.export.bundle import Job
from kws.export.detector_section import detector_section
from kws.export.features_section import features_section
from kws.export.layers_section import layers_section
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import to_pcm
from kws.frontend import RATE_HZ, FrontEnd
from kws.graph import Graph, Operator, QuantizedTensor

Error = IntEnum("Error", "OK DAMAGED UNSUPPORTED FEATURES", start=0)

# Each share of the caller's memory gets a poisoned gap after it.
SHARE = "    memory->used_bytes += KWS_ALIGNED(bytes);"
GUARDED_SHARE = f"""
    void __asan_unpoison_memory_region(const volatile void *, size_t);
    if (taken) __asan_unpoison_memory_region(taken, bytes);
    bytes += 64;
{SHARE}"""


def build(program, folder, edit=lambda text: text):
    export(Job(eager()), "c", folder)
    for name in ("kws_model.c", "kws_model.h", "kws_spotter.c", "kws_spotter.h"):
        (folder / "src" / name).unlink()
    memory = folder / "src/kws_memory.h"
    memory.write_text(edit(memory.read_text()))
    sources = [PROGRAMS / f"{program}.c", *folder.glob("src/*.c")]
    subprocess.run([*strict("host", "-O1").compiler, "-Isrc", *sources], cwd=folder, check=True)
    return folder / "a.out"


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    program = build("load_blobs", folder)
    (folder / "audio").write_bytes(to_pcm(words()))

    def load(*blobs, block_samples=320):
        for number, blob in enumerate(blobs):
            (folder / str(number)).write_bytes(blob)
        command = [program, "audio", *map(str, [block_samples, *range(len(blobs))])]
        lines = subprocess.check_output(command, cwd=folder, text=True).splitlines()
        (error, memory_bytes), *rows = map(str.split, lines)
        events = [
            (int(detector), Detection(label, int(sample) / RATE_HZ, int(score) / int(full)))
            for detector, label, sample, score, full in rows
        ]
        return SimpleNamespace(error=int(error), memory_bytes=int(memory_bytes), events=events)

    return load


def miniature(frontend, window_frames):
    """Every kernel, with odd sizes and uneven padding, in so few bytes that fuzzing reaches all."""
    rng = np.random.default_rng(0)
    operators = []

    def activation(*shape):
        return QuantizedTensor((1, *shape), (0.5,), -3, b"")

    def constant(*shape):
        return QuantizedTensor(
            shape, (0.004,), 0, rng.integers(-127, 128, shape, np.int8).tobytes()
        )

    def add(name, inputs, output, stride=1):
        options = SimpleNamespace(strideH=stride, strideW=stride, filterHeight=2, filterWidth=2)
        vars(options).update(dilationHFactor=1, dilationWFactor=1, beta=1)
        operators.append(Operator(name, inputs, output, options))
        return output

    source = activation(window_frames, frontend.bands, 1)
    rows, columns = -(-window_frames // 2), -(-frontend.bands // 2)
    first = add("CONV_2D", (source, constant(3, 3, 2, 1)), activation(rows, columns, 3), 2)
    pooled = add("MAX_POOL_2D", (first,), activation(rows, columns, 3))
    total = add("ADD", (first, pooled), activation(rows, columns, 3))
    mean = add("AVERAGE_POOL_2D", (total,), activation(-(-rows // 2), -(-columns // 2), 3), 2)
    logits = add("FULLY_CONNECTED", (mean, constant(3, mean.size)), activation(3))
    graph = Graph(tuple(operators), (source,), (add("SOFTMAX", (logits,), activation(3)),))

    model = eager()
    smoothing = replace(model.smoothing, thresholds=(0.0,), mean_ticks=2, gate=0.0)
    model = replace(
        model,
        keywords=("hey",),
        frontend=frontend,
        window_frames=window_frames,
        smoothing=smoothing,
    )
    job = Job(model, hop_s=0.2)
    vars(job)["graph"] = graph
    detector = detector_section(job, layers_section(graph), lambda _: np.zeros(3, np.int8))
    return pack_blob(features_section(job, detector.history_frames), detector.section)


SMALL_FRONT_END = FrontEnd(16, 16, np.eye(3, 9, dtype=np.float32) + np.eye(3, 9, 6))


@pytest.fixture(scope="module")
def exports(tmp_path_factory):
    """Each one's blob, and what its own firmware hears."""
    jobs = [
        (eager(), {}),
        (eager(mean_ticks=3, refractory_ticks=2), {"hop_s": 0.1, "prefix": "other"}),
        (eager("default"), {"hop_s": 0.33}),
    ]
    found = []
    for model, settings in jobs:
        folder = tmp_path_factory.mktemp("export")
        with firmware_of(model, folder, BOARDS["host"], **settings) as firmware:
            heard = firmware.listen([words()]).detections
        assert len(heard) >= 3
        found.append(((folder / BLOB_FILE).read_bytes(), heard))
    return found


def test_models_share_one_feature_stream_and_each_hears_what_it_hears_alone(load, exports):
    together = load(*(blob for blob, _ in exports))
    expected = [(number, one) for number, (_, heard) in enumerate(exports) for one in heard]
    assert sorted(together.events, key=lambda event: event[0]) == expected
    times = [found.time for _, found in together.events]
    assert times == sorted(times)
    tiny = exports[0][0]
    assert load(tiny, tiny).memory_bytes < 1.5 * load(tiny).memory_bytes


@pytest.mark.parametrize("block_samples", [1, 777, 10**6])
def test_listening_takes_blocks_of_any_size(load, exports, block_samples):
    blob, heard = exports[0]
    assert [found for _, found in load(blob, block_samples=block_samples).events] == heard


def with_word(blob, index, value):
    """And with the checksum made right."""
    changed = bytearray(blob)
    struct.pack_into("<I", changed, 4 * index, value)
    struct.pack_into("<I", changed, 4, zlib.crc32(changed[8:]))
    return changed


def test_each_refusal_has_its_reason(load, exports):
    blob = exports[0][0]
    for damaged in (b"", blob[:10], blob[:-4], blob[:-1] + b"\1", b"\xff" * 4096, eager().tflite):
        assert load(damaged).error == Error.DAMAGED
    format_word, detector_kind_word = 3, 8
    assert load(with_word(blob, format_word, 2)).error == Error.UNSUPPORTED
    assert load(with_word(blob, detector_kind_word, 3)).error == Error.UNSUPPORTED
    assert load(blob, miniature(SMALL_FRONT_END, 5)).error == Error.FEATURES


def test_values_whose_harm_the_sanitizers_seldom_see_are_refused(load, exports):
    blob = exports[0][0]
    word = np.frombuffer(blob, "<u4").tolist()
    detector = word[9] // 4
    network = detector + word[detector + 15] // 4
    first_filter = network + word[network + 3 + 24] // 4
    for at, value in [(network, word[network] - 1), (first_filter, 2**31 - 1)]:  # scratch, bias
        assert load(with_word(blob, at, value)).error == Error.DAMAGED


def test_a_changed_blob_is_refused_and_whatever_loads_runs_safely(tmp_path):
    def guarded(text):
        assert SHARE in text
        return text.replace(SHARE, GUARDED_SHARE)

    program = build("fuzz_loader", tmp_path, guarded)
    (tmp_path / "blob").write_bytes(miniature(SMALL_FRONT_END, 5))
    printed = subprocess.check_output([program, tmp_path / "blob", "24"], timeout=600)
    refused, ran, events = map(int, printed.split())
    assert min(refused, ran, events) > 2000
