"""The exported C, held to Python stage by stage."""

import json
import subprocess
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from exported import (
    PROGRAMS,
    SANITIZERS,
    eager,
    firmware_of,
    job_of,
    pythons_detections,
    strict,
    words,
)
from support import say, spaced

from kws.backends import open_network
from kws.calibration.onnx_network import to_onnx
from kws.errors import KwsError
from kws.export.known_answers import reference_network
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import as_16_bit, built, to_pcm
from kws.model import load_window
from kws.scores import decode
from kws.training import architectures
from kws.training.architectures import FLATTEN, FOLD, MAX_POOL, Architecture, block, conv, dense

# Odd counts of filters, positions and labels, uneven padding, a long window and a dense head.
AWKWARD = Architecture(
    [conv(3, (4, 3), (3, 2)), MAX_POOL, FOLD, block(7, 4, 2), block(7, 3, 1), FLATTEN, dense(5)],
    window_frames=100,
)


def untrained(architecture):
    from kws.calibration.quantize import to_tflite
    from kws.training import networks
    from kws.training.framework import keras

    keras.utils.set_random_seed(0)
    frontend, model = architecture.frontend(), eager()
    network = networks.build(architecture.layers, (architecture.window_frames, frontend.bands), 3)
    network.set_weights([w + 0.1 if w.ndim == 1 else w for w in network.get_weights()])  # biases
    tflite = to_tflite(network, np.array([*map(frontend.features, hard_windows(architecture))]))
    smoothing = replace(model.smoothing, thresholds=(0.2,), gate=0.25, release=0.35)
    model = replace(model, frontend=frontend, window_frames=architecture.window_frames)
    return replace(model, keywords=("hey",), tflite=tflite, smoothing=smoothing)


@pytest.fixture(scope="module", params=["default", "cnn", "awkward"])
def model(request):
    if request.param == "default":
        return eager("default")
    return untrained(AWKWARD if request.param == "awkward" else architectures.architecture("cnn"))


@pytest.fixture(scope="module")
def host(model, tmp_path_factory):
    with firmware_of(model, tmp_path_factory.mktemp("c"), strict("host")) as firmware:
        yield firmware


def hard_windows(model):
    """Speech from a whisper to clipping, noise from one step to full scale, and silence."""
    length, rng = model.window_samples, np.random.default_rng(0)
    speech = [
        gain * words()[start : start + length]
        for gain, start in zip(np.geomspace(0.003, 30, 12), range(0, 60_000, 5000), strict=True)
    ]
    noise = [rng.normal(0, level, length) for level in (3e-5, 1e-3, 0.1, 100)]
    return [as_16_bit(window) for window in (*speech, *noise, np.zeros(length))]


def test_the_front_end_is_within_one_step_of_pythons(model, host):
    windows = hard_windows(model)
    errors = host.features(windows).astype(int) - [*map(model.frontend.features, windows)]
    assert np.abs(errors).max() <= 1
    assert np.mean(errors != 0) < 0.01


