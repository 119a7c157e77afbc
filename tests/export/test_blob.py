"""Models as data: one runtime, built without any model, and the blobs that it loads or refuses."""

import struct
import subprocess
import zlib
from dataclasses import replace
from enum import IntEnum
from types import SimpleNamespace

import numpy as np
import pytest
from exported import build_without_model, eager, firmware_of, job_of, words

from kws.events import Detection
from kws.export import enrolment_section, phone_section
from kws.export.blob import BLOB_FILE, BLOB_FORMAT
from kws.export.job import PhonePart
from kws.export.layers_section import layers_section
from kws.export.linked_model import LinkedModel
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import to_pcm
from kws.frontend import RATE_HZ, FrontEnd
from kws.graph import Graph, Operator, QuantizedTensor
from kws.phones import search
from kws.phones.enrolment import CONTEXT, Enrolment
from kws.phones.inventory import PHONES, POSITIONS
from kws.phones.keywords import Keyword
from kws.phones.network import BLOCK_FRAMES, STRIDE, PhoneModel
from kws.phones.templates import Filter, Template
from kws.vocabulary import Vocabulary

Error = IntEnum("Error", "OK DAMAGED UNSUPPORTED FEATURES", start=0)

# Each share of the caller's memory gets a poisoned gap after it.
SHARE = "    memory->used_bytes += KWS_ALIGNED(bytes);"
GUARDED_SHARE = f"""
    void __asan_unpoison_memory_region(const volatile void *, size_t);
    if (taken) __asan_unpoison_memory_region(taken, bytes);
    bytes += 64;
{SHARE}"""


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runtime")
    program = build_without_model("load_blobs", folder, job_of(eager()))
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


def activation(*shape):
    return QuantizedTensor((1, *shape), (0.5,), -3, b"")


def constant(*shape):
    values = np.random.default_rng(0).integers(-127, 128, shape, np.int8)
    return QuantizedTensor(shape, (0.004,), 0, values.tobytes())


class Operators(list):
    def add(self, name, inputs, output, stride=1):
        options = SimpleNamespace(strideH=stride, strideW=stride, filterHeight=2, filterWidth=2)
        vars(options).update(dilationHFactor=1, dilationWFactor=1, beta=1, axis=1)
        self.append(Operator(name, inputs, output, options))
        return output


def blob_of(job):
    def stand_in(_):
        return lambda inputs: [np.zeros((1, 3), np.int8)] * (len(inputs) + 1)

    return LinkedModel.of(job, [layers_section(part.graph) for part in job.parts], stand_in).blob


def miniature(frontend, window_frames, **settings):
    """Every kernel, with odd sizes and uneven padding, in so few bytes that fuzzing reaches all."""
    operators = Operators()
    add, source = operators.add, activation(window_frames, frontend.bands, 1)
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
        needs_prominence=False,  # its noise never stands out; fuzzing switches the rule on
        frontend=frontend,
        window_frames=window_frames,
        smoothing=smoothing,
    )
    job = job_of(model, hop_s=0.2, **settings)
    vars(job.windows[0])["graph"] = graph
    return job


