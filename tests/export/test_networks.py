"""The .tflite and .onnx exports, opened as a stranger would: with their runtimes and the README."""

import json
import re
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
from ai_edge_litert.interpreter import Interpreter
from exported import as_recorded, job_of
from rigs.learned import learned_model
from support import assert_refused, run_kws, say, spaced

from kws.backends import open_network
from kws.export.targets import export
from kws.model import Model, load_window
from kws.spotter import Spotter
from kws.windows import fit_clip


class Stranger:
    def __init__(self, folder):
        self.folder = folder
        self.manifest = json.loads((folder / "onnx/model.json").read_text())
        recipe = {}
        readme = (folder / "tflite/README.md").read_text()
        exec(re.search(r"```python(.*?)```", readme, re.DOTALL)[1], recipe)
        self.features = lambda audio: recipe["features"](audio, folder / "tflite/model.json")
        self._tflite = Interpreter(str(folder / "tflite/model.tflite"), num_threads=1)
        self._tflite.allocate_tensors()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._onnx, self._audio = (
            onnxruntime.InferenceSession(folder / "onnx" / name, options)
            for name in ("model.onnx", "model_audio.onnx")
        )

    def probabilities(self, audio):
        """From model.tflite, model.onnx and model_audio.onnx."""
        audio = fit_clip(audio, self.manifest["frontend"]["window_samples"])
        features, output = self.features(audio), self.manifest["output"]
        self._tflite.set_tensor(self._tflite.get_input_details()[0]["index"], features)
        self._tflite.invoke()
        scores = [
            self._tflite.get_tensor(self._tflite.get_output_details()[0]["index"]),
            self._onnx.run(["scores"], {"codes": features})[0],
        ]
        scaled = (np.concatenate(scores, dtype=float) - output["zero_point"]) * output["scale"]
        return np.concatenate([scaled, *self._audio.run(["probabilities"], {"audio": audio[None]})])


@pytest.fixture(scope="module")
def stranger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports")
    for target in ("tflite", "onnx"):
        done = run_kws("export", "--target", target, "--out", folder / target)
        assert done.returncode == 0, done.stderr
        assert re.search("flash .* RAM .* MACs", done.stdout)
    return Stranger(folder)


@pytest.mark.parametrize("name", ["model.onnx", "model_audio.onnx"])
def test_onnx_files_pass_the_checker(stranger, name):
    onnx.checker.check_model(stranger.folder / "onnx" / name, full_check=True)


def test_the_readme_recipe_gives_the_front_ends_features(stranger):
    frontend = load_window().frontend
    audio = fit_clip(say("left"), stranger.manifest["frontend"]["window_samples"])
    difference = stranger.features(audio)[0, :, :, 0].astype(int) - frontend.features(audio)
    assert np.abs(difference).max() <= 1
    assert np.mean(difference != 0) < 0.002


def test_every_file_hears_digital_silence_as_silence(stranger):
    best = stranger.probabilities(np.zeros(16_000, np.float32)).argmax(axis=1)
    assert [stranger.manifest["labels"][index] for index in best] == ["silence"] * 3


def test_the_three_files_are_as_good_as_the_model_on_the_test_set(stranger, data):
    clips = sorted((data / "speech_commands_test").glob("*/*.wav"))
    assert len(clips) == 4890
    model = load_window()
    network, guesses = open_network(model), []
    for clip in clips:
        audio = fit_clip(soundfile.read(clip, dtype="float32")[0], model.window_samples)
        own = network(model.frontend.features(audio)).argmax()
        guesses.append([own, *stranger.probabilities(audio).argmax(axis=1)])
    own, *exported = np.array(stranger.manifest["labels"])[np.transpose(guesses)]
    truth = [clip.parent.name.strip("_") for clip in clips]
    for labels in exported:
        assert np.mean(labels == own) >= 0.998
        assert np.mean(labels == truth) >= 0.965