def test_full_scale_extremes_do_not_overflow_the_front_end(model, host):
    count = np.arange(model.window_samples)
    squares = [np.where(count // half % 2, 1.0, -1.0) for half in (1, 2, 3, 16, 10**6)]
    windows = [*map(as_16_bit, squares)]
    expected = np.array([*map(model.frontend.features, windows)])
    features = host.features(windows)
    audible = expected > -40  # below that, float32's own rounding noise is in Python's features
    assert np.abs(features.astype(int) - expected)[audible].max() <= 1
    assert features[~audible].max() <= -39


@pytest.mark.parametrize("board", ["host", "cortex-m4", "cortex-m55", "rv32imc"])
def test_the_network_is_bit_exact_with_the_reference_kernels(model, host, board, tmp_path):
    windows = np.array([*map(model.frontend.features, hard_windows(model))])
    extremes = np.random.default_rng(0).choice(np.int8([-128, 127]), windows[:3].shape)
    windows = np.concatenate([windows, extremes])
    if board == "host":
        scores, _ = host.scores(windows)
    else:
        with firmware_of(model, tmp_path, strict(board)) as firmware:
            scores, cost = firmware.scores(windows)
        assert board == "rv32imc" or cost.worst_step < 400_000
    assert scores.tolist() == [
        row.tolist() for row in map(reference_network(model.tflite), windows)
    ]
    assert len(np.unique(scores, axis=0)) > 5


def test_the_onnx_network_gives_litert_scores_for_every_kind_of_layer(model):
    windows = [*map(model.frontend.features, hard_windows(model))]
    ours, theirs = (
        open_network(replace(model, onnx=to_onnx(model.tflite)), "onnx"),
        open_network(model),
    )
    assert np.mean([np.array_equal(ours(window), theirs(window)) for window in windows]) > 0.75


def test_detections_equal_pythons(model, host):
    expected = pythons_detections(host, job_of(model), words())
    assert expected
    assert host.listen([words()]).detections == expected
    assert host.listen([words()], in_steps=False).detections == expected


@pytest.mark.parametrize("hop_s", [0.1, 0.5])
def test_words_in_background_speech_are_the_same_as_in_python(hop_s, tmp_path):
    model = eager()
    deaf_in_speech = replace(model.smoothing, thresholds=(1.0,) * 10, quiet_threshold=0.3)
    model = replace(model, smoothing=replace(deaf_in_speech, mean_ticks=16))
    sentence = say("the weather will remain rather unsettled throughout the weekend")
    commands = spaced([gain * say("left") for gain in np.geomspace(0.02, 1, 6)], 1.6, 0.7)
    audio = as_16_bit(np.concatenate([0.1 * sentence, commands]))
    with firmware_of(model, tmp_path, strict("host"), hop_s=hop_s) as firmware:
        expected = pythons_detections(firmware, job_of(model, hop_s=hop_s), audio)
        assert 0 < len(expected) < 6
        assert firmware.listen([audio]).detections == expected


@pytest.mark.parametrize("settings", [{"hop_s": 0.1}, {}, {"tunable": True}])
def test_words_that_hardly_stand_out_are_the_same_as_in_python(settings, tmp_path):
    model = replace(eager(), needs_prominence=True)
    commands = spaced([gain * say("left") for gain in np.geomspace(0.02, 0.5, 12)], 1.6)
    audio = as_16_bit(commands + 0.01 * np.sin(np.arange(len(commands), dtype=np.float32)))
    with firmware_of(model, tmp_path, strict("host"), **settings) as firmware:
        expected, unchecked = (
            pythons_detections(firmware, job_of(one, **settings), audio)
            for one in (model, replace(model, needs_prominence=False))
        )
        assert [] != expected != unchecked
        assert firmware.listen([audio]).detections == expected


@pytest.mark.parametrize("settings", [{"hop_s": 0.1}, {"tunable": True}])
def test_the_windows_that_are_too_quiet_to_score_are_pythons(settings, tmp_path):
    """Hiss that swells, and grows louder, across both limits."""
    rng, length = np.random.default_rng(0), 60 * 16_000
    swells = np.repeat(rng.uniform(1, 2.2, length // 3200), 3200)
    hiss = as_16_bit(rng.normal(0, 1, length) * swells * np.geomspace(5e-4, 2e-2, length))
    job = job_of(load_window("tiny"), **settings)
    export(job, "c", tmp_path)
    with built(tmp_path, strict("host")) as firmware:
        with mock.patch("kws.detectors.window.decode", wraps=decode) as scored:
            pythons_detections(firmware, job, hiss)
        assert 0.2 < scored.call_count * job.windows[0].grid.hop_samples / length < 0.8
        assert firmware.listen([hiss]).cost.windows == scored.call_count


@pytest.mark.parametrize(
    ("hop_s", "settings"),
    [
        (0.1, {"mean_ticks": 1, "refractory_ticks": 1, "release": 1.0}),
        (0.33, {"mean_ticks": 2, "refractory_ticks": 2, "release": 0.8, "gate": 0.004}),
        (0.5, {"mean_ticks": 3, "refractory_ticks": 1, "release": 0.9, "gate": 0.3}),
    ],
)
def test_detections_equal_pythons_at_other_settings(hop_s, settings, tmp_path):
    job = job_of(eager(**settings), hop_s=hop_s, sensitivity=0.6)
    export(job, "c", tmp_path)
    with built(tmp_path, strict("host")) as firmware:
        for audio in (words(), words()[:12_345]):
            expected = pythons_detections(firmware, job, audio)
            assert expected
            assert firmware.listen([audio]).detections == expected
        assert firmware.listen([]).detections == []


@pytest.mark.parametrize(
    "settings",
    [{"sensitivity": {"*": 0.2, "stop": 1}}, {"tunable": True}, {"wake": "left", "hop_s": 0.33}],
)
def test_a_window_model_on_its_own_takes_the_settings_of_listen(settings, tmp_path):
    job = job_of(load_window("tiny"), **settings)
    export(job, "c", tmp_path)
    with built(tmp_path, strict("cortex-m0plus")) as firmware:
        assert (
            firmware.listen([words()]).detections
            == pythons_detections(firmware, job, words())
            != []
        )


def test_two_prefixes_link_into_cpp_and_pacing_changes_nothing(tmp_path):
    for prefix in ("eager", "lazy"):
        export(job_of(eager(), prefix), "c", tmp_path / prefix)
    options = ["-O1", "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Ieager/src", "-Ilazy/src"]
    sources = [*tmp_path.glob("*/src/*.c"), PROGRAMS / "two_prefixes.cpp"]
    subprocess.run(["gcc", *options, *SANITIZERS, *sources, "-lstdc++"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(tmp_path / "a.out", input=to_pcm(words())).decode()
    lines = [line.split() for line in printed.splitlines()]
    prompt, late = ([event for who, event in lines if who == name] for name in ("eager", "lazy"))
    assert len(prompt) >= 6
    assert late == prompt == 2 * prompt[: len(prompt) // 2]


def test_awkward_labels_stay_text_through_cmake_and_the_example(tmp_path):
    model = eager(refractory_ticks=1)
    labels = tuple(
        f'{n} "q" */ /* ??/ \\ %s kws_x $y é日本\n7' for n, _ in enumerate(model.keywords)
    )
    model = replace(model, keywords=labels, provenance={"credits": ["*/ #error\n??/"]})
    with firmware_of(model, tmp_path, strict("host"), prefix="lights") as firmware:
        expected = firmware.listen([words()]).detections
    subprocess.run(["cmake", "-B", "build"], cwd=tmp_path, check=True)
    subprocess.run(["cmake", "--build", "build"], cwd=tmp_path, check=True)
    printed = subprocess.check_output(tmp_path / "build/lights_stdin", input=to_pcm(words()))
    assert expected
    assert [*map(json.loads, printed.splitlines())] == [
        {"label": found.label, "time": round(found.time, 3), "score": round(found.score, 3)}
        for found in expected
    ]


@pytest.mark.parametrize(
    ("file", "right", "wrong", "stage"),
    [
        ("kws_frontend.c", "minus(d.re, c.re)", "plus(d.re, c.re)", "front end"),
        ("kws_pair_plain.c", "t.gb += g[3] * b[3]", "t.gb += g[3] * b[2]", "network"),
        ("kws_smoother.c", "s->held = s->fired = best;", "", "smoother"),
        ("kws_model.c", "0x00000400", "0x00000200", "model"),
    ],
)
def test_the_self_test_names_the_stage_that_is_wrong(file, right, wrong, stage, tmp_path):
    export(job_of(load_window("tiny")), "c", tmp_path)
    source = tmp_path / "src" / file
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    with built(tmp_path, BOARDS["host"]) as firmware, pytest.raises(KwsError, match=stage):
        firmware.listen([])


@pytest.mark.parametrize(
    ("board", "option"),
    [("cortex-m4", "-O0"), ("cortex-m55", "-O0"), ("cortex-m55", "-DKWS_PLAIN_KERNELS")],
)
def test_the_kernels_build_as_they_do_for_debugging(board, option, tmp_path):
    with firmware_of(eager(), tmp_path, strict(board, option)) as firmware:
        assert firmware.listen([words()[:16_000]]).detections


def test_the_smlad_kernel_leaves_the_compiler_enough_registers(tmp_path):
    export(job_of(eager()), "c", tmp_path)
    for level in ("-O0", "-Og", "-O1", "-Os", "-O2", "-O3"):
        for reserved in ((), ("-fno-omit-frame-pointer", "-ffixed-r9")):
            compiler = strict("cortex-m4", level, *reserved).compiler
            subprocess.run([*compiler, "-c", "src/kws_pair_dsp.c"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("keywords", [(), "hey toaster"])
def test_it_needs_nothing_but_memory_functions_and_has_no_variables(keywords, tmp_path):
    export(job_of(load_window("tiny"), keywords=keywords), "c", tmp_path)
    command = [*BOARDS["cortex-m3"].compiler, "-r", "-nostdlib", *tmp_path.glob("src/*.c")]
    subprocess.run(command, cwd=tmp_path, check=True)
    symbols = subprocess.check_output(["arm-none-eabi-nm", "-P", tmp_path / "a.out"], text=True)
    rows = [line.split()[:2] for line in symbols.splitlines()]
    assert {name for name, kind in rows if kind == "U"} <= {"memcmp", "memcpy", "memmove", "memset"}
    assert {kind for _, kind in rows} <= set("UTtRr")
