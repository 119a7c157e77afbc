"""Exported C on emulated boards."""

import json
import os
import re
from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
import soundfile
from agreement import Agreement
from exported import eager, firmware_of, job_of, pythons_detections, strict, words
from firmware import TEN_KEYWORDS
from support import assert_refused, run_kws

from kws.audio.files import read_file
from kws.backends import open_network
from kws.data.corpus import COMMANDS, find_clips
from kws.evaluation.streams import WordStream, listen
from kws.export import cores
from kws.export.targets import export
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import as_16_bit, built
from kws.model import Model, load_window
from kws.outputs.terminal import as_json
from kws.spotter import Spotter
from kws.windows import fit_clip

KB = 1024


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """An export, its model, and a recording."""
    folder = tmp_path_factory.mktemp("firmware")
    Model(eager()).save(folder / "eager.kws")
    soundfile.write(folder / "words.wav", words(), 16_000)
    done = run_kws("export", "--model", "eager.kws", "--target", "c", "--out", "c", cwd=folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="module")
def expected(folder):
    with built(folder / "c", strict("host")) as firmware:
        return pythons_detections(firmware, job_of(eager()), words())


@pytest.fixture(scope="module")
def clips(data):
    clips = find_clips(data / "speech_commands_test")
    return [clips[index] for index in np.random.default_rng(0).permutation(len(clips))]


@pytest.fixture(scope="module")
def commands(clips):
    """Five minutes."""
    stream = WordStream([clip for clip in clips if clip.word in COMMANDS][:150])
    return as_16_bit(np.concatenate(list(stream))[: 300 * 16_000])


@pytest.mark.parametrize("board", [name for name in BOARDS if name != "host"])
def test_every_core_gives_pythons_bits_at_the_estimated_cost(folder, expected, board):
    with built(folder / "c", strict(board)) as firmware:
        assert firmware.listen([words()]).detections == expected != []
        cost = firmware.listen([words()[:48_000]]).cost
    job, scored_per_s = job_of(eager()), cost.windows / 3
    with mock.patch.object(cores, "_WINDOWS_PER_S", scored_per_s):
        estimate = cores.instructions_per_s(job, cores.CORES[board])
    assert estimate == pytest.approx(cost.instructions / 3, rel=0.15)


def test_the_command_prints_pythons_detections_and_the_costs(folder, expected):
    common = ["--input", "words.wav", "--json"]
    board = run_kws("firmware", "c", "--board", "cortex-m4", *common, cwd=folder)
    assert len(expected) >= 3
    assert board.stdout.splitlines() == [*map(as_json, expected)]
    assert re.search(r"flash .* RAM .* stack\nemulated: .* instructions per second", board.stderr)
    assert run_kws("firmware", "c", *common, cwd=folder).stdout == board.stdout


def test_mistakes_get_one_line(folder):
    def firmware(export, *options, **settings):
        return run_kws("firmware", export, "--input", "words.wav", *options, cwd=folder, **settings)

    export(job_of(eager()), "tflite", folder / "tflite")
    export(job_of(eager()), "c", folder / "broken")
    (folder / "broken/src/kws_model.h").unlink()
    export(job_of(eager()), "c", folder / "old")
    manifest = json.loads((folder / "old/model.json").read_text())
    del manifest["blob_format"]
    (folder / "old/model.json").write_text(json.dumps(manifest))
    assert_refused(firmware("old"), "export it again")
    assert_refused(firmware("."), "not an export")
    assert_refused(firmware("tflite"), "no plain C")
    assert_refused(firmware("broken"), "does not build", "kws_model.h")
    assert_refused(firmware("c", "--board", "z80"), "no board 'z80'", "cortex-m4")
    assert_refused(firmware("c", "--input", "eager.kws"), "cannot read")
    no_tools = os.environ | {"PATH": str(folder)}
    assert_refused(firmware("c", "--board", "cortex-m4", env=no_tools), "apt install gcc-arm-none")


@pytest.mark.parametrize(("name", "flash_kb", "ram_kb"), [("tiny", 64, 16), ("default", 320, 48)])
def test_shipped_models_fit_their_budgets_on_a_cortex_m4(name, flash_kb, ram_kb, tmp_path):
    footprint = export(job_of(load_window(name)), "c", tmp_path)
    with built(tmp_path, BOARDS["cortex-m4"]) as firmware:
        cost, flash_bytes = firmware.listen([words()[:48_000]]).cost, firmware.flash_bytes()
        paced = firmware.listen([words()[:48_000]], in_steps=False).cost
    assert footprint.flash_bytes < flash_bytes < min(footprint.flash_bytes + 11 * KB, flash_kb * KB)
    assert footprint.ram_bytes == pytest.approx(cost.state_bytes, abs=64)
    assert cost.state_bytes < cost.ram_bytes <= ram_kb * KB
    assert max(cost.worst_feed, cost.worst_step) < 200_000
    # An SMLAD does two MACs, so a count under a half would be a fault of the rig.
    per_window = cost.step_instructions / cost.windows
    assert 0.5 < per_window / footprint.macs < 2.1
    # A tick is five blocks: a call does about a fifth of a window, even when a word needs five.
    assert paced.worst_feed < per_window / 2
    if name == "tiny":
        assert per_window + cost.feed_instructions / 6 < 2.8e6  # three seconds are six hops


