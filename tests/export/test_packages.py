"""The targets that wrap the C runtime. See stand_ins/README.md for what these tests cannot show."""

import ctypes
import json
import os
import re
import shutil
import subprocess
import zipfile
from ctypes import CFUNCTYPE, c_bool, c_char_p, c_size_t, c_void_p
from dataclasses import replace
from pathlib import Path

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from exported import PROGRAMS, eager, firmware_of, job_of, words
from rigs.learned import learned_model
from support import run_kws, say, spaced

from kws.calibration.onnx_network import to_onnx
from kws.errors import KwsError
from kws.export.known_answers import reference_network
from kws.export.layers_section import layers_section
from kws.export.targets import export
from kws.export.tflm import micro_runtime
from kws.export.upright import upright
from kws.firmware_host.boards import BOARDS
from kws.firmware_host.firmware import to_pcm
from kws.graph import Graph
from kws.model import load_window

STAND_INS = Path(__file__).with_name("stand_ins")
# 12-bit samples, which the Pico's converter passes unchanged. Boards never flush: end on a pause.
AUDIO = np.rint(np.pad(words(), (0, 32_000), "edge") * 2048) / 2048
TYPED_AUDIO = np.rint(spaced([say("hey toaster"), say("left")], 2.8) * 2048) / 2048


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The `c` export's sources, and the words that they hear."""
    folder = tmp_path_factory.mktemp("c")
    with firmware_of(eager(), folder, BOARDS["host"]) as firmware:
        labels = [found.label for found in firmware.listen([AUDIO]).detections]
    assert len(labels) >= 3
    return sources_of(folder), labels


def sources_of(folder):
    return {path.name: path.read_bytes() for path in (folder / "src").iterdir()}


def heard_by(program, audio=AUDIO):
    return subprocess.check_output(program, input=to_pcm(audio), timeout=120).decode().splitlines()


def configure(source, build, *options):
    environment = os.environ | {"IDF_PATH": str(STAND_INS), "PICO_SDK_PATH": str(STAND_INS)}
    command = ["cmake", "-S", source, "-B", build, *options]
    return subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT, text=True)


def cmake(source, build):
    configure(source, build)
    subprocess.run(["cmake", "--build", build], check=True)


@pytest.mark.parametrize(
    ("target", "example", "program"),
    [("esp-idf", "i2s", "main/kws_i2s"), ("pico", "adc", "kws_adc")],
)
def test_cmake_examples_hear_what_the_c_export_hears(plain, target, example, program, tmp_path):
    export(job_of(eager()), target, tmp_path)
    cmake(tmp_path / "examples" / example, tmp_path / "build")
    assert (sources_of(tmp_path), heard_by(tmp_path / "build" / program)) == plain


def test_the_pico_example_is_built_for_a_board_that_keeps_up(tmp_path):
    done = run_kws("export", "--target", "pico", "--out", tmp_path / "usual")
    assert "MHz to keep up" in done.stdout
    assert "| cortex-m0plus |" in (tmp_path / "usual/README.md").read_text()
    assert "RP2040: 1." in configure(tmp_path / "usual/examples/adc", tmp_path / "a")
    export(job_of("default"), "pico", tmp_path)
    assert "RP2040: ." in configure(tmp_path / "examples/adc", tmp_path / "b")
    assert "loses audio" in configure(
        tmp_path / "examples/adc", tmp_path / "c", "-DPICO_BOARD=pico"
    )


def test_an_export_that_is_too_much_for_its_board_says_so(tmp_path, caplog):
    export(job_of("default"), "arduino", tmp_path / "fits")
    assert not caplog.text
    export(job_of("default", wake="hey toaster", spare_phones=0), "arduino", tmp_path)
    assert "a Nano 33 BLE may lose audio" in caplog.text


def test_the_i2s_example_says_when_the_driver_overruns(tmp_path, monkeypatch):
    export(job_of(eager()), "esp-idf", tmp_path)
    cmake(tmp_path / "examples/i2s", tmp_path / "build")
    monkeypatch.setenv("OVERRUN_AT_BLOCK", "30")
    lines = heard_by(tmp_path / "build/main/kws_i2s")
    assert sum(line.startswith("Audio was lost") for line in lines) == 1