def miniature_phones(monkeypatch, frontend):
    """A streaming network of three phones, with keywords that are heard in anything."""
    phones, width, rows = 3, 4, BLOCK_FRAMES // STRIDE
    sizes = {"BLANK": phones, "OUTPUTS": phones + 1 + POSITIONS, "EMBEDDING": width, "EDGE": phones}
    sizes |= {"PAIRS": (phones + 1) ** 2, "PHONES": PHONES[:phones]}
    for module in (phone_section, enrolment_section):
        for name in sizes.keys() & vars(module).keys():
            monkeypatch.setattr(module, name, sizes[name])
    monkeypatch.setattr(search, "LONGEST_FRAMES", 9)
    monkeypatch.setattr(phone_section, "known_path", lambda _: (6, 0, 1))
    shipped, rng = Enrolment.load(), np.random.default_rng(0)
    tables = replace(
        shipped,
        phone_means=rng.normal(0, 9, (phones, width)),
        contexts=rng.normal(0, 9, (len(CONTEXT) * (phones + 1) + POSITIONS, width)),
        trigram_costs=shipped.trigram_costs[: phones + 1, : phones + 1, :phones],
        threshold_weights=np.ones(sizes["PAIRS"] + phones + 10),
    )
    monkeypatch.setattr(Enrolment, "load", lambda: tables)

    def integers(*values):
        return QuantizedTensor((4,), (), 0, np.int32(values).tobytes())

    operators = Operators()
    add, source, state = operators.add, activation(BLOCK_FRAMES, 3, 1), activation(2, 3, 1)
    joined = add("CONCATENATION", (state, source), activation(BLOCK_FRAMES + 2, 3, 1))
    stem = add("CONV_2D", (joined, constant(3, 2, 3, 1)), activation(rows + 1, 1, 3), STRIDE)
    mixed = add("DEPTHWISE_CONV_2D", (stem, constant(1, 2, 1, 3)), activation(rows, 1, 3))
    logits, embedding = (
        add("CONV_2D", (mixed, constant(count, 1, 1, 3)), activation(rows, 1, count))
        for count in (sizes["OUTPUTS"], width)
    )
    bounds = integers(0, -2, 0, 0), integers(0, 0, 3, 1), integers(1, 1, 1, 1)
    kept = add("STRIDED_SLICE", (joined, *bounds), activation(2, 3, 1))

    def keyword(*way):
        count = sum(map(len, way))
        filter = Filter(rng.integers(-9, 9, (count, width), np.int8), np.zeros(count))
        return Keyword(
            " ".join(map("".join, way)), (Template(way, filter, 200, (200,) * len(way)),)
        )

    model = PhoneModel(frontend, {"litert": b""}, [np.zeros(state.shape, np.int8)], 0.1, 3)
    part = PhonePart(model, (keyword(PHONES[:2]), keyword(PHONES[:2], PHONES[2:3])), 6)
    vars(part)["graph"] = Graph(tuple(operators), (source, state), (logits, kept, embedding))
    return part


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
    assert load(with_word(blob, format_word, BLOB_FORMAT + 1)).error == Error.UNSUPPORTED
    assert load(with_word(blob, detector_kind_word, 3)).error == Error.UNSUPPORTED
    assert load(blob, blob_of(miniature(SMALL_FRONT_END, 5))).error == Error.FEATURES


def test_values_whose_harm_the_sanitizers_seldom_see_are_refused(load, exports):
    blob = exports[0][0]
    word = np.frombuffer(blob, "<u4").tolist()
    detector = word[9] // 4
    network = detector + word[detector + 17] // 4
    first_filter = network + word[network + 3 + 24] // 4
    for at, value in [(network, word[network] - 1), (first_filter, 2**31 - 1)]:  # scratch, bias
        assert load(with_word(blob, at, value)).error == Error.DAMAGED


def fuzz(folder, runtime, blob, rounds, least):
    def guarded(text):
        assert SHARE in text
        return text.replace(SHARE, GUARDED_SHARE)

    program = build_without_model("fuzz_loader", folder, runtime, guarded)
    (folder / "blob").write_bytes(blob())
    printed = subprocess.check_output([program, folder / "blob", str(rounds)], timeout=600)
    refused, ran, events = map(int, printed.split())
    assert min(refused, ran, events) > least


def test_a_changed_blob_is_refused_and_whatever_loads_runs_safely(tmp_path):
    fuzz(tmp_path, job_of(eager()), lambda: blob_of(miniature(SMALL_FRONT_END, 5)), 24, 2000)


def test_so_is_one_with_keywords_and_a_wake_word(tmp_path, monkeypatch):
    def blob():
        job = miniature(SMALL_FRONT_END, 5, wake="hey", wake_seconds=0.08)
        part = miniature_phones(monkeypatch, SMALL_FRONT_END)
        vars(job).update(phones=[part], words=Vocabulary(["hey", *part.labels], ["hey"]))
        return blob_of(job)

    fuzz(tmp_path, job_of(keywords="hey toaster", spare_phones=0), blob, 6, 1000)