@pytest.mark.parametrize(("board", "most"), [("cortex-m55", 0.35), ("rv32imc", 3)])
def test_the_fast_kernels_fit_their_instructions_per_mac(board, most, tmp_path):
    model = load_window()
    footprint = export(job_of(model), "c", tmp_path)
    with built(tmp_path, BOARDS[board]) as firmware:
        _, cost = firmware.scores(model.frontend.features(words()[: model.window_samples])[None])
    assert cost.instructions / footprint.macs < most


def test_a_build_for_size_is_nearly_as_fast_and_a_quiet_room_needs_only_the_front_end(folder):
    hiss, costs = np.random.default_rng(0).normal(0, 0.001, 160_000), []
    for level in ("-O2", "-Os"):
        with built(folder / "c", strict("cortex-m4", level)) as firmware:
            quiet, busy = (firmware.listen([audio]).cost for audio in (hiss, words()))
        costs.append(busy.instructions)
        assert quiet.step_instructions < 0.2 * quiet.feed_instructions
    assert costs[1] < 1.1 * costs[0]


@pytest.mark.parametrize(
    ("name", "board", "most"), [("default", "cortex-m4", 30e6), ("tiny", "cortex-m3", 40e6)]
)
def test_real_commands_fit_the_instruction_budget(commands, name, board, most, tmp_path):
    audio = commands[: 30 * 16_000]
    with firmware_of(load_window(name), tmp_path, BOARDS[board]) as firmware:
        heard = firmware.listen([audio])
    with built(tmp_path, BOARDS["host"]) as firmware:
        assert heard.detections == firmware.listen([audio]).detections != []
    assert heard.cost.instructions / heard.seconds < most


@pytest.mark.parametrize("name", ["tiny", "default"])
def test_c_equals_python_on_real_commands(commands, name, tmp_path):
    """On the host, which the tests above hold to the boards bit for bit."""
    model = load_window(name)
    with firmware_of(model, tmp_path, BOARDS["host"]) as firmware:
        expected = pythons_detections(firmware, job_of(model), commands)
        heard = firmware.listen([commands], in_steps=False)
    assert len(expected) > 100
    assert heard.detections == expected
    assert max(heard.delays_s) <= model.hop_s


def test_c_is_as_accurate_as_python_on_real_clips(clips, tmp_path):
    """Each with its own front end and kernels, whose rounding is all that differs."""
    model = load_window()
    windows = [as_16_bit(fit_clip(read_file(c.path), model.window_samples)) for c in clips]
    with firmware_of(model, tmp_path, BOARDS["host"]) as firmware:
        in_c, _ = firmware.scores(firmware.features(windows))
    in_python = [*map(open_network(model), map(model.frontend.features, windows))]
    truth = [model.labels.index(clip.label(model.keywords)) for clip in clips]
    c_accuracy, accuracy = np.mean(np.argmax([in_c, in_python], axis=2) == truth, axis=1)
    assert c_accuracy == pytest.approx(accuracy, abs=0.002)


def test_ten_keywords_fit_a_cortex_m4_and_hear_real_takes_as_kws_listen_does(data, tmp_path):
    takes = find_clips(data / "wake_words/test")
    takes = [takes[index] for index in np.random.default_rng(0).permutation(len(takes))[:240]]
    audio = as_16_bit(np.concatenate([read_file(take.path) for take in takes]))
    footprint = export(job_of(keywords=TEN_KEYWORDS), "c", tmp_path)
    with built(tmp_path, replace(BOARDS["host"], flags=("-O3",))) as firmware:
        heard = firmware.listen([audio]).detections
    expected, _ = listen(Spotter(keywords=TEN_KEYWORDS), [audio])
    agreement = Agreement.of(heard, expected, tolerance_s=0.2)
    assert agreement.events > 150
    assert agreement.share >= 0.99

    with built(tmp_path, BOARDS["cortex-m4"]) as firmware:
        board, flash_bytes = firmware.listen([audio[: 15 * 16_000]]), firmware.flash_bytes()
    early = [[one for one in side if one.time < 15] for side in (board.detections, heard)]
    assert early[0] == early[1] != []
    assert board.cost.instructions / board.seconds <= 35e6
    estimate = cores.instructions_per_s(job_of(keywords=TEN_KEYWORDS), cores.CORES["cortex-m4"])
    assert estimate == pytest.approx(board.cost.instructions / board.seconds, rel=0.15)
    assert board.cost.worst_step < 400_000
    assert footprint.flash_bytes < flash_bytes <= 1000 * KB
    assert footprint.ram_bytes == pytest.approx(board.cost.state_bytes, abs=64)
    assert board.cost.ram_bytes <= 64 * KB