def test_a_boards_readme_begins_with_that_board(tmp_path):
    export(job_of(eager()), "arduino", tmp_path)
    headings = re.findall(r"^## (.*)", (tmp_path / "README.md").read_text(), re.MULTILINE)
    assert headings[:2] == ["Arduino", "The calls"]


def test_the_i2s_example_leaves_the_usb_pins_of_an_esp32_c3_alone(tmp_path):
    export(job_of(eager()), "esp-idf", tmp_path)
    options = ["-E", "-dM", "-DCONFIG_IDF_TARGET_ESP32C3", "-Isrc", f"-I{STAND_INS}"]
    macros = subprocess.check_output(["cc", *options, "examples/i2s/main/main.c"], cwd=tmp_path)
    pins = {*map(int, re.findall(rb"#define PIN_\w+ (\d+)", macros))}
    assert len(pins) == 3
    assert max(pins) <= 10  # 11 to 17 serve the flash, and 18 and 19 USB


@pytest.mark.parametrize("target", ["tflite", "tflm", "arduino", "esp-idf", "pico"])
def test_the_licence_travels_with_the_code(target, tmp_path):
    export(job_of(eager()), target, tmp_path)
    for archive in tmp_path.glob("*.zip"):
        shutil.unpack_archive(archive, tmp_path)
    licence = (Path(__file__).parents[2] / "LICENSE").read_text()
    for readme in tmp_path.rglob("README.md"):
        assert readme.with_name("LICENSE").read_text() == licence
    for path in tmp_path.rglob("*"):
        if path.suffix in (".c", ".cc", ".h", ".ino", ".txt"):
            assert "SPDX-License-Identifier: Apache-2.0" in path.read_text().splitlines()[0]


def test_exporting_again_removes_the_sources_that_only_the_earlier_export_had(tmp_path):
    export(job_of(eager()), "tflm", tmp_path)
    (tmp_path / "src/mine.c").touch()
    export(job_of(eager()), "c", tmp_path, overwrite=True)
    listed = json.loads((tmp_path / "model.json").read_text())["sources"]
    assert {f"src/{path.name}" for path in tmp_path.glob("src/*.c*")} == {*listed, "src/mine.c"}


def sketch_in(folder):
    """The library's example, built."""
    shutil.unpack_archive(folder / "kws_spotter.zip", folder)
    library = folder / "kws_spotter"
    sketch = library / "examples/Nano33BLESense/Nano33BLESense.ino"
    options = ["-Os", "-Wall", "-Werror", "-Isrc", f"-I{STAND_INS}"]
    sources = [*library.glob("src/*.c"), "-xc++", sketch]
    subprocess.run(["gcc", *options, *sources, "-lstdc++"], cwd=library, check=True)
    return library / "a.out"


def test_the_arduino_library_is_well_formed_and_its_sketch_hears_the_same(plain, tmp_path):
    export(job_of(eager()), "arduino", tmp_path)
    with zipfile.ZipFile(tmp_path / "kws_spotter.zip") as archive:
        assert {name.split("/")[0] for name in archive.namelist()} == {"kws_spotter"}
        archive.extractall(tmp_path)
    library = tmp_path / "kws_spotter"
    keys = set(re.findall(r"^(\w+)=.", (library / "library.properties").read_text(), re.MULTILINE))
    assert keys >= {"name", "version", "author", "maintainer", "sentence", "paragraph", "url"}
    assert keys >= {"category", "architectures"}
    assert (sources_of(library), heard_by(sketch_in(tmp_path))) == plain


