"""Models and settings that users stored with 0.1.0."""

import json
import os
import zipfile

import numpy as np
import pytest
from released import frozen
from released.frozen import EXAMPLES, HERE, MODELS, SPEECH
from support import run_kws

import kws

each_model = pytest.mark.parametrize("name", MODELS)


def detected(model, **options):
    spotter = kws.Spotter(model, **options)
    found = [one for block in kws.stream_file(SPEECH) for one in spotter.feed(block)]
    return [(one.label, one.time, one.score) for one in found + spotter.flush()]


def contents(path):
    """Each binary member of a model file, and each value in its manifest, by its path."""

    def leaves(value, *keys):
        if isinstance(value, dict):
            return [leaf for key, item in value.items() for leaf in leaves(item, *keys, key)]
        return [(keys, value)]

    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return dict(leaves(members | {"model.json": json.loads(members["model.json"])}))


@each_model
@pytest.mark.parametrize("hop", [0.5, 0.1])
@pytest.mark.parametrize("backend", ["litert", "onnx"])
def test_a_model_gives_the_same_detections(name, hop, backend):
    assert detected(MODELS[name], hop=hop, backend=backend) == frozen.detections(name, hop, backend)


@each_model
def test_loading_and_saving_loses_nothing(name, tmp_path):
    copy = tmp_path / "copy.kws"
    kws.Model.load(MODELS[name]).save(copy)
    stored, saved = contents(MODELS[name]), contents(copy)

    assert stored.pop(("model.json", "format")) == 1
    assert [key for key in stored if key not in saved or saved[key] != stored[key]] == []
    assert detected(kws.Model.load(copy)) == frozen.detections(name)


@each_model
def test_the_float_network_gives_the_same_logits(name):
    from kws.training.networks import float_network

    network = float_network(kws.Model.load(MODELS[name]).window)
    shape = (1, *network.input_shape[1:])
    features = np.sin(np.arange(np.prod(shape))).reshape(shape).astype(np.float32)
    expected = json.loads((HERE / "float_logits.json").read_text())[name]
    assert network(features).numpy()[0] == pytest.approx(expected, abs=1e-3)


@each_model
@pytest.mark.parametrize(
    ("target", "product"),
    [
        ("tflite", "model.tflite"),
        ("onnx", "model_audio.onnx"),
        ("tflm", "src/kws_spotter.h"),
        ("arduino", "*.zip"),
        ("esp-idf", "idf_component.yml"),
        ("pico", "CMakeLists.txt"),
    ],
)
def test_a_model_exports(name, target, product, tmp_path):
    """test_manual.py builds and runs the `c` target."""
    done = run_kws("export", "--model", MODELS[name], "--target", target, "--out", tmp_path)
    assert done.returncode == 0, done.stderr
    assert [file for file in tmp_path.glob(product) if file.stat().st_size]


def test_a_settings_file_has_the_same_effect(tmp_path):
    env = os.environ | {"HOME": str(tmp_path)}
    done = run_kws("listen", "--config", "settings.toml", cwd=HERE, env=env)
    assert done.returncode == 0, done.stderr

    expected = frozen.detections("learned", 0.1, "onnx")
    printed = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["label"], line["time"]) for line in printed] == [one[:2] for one in expected]
    assert (tmp_path / "heard").read_text() == "hey toaster\n" * len(expected)
    assert len(list(tmp_path.glob("clips/hey toaster/*.wav"))) == 2


@pytest.mark.parametrize(("example", "line"), [("settings", '"label": "yes"'), ("service", "yes")])
def test_the_manuals_settings_are_accepted(example, line, tmp_path):
    (tmp_path / "kws.toml").write_text(EXAMPLES[example])
    env = os.environ | {"HOME": str(tmp_path)}
    done = run_kws("listen", "--config", "kws.toml", "--demo", cwd=tmp_path, env=env)
    assert done.returncode == 0, done.stderr
    assert line in done.stdout