def test_every_key_that_the_readme_names_is_in_the_manifest(stranger):
    keys = re.findall(
        r"`(grid|smoothing)\.(\w+)`", (stranger.folder / "onnx/README.md").read_text()
    )
    assert len(set(keys)) == 9
    assert [key for group, key in keys if key not in stranger.manifest[group]] == []


@pytest.mark.parametrize("target", ["tflite", "onnx"])
def test_the_readme_alone_finds_the_keywords_that_kws_finds(target, tmp_path):
    model = learned_model("lights on", "lights off", "kitchen lights", keep=("yes",), window="tiny")
    model.save(tmp_path / "mine.kws")
    options = ["--model", "mine.kws", "--keyword", "kitchen", "--only", "kitchen,lights on,yes"]
    options += ["--sensitivity", "kitchen=0.9", "--target", target, "--out", "."]
    assert run_kws("export", *options, cwd=tmp_path).returncode == 0
    recipe = {}
    for code in re.findall(r"```python(.*?)```", (tmp_path / "README.md").read_text(), re.DOTALL):
        exec(code, recipe)
    run = recipe[f"{target}_network"](str(tmp_path / f"phones.{target}"))

    spoken = ["kitchen", "lights off", "kitchen lights", "please put the lights on", "lights on"]
    audio = as_recorded(spaced([*map(say, spoken)], 2.3))
    found = [*recipe["keywords_in"](audio, run, tmp_path / "model.json")]
    settings = {"only": ["kitchen", "lights on"], "sensitivity": {"kitchen": 0.9}}
    backend = "onnx" if target == "onnx" else "litert"
    spotter = Spotter(model, keywords="kitchen", backend=backend, **settings)
    expected = spotter.feed(audio) + spotter.flush()
    assert len(expected) >= 2
    assert [one["label"] for one in found] == [one.label for one in expected]
    assert [one["score"] for one in found] == pytest.approx(
        [one.score for one in expected], abs=0.02
    )
    delays = [one.time - 0.04 * match["due"] for one, match in zip(expected, found, strict=True)]
    assert -0.1 < min(delays) <= max(delays) < 0.3  # kws decides a block at a time
    assert (tmp_path / f"model.{target}").exists()
    assert "no" in json.loads((tmp_path / "model.json").read_text())["left_out"]


def test_credits_and_provenance_travel_with_the_model(tmp_path):
    provenance = {"credits": ["Words by Zoë, CC BY 4.0"], "seed": 7}
    export(job_of(replace(load_window("tiny"), provenance=provenance)), "tflite", tmp_path)
    assert "- Words by Zoë, CC BY 4.0" in (tmp_path / "README.md").read_text("utf-8")
    assert json.loads((tmp_path / "model.json").read_text())["provenance"] == provenance


def test_so_do_those_of_learned_words_and_their_network(tmp_path):
    model = learned_model("hey toaster")
    export(job_of(model), "tflite", tmp_path)
    readme = (tmp_path / "README.md").read_text("utf-8")
    assert all(f"- {line}" in readme for line in ["Recorded at home", *model.phones.credits])
    assert json.loads((tmp_path / "model.json").read_text())["provenance"] == model.provenance


def test_mistakes_are_refused_and_write_nothing(tmp_path):
    model = load_window("tiny")
    Model(replace(model, tflite=model.tflite[:2000])).save(tmp_path / "cut.kws")
    for arguments, phrase in [
        (["--target", "coreml"], "no target 'coreml'"),
        (["--target", "tflite", "--model", tmp_path / "cut.kws"], "damaged"),
        (["--target", "tflite", "--hop", "3"], "hop of 3 s"),
        (["--target", "tflite", "--prefix", "2-lights"], "C name"),
    ]:
        assert_refused(run_kws("export", *arguments, "--out", tmp_path / "out"), phrase)
    assert not (tmp_path / "out").exists()