@pytest.mark.parametrize("name", ["default", "tiny"])
def test_the_exported_array_runs_in_tflite_micro_within_its_arena(name, tmp_path):
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    model = load_window(name)
    export(job_of(model), "tflm", tmp_path)
    sources = {name: text.decode() for name, text in sources_of(tmp_path).items()}
    array = re.search(r"aligned\(16\).* flatbuffer0.* = \{([^}]*)", sources["kws_model.c"])[1]
    flatbuffer = bytes(map(int, re.findall(r"\d+", array)))
    arena_bytes = int(re.search(r"(\d+) \+ KWS_SPARE_ARENA_BYTES", sources["kws_model.c"])[1])
    with pytest.raises(RuntimeError):
        Interpreter.from_bytes(flatbuffer, arena_size=arena_bytes * 3 // 4)

    interpreter = Interpreter.from_bytes(flatbuffer, arena_size=arena_bytes)
    features, frames = model.frontend.features(words()), model.window_frames
    reference, same = reference_network(model.tflite), []
    for start in range(0, len(features) - frames, 10):
        window = features[start : start + frames]
        interpreter.set_input(window[None, :, :, None], 0)
        interpreter.invoke()
        same.append(np.array_equal(interpreter.get_output(0)[0], reference(window)))
    assert np.mean(same) > 0.9  # their dense layers round differently, once in some hundred windows

    convolved = [op.inputs[0] for op in Graph.read(flatbuffer).operators if op.name == "CONV_2D"]
    assert min(tensor.shape[1] for tensor in convolved) > 1  # or CMSIS-NN takes its 1xN kernel

    registered = re.findall(r"Add(\w+)\(\);", sources["kws_resolver.h"])
    needed = [name.replace("_", "") for name in Graph.read(model.tflite).operator_names]
    assert [method.upper() for method in registered] == needed
    assert f"Resolver<{len(needed)}>" in sources["kws_resolver.h"]


def test_the_tflm_export_compiles(tmp_path):
    export(job_of(eager(), "lights"), "tflm", tmp_path / "lights")
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nproject(board)\n"
        "add_compile_options(-Wall -Wextra -Wpedantic -Wdouble-promotion -Werror)\n"
        "add_library(tflite-micro INTERFACE)\n"
        f"target_include_directories(tflite-micro INTERFACE {STAND_INS})\n"
        "add_subdirectory(lights)\n"
    )
    cmake(tmp_path, tmp_path / "build")
    assert (tmp_path / "build/lights/liblights_spotter.a").exists()


def test_the_tflm_export_is_an_esp_idf_component_with_room_for_esp_nn(tmp_path):
    job = job_of(eager())
    export(job, "tflm", tmp_path / "kws")
    (tmp_path / "main").mkdir()
    (tmp_path / "main/CMakeLists.txt").write_text("idf_component_register(SRCS main.c)")
    (tmp_path / "main/main.c").write_text(
        '#include <stdio.h>\n#include "kws_spotter.h"\n'
        'int main(void) { printf("%d", (int)KWS_MEMORY_BYTES); }'
    )
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\nset(EXTRA_COMPONENT_DIRS kws)\n"
        f"include({STAND_INS}/tools/cmake/project.cmake)\nproject(size)\n"
    )
    configure(tmp_path, tmp_path / "build")
    sizes = []
    for chip in ("ESP32C3", "ESP32S3"):
        (tmp_path / "sdkconfig.h").write_text(f"#define CONFIG_IDF_TARGET_{chip} 1\n")
        command = ["cc", "-DESP_PLATFORM", "-I.", "-Ikws/src", "main/main.c"]
        subprocess.run(command, cwd=tmp_path, check=True)
        sizes.append(int(subprocess.check_output(tmp_path / "a.out")))
    weights = max(op.inputs[1].size for op in job.windows[0].graph.operators if op.macs)
    assert sizes[1] - sizes[0] > 2 * weights


class Interpreters:
    """The real TensorFlow Lite Micro, behind the stand-in for its C++ class."""

    greedy = False  # whether its kernels need more than any arena

    def __init__(self, library, flatbuffers):
        self._flatbuffers, self._by_address = flatbuffers, {}
        self._callbacks = {  # which must outlive the calls
            "stand_in_open": CFUNCTYPE(c_bool, c_void_p, c_size_t)(self._open),
            "stand_in_bytes": CFUNCTYPE(c_size_t, c_void_p, c_bool, c_size_t)(self._bytes),
            "stand_in_invoke": CFUNCTYPE(None, c_void_p, c_void_p)(self._invoke),
        }
        for name, callback in self._callbacks.items():
            c_void_p.in_dll(library, name).value = ctypes.cast(callback, c_void_p).value

    def _open(self, address, arena_bytes):
        from tflite_micro.python.tflite_micro.runtime import Interpreter

        start = ctypes.string_at(address, 1000)
        content = next(one for one in self._flatbuffers if one.startswith(start))
        if self.greedy:
            return False
        Interpreter.from_bytes(ctypes.string_at(address, len(content)), arena_size=arena_bytes)
        self._by_address[address] = Graph.read(content), micro_runtime(content)
        return True

    def _bytes(self, address, output, index):
        graph, _ = self._by_address[address]
        tensors = graph.outputs if output else graph.inputs
        return tensors[index].size if index < len(tensors) else 0

    def _invoke(self, address, arena):
        graph, run = self._by_address[address]
        inputs, start = [], arena
        for tensor in graph.inputs:
            values = np.frombuffer(ctypes.string_at(start, tensor.size), np.int8)
            inputs.append(values.reshape(tensor.shape))
            start += tensor.size
        outputs = b"".join(tensor.tobytes() for tensor in run(inputs))
        ctypes.memmove(arena, outputs, len(outputs))


def test_a_tflm_export_with_both_networks_passes_its_self_test_and_hears(tmp_path):
    job = job_of(eager(), keywords="hey toaster", only="left", spare_phones=0)
    export(job, "tflm", tmp_path)
    options = ["-shared", "-fPIC", "-Wall", "-Werror", "-Isrc", f"-I{STAND_INS}"]
    sources = [*tmp_path.glob("src/*.c*"), PROGRAMS / "hear.c"]
    subprocess.run(["gcc", *options, *sources, "-lstdc++"], cwd=tmp_path, check=True)
    library, heard = ctypes.CDLL(tmp_path / "a.out"), []
    interpreters = Interpreters(library, [upright(part.tflite) for part in job.parts])
    keep = CFUNCTYPE(None, c_char_p)(heard.append)
    assert library.hear(to_pcm(TYPED_AUDIO), c_size_t(len(TYPED_AUDIO)), keep) == 0
    assert heard == [b"hey toaster", b"left"]
    interpreters.greedy, selftest_memory = True, 6
    assert library.hear(b"", c_size_t(0), keep) == selftest_memory


@pytest.mark.parametrize("target", ["arduino", "pico"])
def test_the_examples_hear_a_learned_word_and_a_kept_one(target, tmp_path):
    model = replace(learned_model("hey toaster", keep=("left",)), window=eager())
    export(job_of(model, spare_phones=0), target, tmp_path)
    if target == "pico":  # ESP-IDF has the same CMake file
        cmake(tmp_path / "examples/adc", tmp_path / "build")
    program = tmp_path / "build/kws_adc" if target == "pico" else sketch_in(tmp_path)
    assert heard_by(program, TYPED_AUDIO) == ["hey toaster", "left"]


def edited(change):
    model = load_window("tiny")
    network = schema.ModelT.InitFromPackedBuf(bytearray(model.tflite), 0)
    change(network)
    builder = flatbuffers.Builder()
    builder.Finish(network.Pack(builder), b"TFL3")
    return replace(model, tflite=bytes(builder.Output()))


def end_in_a_sigmoid(network):
    last = network.subgraphs[0].operators[-1]
    code = network.operatorCodes[last.opcodeIndex]
    code.builtinCode = code.deprecatedBuiltinCode = schema.BuiltinOperator.LOGISTIC
    last.builtinOptions, last.builtinOptionsType = None, schema.BuiltinOptions.NONE


def begin_with_a_relu6(network):
    options = network.subgraphs[0].operators[0].builtinOptions
    options.fusedActivationFunction = schema.ActivationFunctionType.RELU6


@pytest.mark.parametrize(
    ("target", "change", "name"),
    [
        ("c", end_in_a_sigmoid, "LOGISTIC"),
        ("tflm", end_in_a_sigmoid, "LOGISTIC"),
        ("arduino", begin_with_a_relu6, "CONV_2D with RELU6"),
    ],
)
def test_what_a_target_lacks_is_refused_by_name(target, change, name, tmp_path):
    job = job_of(edited(change))
    with pytest.raises(KwsError, match=name):
        export(job, target, tmp_path)
    assert not any(tmp_path.iterdir())
    export(job, "tflite", tmp_path)
    with pytest.raises(KwsError, match=name):
        to_onnx(job.windows[0].tflite)


@pytest.mark.parametrize("name", ["CONV_2D", "ADD"])
def test_a_scale_that_the_c_cannot_round_to_is_refused(name):
    def refine(network):
        graph, code = network.subgraphs[0], getattr(schema.BuiltinOperator, name)
        codes = [network.operatorCodes[one.opcodeIndex].builtinCode for one in graph.operators]
        quantization = graph.tensors[graph.operators[codes.index(code)].outputs[0]].quantization
        quantization.scale = quantization.scale / 2**20

    with pytest.raises(KwsError, match=f"{name} with so fine an output scale"):
        layers_section(Graph.read(edited(refine).tflite))
